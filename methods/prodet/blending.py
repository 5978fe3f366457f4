"""ProDet's quadruple: a real frame, a self-blend, a cross-blend and a deepfake."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from PIL import Image
from scipy.ndimage import uniform_filter

from harness.features import transforms as T
from methods.colour import BrightnessContrast, HsvShift, OneOf, RgbShift, sometimes, to_image
from methods.prodet.masks import elastic, feathered, hull_mask


@dataclass(frozen=True)
class Downscale:
    def __call__(self, image: Image.Image, rng: Generator) -> Image.Image:
        side = image.width // int(rng.choice((2, 4)))
        return image.resize((side, side), Image.Resampling.NEAREST).resize(image.size, T.BILINEAR)


@dataclass(frozen=True)
class Sharpen:
    def __call__(self, image: Image.Image, rng: Generator) -> Image.Image:
        alpha, lightness = rng.uniform(0.2, 0.5), rng.uniform(0.5, 1)
        pixels = np.asarray(image, np.float32)
        sharp = (9 + lightness) * pixels - 9 * uniform_filter(pixels, 3, axes=(0, 1))
        return to_image((1 - alpha) * pixels + alpha * sharp)


ONE_LAYER: T.Transforms = (
    sometimes(RgbShift(20), 0.3),
    HsvShift((0.3, 0.3, 0.3)),
    BrightnessContrast(0.1),
    OneOf((Downscale(), Sharpen())),
)
ALL_FOUR: T.Transforms = (
    sometimes(RgbShift(20), 0.3),
    sometimes(HsvShift((0.3, 0.3, 0.3)), 0.3),
    sometimes(BrightnessContrast(0.3), 0.3),
    T.Jpeg(quality=(40, 100), probability=0.5),
)


def transformed(pixels: np.ndarray, transforms: T.Transforms, rng: Generator) -> np.ndarray:
    image = to_image(pixels)
    for transform in transforms:
        image = transform(image, rng)
    return np.asarray(image)


def blended(front: np.ndarray, back: np.ndarray, hull: np.ndarray, rng: Generator) -> np.ndarray:
    side, scale = len(hull), rng.uniform(0.95, 1 / 0.95)
    x, y = side * ((1 - scale) / 2 + rng.uniform(-1, 1, 2) * (0.03, 0.015))
    warp = (side, side), Image.Transform.AFFINE, (scale, 0, x, 0, scale, y), T.BILINEAR
    front = np.asarray(to_image(front).transform(*warp))
    mask = feathered(elastic(np.asarray(Image.fromarray(hull).transform(*warp)), rng), rng)
    return mask[..., None] * front + (1 - mask[..., None]) * back


def colour_matched(donor: np.ndarray, target: np.ndarray, hull: np.ndarray) -> np.ndarray:
    inside = hull > 0
    if not inside.any():
        return donor
    standardised = (donor - donor[inside].mean(0)) / (donor[inside].std(0) + 1e-6)
    return standardised * target[inside].std(0) + target[inside].mean(0)


def quadruple(
    real: np.ndarray, donor: np.ndarray, fake: np.ndarray, landmarks: np.ndarray, rng: Generator
) -> np.ndarray:
    """Images have their channels last and reach 255. The real one is the self-blend's back."""
    front, back = rng.permutation([real, transformed(real, ONE_LAYER, rng)])
    self_blend = blended(front, back, hull_mask(landmarks, len(real), rng), rng)
    hull = hull_mask(landmarks, len(real), rng)
    cross_blend = blended(colour_matched(donor, back, hull), back, hull, rng)
    shared_seed = rng.integers(2**32)
    return np.stack(
        [
            transformed(image, ALL_FOUR, np.random.default_rng(shared_seed))
            for image in (back, self_blend, cross_blend, fake)
        ]
    )
