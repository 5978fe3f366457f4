"""A method's inputs for any rows of an image set."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
from torch import Tensor

from harness.features.images import ImageSet, Request
from harness.features.store import release
from harness.files import seed_from
from harness.method import Method


class Feed:
    """Pixels, or stored features where the method has a frozen stage."""

    def __init__(self, method: Method, images: ImageSet, training: bool = False) -> None:
        self.images, self.training = images, training
        self.transforms = method.train_transforms if training else method.test_transforms
        self.stored: list[list[np.ndarray]] = []
        """By branch, then by view."""
        self.view_count = method.frozen.views if method.frozen else None
        """Of a training image. None is a fresh view in every epoch."""
        if frozen := method.frozen:
            method.eval()  # A frozen stage may hold dropout or batch norm.
            views = range(frozen.views if training else 1)
            self.stored = [
                [images.features(frozen, (*self.transforms, *branch), view) for view in views]
                for branch in frozen.branches
            ]

    def views(self, seed: int, epoch: int) -> np.ndarray:
        """Each image's view in this epoch: a fresh one, or the next of its stored ones."""
        if (count := self.view_count) is None:
            return np.full(len(self.images), seed_from("view", seed, epoch))
        return (np.random.default_rng(seed).integers(count, size=len(self.images)) + epoch) % count

    def stream(self, requests: Iterable[Request]) -> Iterator[Tensor]:
        if not self.stored:
            return self.images.stream(requests, self.transforms)
        return (self.inputs(rows, views) for rows, views in requests)

    def inputs(self, rows: np.ndarray, views: np.ndarray | int = 0) -> Tensor:
        if not self.stored:
            return self.images.pixels(rows, self.transforms, views)
        first = self.stored[0][0]
        features = np.empty((len(rows), len(self.stored), *first.shape[1:]), first.dtype)
        for branch, by_view in enumerate(self.stored):
            for view, stored in enumerate(by_view):
                chosen = np.broadcast_to(views, len(rows)) == view
                features[chosen, branch] = stored[rows[chosen]]
        if not self.training:  # Read once, so memory need not grow with the test set.
            for stored in chain(*self.stored):
                release(stored)
        return self.images.device.put(features).squeeze(1)
