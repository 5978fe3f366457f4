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
        self.stored: list[list[np.ndarray]] = []
        """By branch, then by view."""
        if frozen := method.frozen:
            method.eval()  # A frozen stage may hold dropout or batch norm.
            views = range(frozen.views if training else 1)
            self.stored = [
                [images.features(frozen, (*self.transforms, *branch), view) for view in views]
                for branch in frozen.branches
            ]

    def views(self, seed: int, epoch: int) -> np.ndarray:
        """Each image's view in this epoch: a fresh one, or the next of its stored ones."""
        if not self.stored:
            return np.full(len(self.images), seed_from("view", seed, epoch))
        count = len(self.stored[0])
        return (np.random.default_rng(seed).integers(count, size=len(self.images)) + epoch) % count

    def pixels(self, rows: np.ndarray, views: np.ndarray | int = 0) -> Tensor:
        return self.images.pixels(rows, self.transforms, views)

    def inputs(self, rows: np.ndarray, views: np.ndarray | int = 0) -> Tensor:
        if not self.stored:
            return self.pixels(rows, views)
        first = self.stored[0][0]
        features = np.empty((len(rows), len(self.stored), *first.shape[1:]), first.dtype)
        for branch, by_view in enumerate(self.stored):
            for view, stored in enumerate(by_view):
                chosen = np.broadcast_to(views, len(rows)) == view
                features[chosen, branch] = stored[rows[chosen]]
        return self.images.device.put(features).squeeze(1)
