"""A dataset read once into two files: its images' bytes end to end, and a table of samples."""

import mmap
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from harness import cache
from harness.datasets.reader import Reader, Sample
from harness.errors import FlipbenchError
from harness.files import digest, read_record, write_record
from harness.fingerprint import code_hash
from harness.progress import say

IMAGES, SAMPLES, LEFT_OUT = "images.bin", "samples.parquet", "left-out.json"


@dataclass(frozen=True)
class Part:
    """The part of a dataset that a protocol can use. Only that is read and copied."""

    contents: tuple[str, ...] | None = None
    without_training: bool = False


class Pack:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.samples = pd.read_parquet(folder / SAMPLES)

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return Pack, (self.folder,)  # Another process maps the files for itself.

    def read(self, sha256: str) -> bytes:
        offset, length = self._extents[sha256]
        return self._images[offset : offset + length]

    @property
    def other_contents(self) -> list[str]:
        """The dataset's content values that are outside this part of it."""
        return read_record(self.folder / LEFT_OUT)["contents"]

    @property
    def unreadable(self) -> dict[str, str]:
        return read_record(self.folder / LEFT_OUT)["unreadable"]

    @cached_property
    def _extents(self) -> dict[str, tuple[int, int]]:
        extents = zip(self.samples["offset"].tolist(), self.samples["length"].tolist(), strict=True)
        return dict(zip(self.samples["sha256"].tolist(), extents, strict=True))

    @cached_property
    def _images(self) -> mmap.mmap:
        with (self.folder / IMAGES).open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def open_pack(
    dataset: str, reader: Reader, source: Path | None, signature: str | None, part: Part
) -> Pack:
    code = code_hash(type(reader).__module__, "harness.datasets.table")
    key = digest(type(reader).__name__, reader.model_dump(), code, signature, asdict(part))

    def fill(folder: Path) -> None:
        say(f"{dataset}: packing the images, once")
        write_pack(reader.read(source), folder, part)

    return Pack(cache.folder("packs", key, fill))


def write_pack(samples: Iterable[Sample], folder: Path, part: Part) -> None:
    from harness.datasets.table import name_unreadable, sample_table

    other_contents = set()

    def wanted() -> Iterator[Sample]:
        for sample in samples:
            if part.contents is not None and sample.content not in part.contents:
                other_contents.add(sample.content)
            elif not (part.without_training and sample.pool == "train"):
                yield sample

    with (folder / IMAGES).open("wb") as images:
        table, unreadable = sample_table(wanted(), images.write)
    name_unreadable(unreadable)
    if table.empty and not other_contents:
        lacking = "outside its training part " * part.without_training
        raise FlipbenchError(f"no image {lacking}could be read; name a complete copy")
    table.to_parquet(folder / SAMPLES)
    write_record(folder / LEFT_OUT, {"contents": sorted(other_contents), "unreadable": unreadable})
