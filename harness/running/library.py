"""The datasets of a workspace on this machine. One is opened only when something needs it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.config import Config, Overrides
from harness.datasets.location import LINKS, named_source, source_variable
from harness.datasets.pack import Pack, Part, open_pack
from harness.datasets.reader import Reader
from harness.datasets.sources import signature
from harness.errors import FlipbenchError, MissingData
from harness.registry import import_class
from harness.validation import validated


class Library:
    def __init__(self, config: Config) -> None:
        self.config = config
        self._packs: dict[tuple[str, Part], Pack] = {}
        self._signatures: dict[tuple[Path, object], str] = {}

    def reader(self, dataset: str, options: Overrides | None = None) -> Reader:
        entry = self.config.datasets[dataset]
        kind = import_class(entry.reader, Reader)
        return validated(kind, entry.options | (options or {}), f"options of dataset '{dataset}'")

    def variable(self, dataset: str) -> str:
        return source_variable(self._copy(dataset))

    def is_named(self, dataset: str) -> bool:
        return named_source(self._copy(dataset)) is not None

    def source(self, dataset: str) -> Path | None:
        source = named_source(self._copy(dataset))
        if source is None and self.reader(dataset).needs_copy:
            with self._explaining(dataset):
                raise MissingData("no copy is named")
        return source

    def pack(self, dataset: str, part: Part) -> Pack:
        if (dataset, part) not in self._packs:
            reader, source = self.reader(dataset), self.source(dataset)
            with self._explaining(dataset):
                signed = self._signature(reader, source) if source else None
                self._packs[dataset, part] = open_pack(dataset, reader, source, signed, part)
        return self._packs[dataset, part]

    def _signature(self, reader: Reader, source: Path) -> str:
        # Many datasets may share one large tree, which is then walked once.
        key = source, type(reader).inputs
        if key not in self._signatures:
            self._signatures[key] = signature(reader.inputs(source), source)
        return self._signatures[key]

    def _copy(self, dataset: str) -> str:
        return self.config.datasets[dataset].part_of or dataset

    @contextmanager
    def _explaining(self, dataset: str) -> Iterator[None]:
        try:
            yield
        except MissingData as error:
            origin = self.config.datasets[dataset].obtain
            raise MissingData(
                f"dataset '{dataset}' is missing: {error}; "
                + f"get it from {origin}, then " * bool(origin)
                + f"set {self.variable(dataset)} or link it as {LINKS / self._copy(dataset)}"
            ) from error
        except FlipbenchError as error:
            raise FlipbenchError(f"{dataset} ({self.variable(dataset)}): {error}") from error
