"""Hugging Face `datasets`: a hub id, or local Parquet or Arrow. Images keep their own bytes."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from harness.datasets.reader import UNKNOWN, Pool, Reader, Sample, pools_named, video_of
from harness.datasets.readers.folders import ANY_LABELS
from harness.datasets.readers.genimage import imagenet_class
from harness.datasets.sources import Files, read_file
from harness.errors import FlipbenchError, MissingData, unknown

SUFFIXES = (".parquet", ".arrow")
ROWS_AT_ONCE = 64

Batches = Iterator[tuple[Pool, pa.RecordBatch | pa.Table, pa.Schema]]


class HuggingFace(Reader):
    hub: str | None = None
    """`OWNER/NAME[@REVISION]`, for machines that name no local copy."""
    image: str = "image"
    label: str = "label"
    content: str | None = None
    unit: str | None = None
    """These four name columns. `content` and `unit` default to columns of those names."""
    fake_label: int | None = None
    """The number that means fake, for a label without class names. Copies disagree on it."""
    genimage_names: bool = False
    """Takes the content from GenImage's file names."""

    @property
    def needs_copy(self) -> bool:
        return self.hub is None

    def read(self, source: Path | None) -> Iterator[Sample]:
        counts: Counter[str] = Counter()
        for pool, batch, schema in _local(source) if source else _from_hub(str(self.hub)):
            for row in self._named(batch, schema):
                name = f"{pool}/{counts[pool]:07d}"
                counts[pool] += 1
                yield self._sample(name, pool, row, source)

    def _named(self, batch: pa.RecordBatch | pa.Table, schema: pa.Schema) -> list[dict[str, Any]]:
        """The rows, with class names in place of their numbers."""
        from datasets import ClassLabel, Features

        for column in filter(None, (self.image, self.label, self.content, self.unit)):
            if column not in schema.names:
                raise unknown("column", column, schema.names)
        rows = batch.to_pylist()
        for column, feature in Features.from_arrow_schema(schema).items():
            if isinstance(feature, ClassLabel):
                names = dict(enumerate(feature.names))
                rows = [row | {column: names.get(row[column], row[column])} for row in rows]
        return rows

    def _sample(self, name: str, pool: Pool, row: dict[str, Any], source: Path | None) -> Sample:
        image = row[self.image]
        image = image if isinstance(image, dict) else {"bytes": image}
        if not isinstance(image.get("bytes"), bytes | None):
            raise FlipbenchError(
                f"the column '{self.image}' holds no images; set the option `image`"
            )
        label, path = self._label(row[self.label], name), image.get("path") or row.get("image_path")
        encoded: bytes | Callable[[], bytes] = image.get("bytes") or b""
        if not encoded and path:
            folder = source.parent if source and source.is_file() else source
            encoded = partial(read_file, Path(folder or "", path))
        content, unit = row.get(self.content or "content"), row.get(self.unit or "unit")
        if self.genimage_names:
            content = imagenet_class(path or name, label)
        return Sample(
            name,
            label,
            UNKNOWN if content is None else str(content),
            name if unit is None else str(unit),
            pool,
            encoded,
            video=None if unit is None else video_of(unit, label),
            generator=str(row["generator"]) if label and "generator" in row else None,
        )

    def _label(self, value: object, name: str) -> int:
        text = str(value).strip().lower()
        if text in ANY_LABELS:
            return ANY_LABELS[text]
        if text in ("0", "1") and self.fake_label in (0, 1):
            return int(int(text) == self.fake_label)
        fix = (
            "set the option `fake_label`"
            if text in ("0", "1")
            else "name the classes real and fake"
        )
        raise FlipbenchError(f"the label '{value}' of row {name} does not say real or fake; {fix}")


def _local(source: Path) -> Batches:
    paths = {source.name: source}
    if source.is_dir():
        files = Files(source)
        # `datasets` leaves the results of `map` and `filter` beside the data.
        names = [name for name in files.ending(*SUFFIXES) if not re.search(r"(^|/)cache-", name)]
        paths = {name: files.path(name) for name in names}
    if not paths:
        raise MissingData(f"{source} holds no Parquet or Arrow file")
    for path, pool in zip(paths.values(), _pools(list(paths)), strict=True):
        try:
            with pa.OSFile(str(path)) as file:
                if path.suffix.lower() == ".parquet":
                    parquet = pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
                    batches, schema = parquet.iter_batches(ROWS_AT_ONCE), parquet.schema_arrow
                else:
                    batches = pa.ipc.open_stream(file)
                    schema = batches.schema
                yield from ((pool, batch, schema) for batch in batches)
        except (pa.ArrowException, OSError) as error:
            raise FlipbenchError(
                f"{path} is not a whole Parquet file or Arrow stream; download it again"
            ) from error


def _from_hub(address: str) -> Batches:
    from datasets import load_dataset

    repository, _, revision = address.partition("@")
    try:
        splits = load_dataset(repository, revision=revision or None)
    except (OSError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise MissingData(f"{repository} did not download ({reason})") from error
    for split, pool in zip(splits.values(), _pools(list(splits)), strict=True):
        batches = split.with_format("arrow").iter(ROWS_AT_ONCE)
        yield from ((pool, batch, split.features.arrow_schema) for batch in batches)


def _pools(names: list[str]) -> list[Pool]:
    """From a word in each name. A single split is no division."""
    pools: list[Pool] = [named[0] if named else "any" for named in map(pools_named, names)]
    return pools if len(set(pools)) > 1 else ["any" for _ in pools]
