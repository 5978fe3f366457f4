"""What a dataset format has to provide."""

import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from harness.datasets.sources import Files, walk
from harness.validation import Strict

REAL, FAKE = 0, 1
UNKNOWN = "unknown"
"""The content value where a dataset gives none."""

Pool = Literal["train", "val", "test", "any"]
POOL_WORDS: dict[str, Pool] = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "test": "test",
    "testing": "test",
}
LABEL_WORDS = {"real": REAL, "reals": REAL, "fake": FAKE, "fakes": FAKE}


class Sample(NamedTuple):
    id: str
    """Unique in the dataset, and the same wherever the data lies."""
    label: int
    content: str
    unit: str
    """Samples of one unit (a video, an identity) never straddle splits."""
    pool: Pool
    """The publisher's own division."""
    encoded: bytes | Callable[[], bytes]
    """A function is called only if the image is wanted. Its `OSError` marks it as unreadable."""
    video: str | None = None
    generator: str | None = None
    landmarks: list[float] | np.ndarray | None = None
    """81 points as x, y, x, y, ..., in shares of the image's width and height."""
    source: str | None = None
    """For a fake that is aligned with a real frame, that frame's id."""


def pools_named(path: str) -> list[Pool]:
    return [POOL_WORDS[word] for word in re.split(r"[^a-z]+", path.lower()) if word in POOL_WORDS]


def video_of(unit: object, label: int) -> str:
    """A real and a fake of one unit stay together, but are scored as two videos."""
    return f"{unit}/{('real', 'fake')[label]}"


class Reader(Strict):
    """Its fields are the dataset's `options`."""

    generated: ClassVar[bool] = False
    """Made on the spot, so its bytes may differ between machines and its splits follow them."""

    @property
    def needs_copy(self) -> bool:
        """False if it can make or download its data."""
        return False

    @abstractmethod
    def read(self, source: Path | None) -> Iterator[Sample]:
        """Yields the samples in any order. `source` is None when the machine names no copy."""

    def inputs(self, source: Path) -> Iterable[str]:
        """The paths of all files that can change what `read` yields, in a fixed order."""
        return walk(source) if source.is_dir() else [str(source)]


class TreeReader(Reader):
    """Reads a folder, or an archive of one."""

    @property
    def needs_copy(self) -> bool:
        return True

    @classmethod
    @abstractmethod
    def recognises(cls, files: Files) -> bool:
        """Lets `flipbench audit` tell the format."""

    @abstractmethod
    def samples(self, files: Files) -> Iterator[Sample]: ...

    def read(self, source: Path | None) -> Iterator[Sample]:
        assert source
        return self.samples(Files(source))
