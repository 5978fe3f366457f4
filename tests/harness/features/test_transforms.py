import numpy as np
import pytest
from PIL import Image
from torchvision.transforms import v2

from harness.features import transforms as T


def noise(width, height):
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8))


def apply(transforms, image, seed=0):
    rng = np.random.default_rng(seed)
    for transform in transforms:
        image = transform(image, rng)
    return np.asarray(image).astype(int)


@pytest.mark.parametrize("size", [(32, 32), (223, 225), (301, 77)])
def test_clip_geometry_is_torchvisions(size):
    reference = v2.Compose([v2.Resize(96, v2.InterpolationMode.BICUBIC), v2.CenterCrop(96)])
    assert np.array_equal(apply(T.clip_geometry(96), noise(*size)), reference(noise(*size)))


def test_blur_kernel_is_width_by_height_as_in_torchvision():
    image = noise(20, 20)
    ours = apply([T.Blur((1.5, 1.5), kernel=(3, 7))], image)
    difference = ours - np.asarray(v2.functional.gaussian_blur(image, [3, 7], [1.5, 1.5]))
    assert np.abs(difference[3:-3, 1:-1]).max() <= 1


def test_affine_is_torchvisions():
    class Draws:
        values = iter([7.0, 1.1, np.array([0.1, -0.05])])

        def uniform(self, *bounds):
            return next(self.values)

    image = noise(40, 40)
    ours = T.Affine(10, 0.1, (0.9, 1.1))(image, Draws())
    assert np.array_equal(ours, v2.functional.affine(image, 7.0, [4, -2], 1.1, [0.0, 0.0]))


def test_tiling_keeps_the_pixels():
    tiled = apply([T.Tile(10)], noise(4, 6))
    assert tiled.shape == (12, 12, 3)
    assert np.array_equal(tiled[6:, 8:], noise(4, 6))


@pytest.mark.parametrize("transform", [T.Flip(), T.Blur((1, 3), 0.5), T.Jpeg((30, 100), 0.5)])
def test_applies_half_of_the_time(transform):
    image = noise(8, 8)
    changed = [not np.array_equal(apply([transform], image, seed), image) for seed in range(200)]
    assert 0.4 < np.mean(changed) < 0.6
