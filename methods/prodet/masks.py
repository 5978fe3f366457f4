"""Blending masks from dlib's 81 landmarks. Lengths are for 256 px, and scale with the image."""

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter, map_coordinates
from scipy.spatial import ConvexHull

from harness.features.transforms import BILINEAR

THREE_PARTS = np.r_[0:17, 48:68], np.r_[27:31, 33], np.r_[17:28, 0, 16, 33]
EIGHT_PARTS = (
    *(np.r_[0:9, 17], np.r_[8:17, 26]),  # jaw
    *(np.r_[17:20, 8], np.r_[24:27, 8]),  # cheeks
    *(np.r_[17:22, 27, 31:36, 8], np.r_[22:28, 31:36, 8]),  # eyes
    *(np.r_[19:25, 8], np.r_[27:36]),  # nose
)


def with_raised_brows(points: np.ndarray) -> np.ndarray:
    """Moves each brow half as far again from its eye."""
    outer_corners = (3 * points[[36, 45]] + points[[0, 16]]) / 4
    eyes = np.stack([outer_corners[0], *points[36:40], *points[42:46], outer_corners[1]])
    raised = points.copy()
    raised[17:27] += (points[17:27] - eyes) / 2
    return raised


def hull_mask(landmarks: np.ndarray, side: int, rng: Generator) -> np.ndarray:
    points = side * (landmarks[:68] if rng.random() < 0.25 else landmarks)
    kind = rng.integers(4)
    parts = ((np.arange(len(points)),), THREE_PARTS, EIGHT_PARTS, EIGHT_PARTS)[kind]
    points = with_raised_brows(points) if kind == 3 else points
    mask = Image.new("F", (side, side))
    for part in parts:
        hull = ConvexHull(points[part], qhull_options="QJ")  # QJ accepts points on one line.
        ImageDraw.Draw(mask).polygon(points[part][hull.vertices].ravel().tolist(), fill=1)
    return np.asarray(mask)


def elastic(mask: np.ndarray, rng: Generator) -> np.ndarray:
    scale = len(mask) / 256
    noise = rng.uniform(-1, 1, (2, *mask.shape))
    shifts = 50 * scale**2 * gaussian_filter(noise, 7 * scale, axes=(1, 2))
    return map_coordinates(mask, np.indices(mask.shape) + shifts, order=1, mode="mirror")


def feathered(mask: np.ndarray, rng: Generator) -> np.ndarray:
    """Shrinks the mask, softens its edge and lowers its opacity."""
    scale = len(mask) / 256
    size = (scale * rng.integers(192, 257, 2)).round().astype(int).tolist()
    first, second = rng.integers(2, 13, 2)
    soft = np.asarray(Image.fromarray(mask).resize(size, BILINEAR))
    soft = gaussian_filter(soft, scale * (0.3 * first + 0.5), radius=round(scale * first))
    soft = (soft >= soft.max() - 1e-6).astype(np.float32) * (soft > 0)
    soft = gaussian_filter(soft, scale * rng.integers(5, 46), radius=round(scale * second))
    soft = np.asarray(Image.fromarray(soft / max(soft.max(), 1e-6)).resize(mask.shape, BILINEAR))
    return soft * rng.choice([0.25, 0.5, 0.75, 1, 1, 1])
