"""A list of images with no labels, as pixels or as stored features."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, is_dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from harness import cache
from harness.datasets.decoding import decode
from harness.device import Device
from harness.errors import FlipbenchError
from harness.features.transforms import Transforms
from harness.files import digest
from harness.fingerprint import code_hash
from harness.progress import progress_bar

INFERENCE_BATCH = 64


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
        arrays = []
        for row, view in zip(rows, np.broadcast_to(views, len(rows)), strict=True):
            rng = np.random.default_rng([self.keys[row], view])
            image = decode(self.read(self.hashes[row]))
            for transform in transforms:
                image = transform(image, rng)
            arrays.append(np.asarray(image))
        return self.device.put(np.stack(arrays)).permute(0, 3, 1, 2).contiguous() / 255

    def features(self, frozen: Frozen, transforms: Transforms, view: int = 0) -> np.ndarray:
        """The frozen stage's output for every image, computed once and memory-mapped."""
        if not all(map(is_dataclass, transforms)):
            raise FlipbenchError("stored features are keyed by their transforms; use dataclasses")
        code = code_hash(__name__, *(step.__module__ for step in (frozen.compute, *transforms)))
        key = digest(
            frozen.identity, repr(transforms), view, self.hashes, code, self.device.precision
        )

        def fill(folder: Path) -> None:
            stored: dict[str, np.memmap] = {}
            for rows in progress_bar("frozen features", "batch", list(self.batches())):
                with torch.no_grad(), self.device.autocast():
                    outputs = frozen.compute(self.pixels(rows, transforms, view))
                for name, values in outputs.items():
                    array = (values.float() if values.is_floating_point() else values).cpu().numpy()
                    if name not in stored:
                        stored[name] = np.lib.format.open_memmap(
                            folder / f"{name}.npy", "w+", array.dtype, (len(self), *array.shape[1:])
                        )
                    stored[name][rows] = array
            for mapped in stored.values():
                mapped.flush()

        return np.load(cache.folder("features", key, fill) / f"{frozen.output}.npy", mmap_mode="r")
