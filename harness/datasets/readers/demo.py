"""Demo data, made on the spot: crops of photographs, half of them passed through an autoencoder.

The content is the source photograph, and the unit is a region of it. Which crops exist, and their
labels, follow from the photographs' sizes alone, so they are the same on every machine.
"""

from collections.abc import Iterator
from importlib.resources import files
from io import BytesIO
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

from harness.datasets.decoding import decode
from harness.datasets.reader import FAKE, REAL, Reader, Sample
from harness.files import seed_from

PHOTOS = {
    "cat": ("skimage", "data/chelsea.png"),
    "coffee": ("skimage", "data/coffee.png"),
    "motorcycle": ("skimage", "data/motorcycle_left.png"),
    "tissue": ("skimage", "data/ihc.png"),
    "temple": ("sklearn", "datasets/images/china.jpg"),
    "flower": ("sklearn", "datasets/images/flower.jpg"),
}
# The autoencoder learns from other photographs than the ones that it forges.
AUTOENCODER_PHOTOS = [("skimage", "data/astronaut.png"), ("skimage", "data/rocket.jpg")]

CROP = 32
REGION = 48
CROPS_OF_A_REGION = {(0, 0): REAL, (0, 16): FAKE, (16, 0): FAKE, (16, 16): REAL}


class Demo(Reader):
    generated = True

    def read(self, source: Path | None) -> Iterator[Sample]:
        from harness.datasets.readers.demo_autoencoder import train_forger

        forge = train_forger([_load(*photo) for photo in AUTOENCODER_PHOTOS], CROP)
        for content, location in PHOTOS.items():
            photo = _load(*location)
            corners = (range(0, side - REGION + 1, REGION) for side in photo.shape[:2])
            for top, left in product(*corners):
                unit = f"{content}/{top}-{left}"
                for (down, right), label in CROPS_OF_A_REGION.items():
                    crop = photo[top + down :, left + right :][:CROP, :CROP]
                    name = f"{unit}/{down}-{right}.png"
                    encoded = _encode(forge(crop) if label == FAKE else crop, name)
                    yield Sample(name, label, content, unit, "any", encoded)


def _load(package: str, path: str) -> np.ndarray:
    return np.array(decode((files(package) / path).read_bytes()))


def _encode(crop: np.ndarray, name: str) -> bytes:
    # Faint grain on both labels keeps flat crops from being duplicates on some machines only.
    grain = np.random.default_rng(seed_from(name)).integers(-1, 2, crop.shape)
    buffer = BytesIO()
    image = Image.fromarray((crop + grain).clip(0, 255).astype(np.uint8))
    image.save(buffer, "PNG", compress_level=0)  # Compressors differ between machines.
    return buffer.getvalue()
