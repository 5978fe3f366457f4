"""A video, as the JSON lists and the folder layouts both give it."""

from typing import NamedTuple

from harness.datasets.reader import Pool


class Video(NamedTuple):
    folder: str
    """Its whole path from the dataset's folder on, because names repeat between methods."""
    label: int
    pool: Pool
    generator: str | None
    frames: dict[str, str]
    """By id, each frame's name in the copy."""
