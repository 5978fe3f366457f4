"""A list of images with no labels, as pixels or as stored features."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, is_dataclass
from functools import partial
from itertools import starmap
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from harness import cache
from harness.device import Device
from harness.errors import FlipbenchError
from harness.features.prefetch import prefetched
from harness.features.store import write_arrays
from harness.features.transforms import Transforms, transformed
from harness.files import digest
from harness.fingerprint import code_hash
from harness.progress import progress_bar

INFERENCE_BATCH = 64

Request = tuple[np.ndarray, np.ndarray | int]
"""A batch: its rows, and their views."""


@dataclass(frozen=True)
class Frozen:
    """A fixed function of the pixels. All its outputs are stored, so that methods share them."""

    identity: str
    """Differs whenever the weights or the options of `compute` do."""
    compute: Callable[[Tensor], dict[str, Tensor]]
    output: str
    """The output that this method reads."""
    views: int = 1
    """How many augmented views of each training image are stored."""
    branches: tuple[Transforms, ...] = ((),)
    """Further transforms of each view. The outputs of several are stacked on axis 1."""


class ImageSet:
    def __init__(self, hashes: Sequence[str], read: Callable[[str], bytes], device: Device) -> None:
        self.hashes = list(hashes)
        self.read = read
        self.device = device
        # Taken from the image's bytes: a path would give the label away.
        self.keys = np.array([int(sha256[:15], 16) for sha256 in self.hashes])

    def __len__(self) -> int:
        return len(self.hashes)

    def batches(self) -> Iterator[np.ndarray]:
        for start in range(0, len(self), INFERENCE_BATCH):
            yield np.arange(start, min(start + INFERENCE_BATCH, len(self)))

    def pixels(
        self, rows: np.ndarray, transforms: Transforms, views: np.ndarray | int = 0
    ) -> Tensor:
        """In [0, 1]. An image's augmentation depends on the image and its view number alone."""
        return self._as_pixels([transformed(transforms, self._seeded(rows, views))])

    def stream(self, requests: Iterable[Request], transforms: Transforms) -> Iterator[Tensor]:
        """`pixels` for each request. A GPU's are prepared ahead; a CPU has no core to spare."""
        if self.device.kind == "cpu":
            return (self.pixels(rows, transforms, views) for rows, views in requests)
        batches = starmap(self._seeded, requests)
        return map(self._as_pixels, prefetched(partial(transformed, transforms), batches))

    def features(self, frozen: Frozen, transforms: Transforms, view: int = 0) -> np.ndarray:
        """The frozen stage's output for every image, computed once and memory-mapped."""
        if not all(map(is_dataclass, transforms)):
            raise FlipbenchError("stored features are keyed by their transforms; use dataclasses")
        code = code_hash(__name__, *(step.__module__ for step in (frozen.compute, *transforms)))
        key = digest(
            frozen.identity, repr(transforms), view, self.hashes, code, self.device.precision
        )

        def fill(folder: Path) -> None:
            requests = [(rows, view) for rows in self.batches()]
            batches = self.stream(requests, transforms)
            batches = iter(progress_bar("frozen features", "batch", batches, total=len(requests)))
            write_arrays(folder, len(self), (self.computed(frozen, pixels) for pixels in batches))

        return np.load(cache.folder("features", key, fill) / f"{frozen.output}.npy", mmap_mode="r")

    def computed(self, frozen: Frozen, pixels: Tensor) -> dict[str, np.ndarray]:
        with torch.no_grad(), self.device.autocast():
            outputs = frozen.compute(pixels)
        return {
            name: (values.float() if values.is_floating_point() else values).cpu().numpy()
            for name, values in outputs.items()
        }

    def _seeded(self, rows: np.ndarray, views: np.ndarray | int) -> list[tuple[bytes, list[int]]]:
        return [
            (self.read(self.hashes[row]), [int(self.keys[row]), int(view)])
            for row, view in zip(rows, np.broadcast_to(views, len(rows)), strict=True)
        ]

    def _as_pixels(self, chunks: list[np.ndarray]) -> Tensor:
        return self.device.put(np.concatenate(chunks)).permute(0, 3, 1, 2).contiguous() / 255
