"""Pillow in a DataLoader, and the frozen backbone run again on every batch."""

from collections.abc import Iterable, Iterator
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset
from torchvision.transforms.functional import to_tensor

from harness.bench.plain.tower import PlainTower
from harness.datasets.decoding import decode
from harness.features.feed import Feed
from harness.features.images import ImageSet, Request
from harness.features.transforms import Transforms
from harness.method import Method


class Pictures(Dataset):
    def __init__(
        self, images: ImageSet, transforms: Transforms, branches: tuple[Transforms, ...]
    ) -> None:
        self.images, self.transforms, self.branches = images, transforms, branches

    def __getitem__(self, index: tuple[int, int]) -> list[Tensor]:
        row, view = index
        rng = np.random.default_rng([int(self.images.keys[row]), view])
        image = decode(self.images.read(self.images.hashes[row]))
        for transform in self.transforms:
            image = transform(image, rng)
        tensors = []
        for branch in self.branches:
            copy, its_rng = image, deepcopy(rng) if branch else rng
            for transform in branch:
                copy = transform(copy, its_rng)
            tensors.append(to_tensor(copy))
        return tensors


class PlainFeed(Feed):
    def __init__(
        self, method: Method, images: ImageSet, training: bool = False, workers: int = 2
    ) -> None:
        self.images, self.frozen = images, method.frozen
        self.transforms = method.train_transforms if training else method.test_transforms
        self.view_count = self.frozen.views if self.frozen else None
        self.tower = next((x for x in method.modules() if isinstance(x, PlainTower)), None)
        self.indices: list[list[tuple[int, int]]] = []
        self.loader = DataLoader(
            Pictures(images, self.transforms, self.frozen.branches if self.frozen else ((),)),
            batch_sampler=self.indices,
            num_workers=workers,
            # The default would import torch anew in each worker, and so slow the baseline.
            multiprocessing_context="fork",
            persistent_workers=True,
            pin_memory=images.device.kind == "cuda",
            generator=torch.Generator(),  # Or it would draw from the one that dropout uses.
        )

    def stream(self, requests: Iterable[Request]) -> Iterator[Tensor]:
        self.indices[:] = [
            list(zip(rows.tolist(), np.broadcast_to(views, len(rows)).tolist(), strict=True))
            for rows, views in requests
        ]
        for branches in self.loader:
            pixels = [x.to(self.images.device.kind, non_blocking=True) for x in branches]
            if self.frozen and self.tower:
                with torch.no_grad(), self.images.device.autocast():
                    features = [self.tower.features(x)[self.frozen.output] for x in pixels]
                yield torch.stack(features, 1).squeeze(1).float()
            else:
                yield pixels[0]
