"""What a dataset format has to provide."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

REAL, FAKE = 0, 1


class Sample(NamedTuple):
    id: str
    """Unique in the dataset, and the same wherever the data lies."""
    label: int
    content: str
    unit: str
    """Samples of one unit (a video, an identity) never straddle splits."""
    pool: Literal["train", "test", "any"]
    """The publisher's own division. Validation is drawn from `train`."""
    encoded: bytes
    generator: str | None = None
    landmarks: list[float] | None = None
    """81 points as x, y, x, y, ..., in shares of the image's width and height."""
    source: str | None = None
    """For a fake that is aligned with a real frame, that frame's id."""


class Reader(ABC):
    generated: ClassVar[bool] = False
    """Made on the spot, so its bytes may differ between machines and its splits follow them."""

    @abstractmethod
    def read(self, source: Path | None) -> Iterator[Sample]:
        """Yields the samples in any order. `source` is None when the machine names no copy."""
