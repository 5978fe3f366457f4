"""A separable task with every label that a method may ask for. Fakes are noisy and greenish."""

import hashlib
from collections.abc import Mapping, Sequence
from io import BytesIO
from itertools import product

import numpy as np
import pandas as pd
from PIL import Image

from harness.files import seed_from

COLOURS = {"blue": (90, 90, 170), "red": (170, 90, 90)}
CELL_SIZES = {"train": (20, 12), "val": (4, 4), "test": (8, 8)}  # Common, then rare.

Generated = tuple[pd.DataFrame, dict[str, bytes]]


def picture(
    name: str, label: int = 0, colour: str = "red", kind: str = "PNG", side: int = 16
) -> bytes:
    rng = np.random.default_rng(seed_from(name))
    grain = rng.normal(0, 10, (8, 8, 3)).repeat(side // 8, 0).repeat(side // 8, 1)
    pixels = grain + rng.normal(0, 25 if label else 1, grain.shape) + COLOURS[colour]
    pixels[..., 1] += 50 if label else -50
    buffer = BytesIO()
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(buffer, kind)
    return buffer.getvalue()


def landmarks(name: str) -> list[float]:
    return np.random.default_rng(seed_from(name)).uniform(0.15, 0.85, 2 * 81).tolist()


def even_task(train: int, val: int, test: int, size: int, kind: str) -> Generated:
    """With so many images, rounded up to multiples of four, of `size` pixels a side."""
    counts = {"train": train, "val": val, "test": test}
    return separable_task({split: (-(-n // 4),) * 2 for split, n in counts.items()}, size, kind)


def separable_task(
    cell_sizes: Mapping[str, Sequence[int]] = CELL_SIZES, size: int = 16, kind: str = "PNG"
) -> Generated:
    """The rows, and each image by its hash."""
    rows, images = [], {}
    for split, (side, colour), label in product(cell_sizes, enumerate(COLOURS), (0, 1)):
        for number in range(cell_sizes[split][side != label]):
            name = f"{split}/{colour}/{label}/{number}"
            encoded = picture(name, label, colour, kind, size)
            sha256 = hashlib.sha256(encoded).hexdigest()
            images[sha256] = encoded
            row = {"id": name, "split": split, "label": label, "content": colour, "unit": name}
            row |= {"sha256": sha256, "side": side, "landmarks": landmarks(name)}
            if label:
                frame = f"{split}/{colour}/0/{number % min(cell_sizes[split])}"
                row |= {"generator": "ab"[number % 2], "source": frame}
            rows.append(row)
    return pd.DataFrame(rows), images
