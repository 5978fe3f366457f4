"""The colour and rotation augmentations of DeepfakeBench's detectors."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageChops

from harness.features import transforms as T


def to_image(values: np.ndarray) -> Image.Image:
    return Image.fromarray(values.clip(0, 255).round().astype(np.uint8))


@dataclass(frozen=True)
class OneOf:
    choices: T.Transforms
    probability: float = 1.0

    def __call__(self, image: Image.Image, rng: Generator) -> Image.Image:
        if rng.random() >= self.probability:
            return image
        return self.choices[rng.integers(len(self.choices))](image, rng)


def sometimes(transform: T.Transform, probability: float) -> OneOf:
    return OneOf((transform,), probability)


@dataclass(frozen=True)
class Rotate:
    """Bilinear, with a mirrored border."""

    degrees: float

    def __call__(self, image: Image.Image, rng: Generator) -> Image.Image:
        pad = max(image.size) // 4
        padded = np.pad(np.asarray(image), ((pad, pad), (pad, pad), (0, 0)), "reflect")
        turned = Image.fromarray(padded).rotate(rng.uniform(-1, 1) * self.degrees, T.BILINEAR)
        return turned.crop((pad, pad, pad + image.width, pad + image.height))


@dataclass(frozen=True)
class BrightnessContrast:
    limit: float

    def __call__(self, image: Image.Image, rng: Generator) -> Image.Image:
        contrast, brightness = rng.uniform(-self.limit, self.limit, 2)
        return to_image(np.asarray(image) * (1 + contrast) + 255 * brightness)


@dataclass(frozen=True)
class RgbShift:
    limit: float

    def __call__(self, image: Image.Image, rng: Generator) -> Image.Image:
        return to_image(np.asarray(image) + rng.uniform(-self.limit, self.limit, 3))


@dataclass(frozen=True)
class HsvShift:
    """The limits are in OpenCV's units: a turn of hue is 180, and the others reach 255."""

    limits: tuple[float, float, float]

    def __call__(self, image: Image.Image, rng: Generator) -> Image.Image:
        shifts = rng.uniform(-1, 1, 3) * self.limits * (255 / 180, 1, 1)
        hue, *others = image.convert("HSV").split()
        turn = Image.new("L", image.size, round(shifts[0]) % 256)
        moved = (to_image(np.asarray(x) + by) for x, by in zip(others, shifts[1:], strict=True))
        return Image.merge("HSV", (ImageChops.add_modulo(hue, turn), *moved)).convert("RGB")


@dataclass(frozen=True)
class PcaColour:
    """AlexNet's shift along the principal components of the image's colours."""

    alpha: float

    def __call__(self, image: Image.Image, rng: Generator) -> Image.Image:
        pixels = np.asarray(image)
        variances, axes = np.linalg.eigh(np.cov(pixels.reshape(-1, 3).T / 255))
        return to_image(pixels + 255 * axes @ (rng.normal(0, self.alpha) * variances))
