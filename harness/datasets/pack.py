"""A dataset read once into two files: its images' bytes end to end, and a table of samples."""

import hashlib
import mmap
import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import pandas as pd

from harness import cache
from harness.datasets.decoding import is_readable
from harness.datasets.reader import Reader, Sample
from harness.datasets.sources import signature
from harness.errors import FlipbenchError
from harness.files import digest
from harness.fingerprint import code_hash
from harness.progress import progress_bar, say

COLUMNS = ["id", "label", "content", "unit", "pool", "sha256", "offset", "length"]
ANNOTATIONS = ["generator", "landmarks", "source"]


class Pack:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.samples = pd.read_parquet(folder / "samples.parquet")

    def read(self, sha256: str) -> bytes:
        offset, length = self._extents[sha256]
        return self._images[offset : offset + length]

    def annotations(self, ids: pd.Series) -> pd.DataFrame:
        """The optional labels of these samples, as far as any of them has one."""
        table = self.samples[self.samples["id"].isin(ids)][["id", *ANNOTATIONS]]
        return table.dropna(axis="columns", how="all")

    @cached_property
    def _extents(self) -> dict[str, tuple[int, int]]:
        extents = zip(self.samples["offset"].tolist(), self.samples["length"].tolist(), strict=True)
        return dict(zip(self.samples["sha256"].tolist(), extents, strict=True))

    @cached_property
    def _images(self) -> mmap.mmap:
        with (self.folder / "images.bin").open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def source_variable(dataset: str) -> str:
    return f"FLIPBENCH_DATA_{dataset.upper().replace('-', '_')}"


def named_source(dataset: str) -> Path | None:
    """Where this machine keeps the dataset, if it says so."""
    variable = source_variable(dataset)
    if not os.environ.get(variable):
        return None
    source = Path(os.environ[variable]).expanduser()
    if not source.exists():
        raise FlipbenchError(
            f"{variable} names {source}, which does not exist; set it to your copy of {dataset}"
        )
    return source.resolve()


def open_pack(dataset: str, reader: Reader) -> Pack:
    source = named_source(dataset)
    code = code_hash(type(reader).__module__, "harness.datasets.decoding")
    key = digest(type(reader).__name__, COLUMNS + ANNOTATIONS, code, source and signature(source))

    def fill(folder: Path) -> None:
        say(f"{dataset}: packing the images, once")
        try:
            write_pack(progress_bar(dataset, "image", reader.read(source)), folder)
        except FlipbenchError as error:
            raise FlipbenchError(f"{dataset} ({source_variable(dataset)}): {error}") from error

    return Pack(cache.folder("packs", key, fill))


def write_pack(samples: Iterable[Sample], folder: Path) -> None:
    rows, unreadable = [], []
    with (folder / "images.bin").open("wb") as images:
        for *description, encoded, generator, landmarks, source in samples:
            if not is_readable(encoded):
                unreadable.append(description[0])
                continue
            sha256 = hashlib.sha256(encoded).hexdigest()
            extent = images.tell(), len(encoded)
            rows.append((*description, sha256, *extent, generator, landmarks, source))
            images.write(encoded)
    if unreadable:
        say(f"left out {len(unreadable)} unreadable: {', '.join(sorted(map(str, unreadable)))}")
    table = pd.DataFrame(rows, columns=COLUMNS + ANNOTATIONS).sort_values("id", ignore_index=True)
    if table.empty:
        raise FlipbenchError("no image could be read; name a complete copy")
    if (repeated := table["id"][table["id"].duplicated()]).size:
        raise FlipbenchError(f"'{repeated.iloc[0]}' occurs twice; name a single copy")
    table.to_parquet(folder / "samples.parquet")
