"""The splits and images of a run. A dataset is opened only when something needs it."""

from harness.config import Config, Design
from harness.datasets.pack import Pack, named_source, open_pack
from harness.datasets.reader import Reader
from harness.errors import FlipbenchError
from harness.protocols.manifest import Split, annotations_hash, read_split, write_split
from harness.protocols.reversal import draw
from harness.registry import import_class


class Data:
    def __init__(self, config: Config) -> None:
        self.config = config
        self._packs: dict[str, Pack] = {}

    def split(self, protocol: str, design: Design) -> Split:
        """The stored split while its design stands, or else a newly drawn one."""
        stored = read_split(protocol)
        if stored and stored.design == design and not self._reader(design.dataset).generated:
            if named_source(design.dataset):
                self.pack_for(stored)
            return stored
        pack = self._pack(design.dataset)
        try:
            rows = draw(pack.samples, design)
        except FlipbenchError as error:
            raise FlipbenchError(f"protocol '{protocol}': {error}") from error
        drawn = Split(protocol, design, rows, annotations_hash(rows, pack))
        if not stored or (stored.design, stored.identity) != (design, drawn.identity):
            write_split(drawn)
        return drawn

    def pack_for(self, split: Split) -> Pack:
        pack = self._pack(split.design.dataset)
        split.check_against(pack)
        return pack

    def _pack(self, dataset: str) -> Pack:
        if dataset not in self._packs:
            self._packs[dataset] = open_pack(dataset, self._reader(dataset))
        return self._packs[dataset]

    def _reader(self, dataset: str) -> Reader:
        return import_class(self.config.datasets[dataset].reader, Reader)()
