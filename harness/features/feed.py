"""A method's inputs for any rows of an image set."""

import numpy as np
from torch import Tensor

from harness.features.images import ImageSet
from harness.files import seed_from
from harness.method import Method


class Feed:
    """Pixels, or stored features where the method has a frozen stage."""

    def __init__(self, method: Method, images: ImageSet, training: bool = False) -> None:
        self.images = images
        self.transforms = method.train_transforms if training else method.test_transforms
        self.stored: list[np.ndarray] = []
        if frozen := method.frozen:
            method.eval()  # A frozen stage may hold dropout or batch norm.
            views = range(frozen.views if training else 1)
            self.stored = [images.features(frozen, self.transforms, view) for view in views]

    def views(self, seed: int, epoch: int) -> np.ndarray:
        """Each image's view in this epoch: a fresh one, or the next of its stored ones."""
        if not self.stored:
            return np.full(len(self.images), seed_from("view", seed, epoch))
        first = np.random.default_rng(seed).integers(len(self.stored), size=len(self.images))
        return (first + epoch) % len(self.stored)

    def pixels(self, rows: np.ndarray, views: np.ndarray | int = 0) -> Tensor:
        return self.images.pixels(rows, self.transforms, views)

    def inputs(self, rows: np.ndarray, views: np.ndarray | int = 0) -> Tensor:
        if not self.stored:
            return self.pixels(rows, views)
        features = np.empty((len(rows), *self.stored[0].shape[1:]), np.float32)
        for view, stored in enumerate(self.stored):
            chosen = np.broadcast_to(views, len(rows)) == view
            features[chosen] = stored[rows[chosen]]
        return self.images.device.put(features)
