"""Occlusion sensitivity (Zeiler and Fergus, 2014). This module's hash is stored with its maps."""

from collections.abc import Callable, Iterator
from io import BytesIO
from itertools import pairwise, product

import numpy as np
import pandas as pd
from PIL import Image

from harness.datasets.decoding import decode
from harness.scoring.threshold import called_fake

GRID, IMAGES_OF_A_CELL = 8, 8


def chosen_images(pool: pd.DataFrame) -> pd.DataFrame:
    """As many from each of the four cells, which take turns. No score has a say."""
    pool = pool.sort_values("sha256")
    pool = pool.assign(turn=pool.groupby(["side", "label"]).cumcount())
    return pool[pool["turn"] < IMAGES_OF_A_CELL].sort_values(["turn", "side", "label"])


def sensitivity(
    detect: Callable[[list[str], Callable[[str], bytes]], dict[str, np.ndarray]],
    sha256: str,
    encoded: bytes,
) -> np.ndarray:
    """The fall in the probability of the label that the whole image gets."""
    # The copies' names start alike, so they share a key, and D3 shuffles them all alike.
    copies = {f"{sha256}-{number}": x for number, x in enumerate(_copies(encoded))}
    scores = detect(list(copies), copies.__getitem__)["score"]
    confidence = scores if called_fake(scores)[0] else 1 - scores
    return (confidence[0] - confidence[1:]).reshape(GRID, GRID)


def _copies(encoded: bytes) -> Iterator[bytes]:
    """The image, then each square in its mean colour."""
    pixels = np.asarray(decode(encoded))
    yield _lossless(pixels)
    colour = pixels.mean((0, 1)).round()
    spans = (pairwise(np.linspace(0, side, GRID + 1).astype(int)) for side in pixels.shape[:2])
    for (top, bottom), (left, right) in product(*spans):
        covered = pixels.copy()
        covered[top:bottom, left:right] = colour
        yield _lossless(covered)


def _lossless(pixels: np.ndarray) -> bytes:
    buffer = BytesIO()
    Image.fromarray(pixels).save(buffer, "BMP")
    return buffer.getvalue()
