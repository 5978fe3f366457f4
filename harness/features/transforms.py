"""Geometry and augmentation of one image. A transform never sees the label.

Each is a frozen dataclass, because its `repr` goes into the key of stored features.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageEnhance
from scipy.ndimage import gaussian_filter

from harness.datasets.decoding import decode

Transform = Callable[[Image.Image, Generator], Image.Image]
Transforms = tuple[Transform, ...]

BICUBIC = Image.Resampling.BICUBIC
BILINEAR = Image.Resampling.BILINEAR


@dataclass(frozen=True)
class Resize:
    """Brings the shorter side to `side`, or with `squash` both sides."""

    side: int
    resample: Image.Resampling = BICUBIC
    squash: bool = False

    def __call__(self, image: Image.Image, rng: Generator) -> Image.Image:
        if self.squash:
            return image.resize((self.side, self.side), self.resample)
        width, height = (self.side * side // min(image.size) for side in image.size)
        return image.resize((width, height), self.resample)


@dataclass(frozen=True)
class Tile:
    """Repeats the image until both sides reach `side`, which keeps its pixels as they are."""

    side: int

    def __call__(self, image: Image.Image, rng: Generator) -> Image.Image:
        across, down = (math.ceil(self.side / side) for side in image.size)
        if across == down == 1:
            return image
        return Image.fromarray(np.tile(np.asarray(image), (down, across, 1)))


@dataclass(frozen=True)
class CenterCrop:
    """Pads a smaller image with black."""

    side: int

    def __call__(self, image: Image.Image, rng: Generator) -> Image.Image:
        left, top = (round((side - self.side) / 2) for side in image.size)
        return image.crop((left, top, left + self.side, top + self.side))


@dataclass(frozen=True)
class RandomCrop:
    side: int

    def __call__(self, image: Image.Image, rng: Generator) -> Image.Image:
        left, top = (int(rng.integers(side - self.side + 1)) for side in image.size)
        return image.crop((left, top, left + self.side, top + self.side))


@dataclass(frozen=True)
class Flip:
    def __call__(self, image: Image.Image, rng: Generator) -> Image.Image:
        return image.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if rng.random() < 0.5 else image


@dataclass(frozen=True)
class Affine:
    """Rotation, shift and scale about the centre, with nearest sampling and black fill."""

    degrees: float
    shift: float
    scale: tuple[float, float]

    def __call__(self, image: Image.Image, rng: Generator) -> Image.Image:
        angle = math.radians(rng.uniform(-self.degrees, self.degrees))
        cos, sin = math.cos(angle), math.sin(angle)
        # Pillow wants the map from output pixels back to input pixels.
        inverse = np.array([[cos, sin], [-sin, cos]]) / rng.uniform(*self.scale)
        centre = np.array(image.size) / 2
        shift = (rng.uniform(-self.shift, self.shift, 2) * image.size).round()
        matrix = np.column_stack([inverse, centre - inverse @ (centre + shift)])
        return image.transform(image.size, Image.Transform.AFFINE, matrix.ravel().tolist())


@dataclass(frozen=True)
class Blur:
    """Gaussian blur. The kernel is (width, height), or else reaches to four sigmas."""

    sigma: tuple[float, float]
    probability: float = 1.0
    kernel: tuple[int, int] | None = None

    def __call__(self, image: Image.Image, rng: Generator) -> Image.Image:
        if rng.random() >= self.probability:
            return image
        radius = self.kernel and (self.kernel[1] // 2, self.kernel[0] // 2)
        pixels = np.asarray(image, np.float32)
        blurred = gaussian_filter(pixels, rng.uniform(*self.sigma), radius=radius, axes=(0, 1))
        return Image.fromarray(blurred.round().astype(np.uint8))


@dataclass(frozen=True)
class Jpeg:
    quality: tuple[int, int]
    probability: float = 1.0

    def __call__(self, image: Image.Image, rng: Generator) -> Image.Image:
        if rng.random() >= self.probability:
            return image
        buffer = BytesIO()
        image.save(buffer, "JPEG", quality=int(rng.integers(*self.quality, endpoint=True)))
        return Image.open(buffer)


@dataclass(frozen=True)
class Jitter:
    """Brightness and contrast, in random order, each by a factor from `factors`."""

    factors: tuple[float, float]

    def __call__(self, image: Image.Image, rng: Generator) -> Image.Image:
        enhancers = (ImageEnhance.Brightness, ImageEnhance.Contrast)
        for position in rng.permutation(2):
            image = enhancers[position](image).enhance(rng.uniform(*self.factors))
        return image


def transformed(transforms: Transforms, images: list[tuple[bytes, list[int]]]) -> np.ndarray:
    """Encoded images, each with the seed of its augmentation, as one array of bytes."""
    arrays = []
    for encoded, seed in images:
        image, rng = decode(encoded), np.random.default_rng(seed)
        for transform in transforms:
            image = transform(image, rng)
        arrays.append(np.asarray(image))
    return np.stack(arrays)


def clip_geometry(side: int) -> Transforms:
    return Resize(side), CenterCrop(side)


def with_crop_margin(side: int) -> int:
    """The side to crop from: the field's 256 for 224, kept in proportion at other resolutions."""
    return round(side * 256 / 224)
