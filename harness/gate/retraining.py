"""Training cells afresh, apart from all that is stored."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

from harness import cache
from harness.config import Config
from harness.errors import NotApplicable
from harness.gate.numbers import ByCell, numbers
from harness.progress import say
from harness.reporting.metrics import metrics
from harness.reporting.results import joined
from harness.running.cells import Cell
from harness.running.data import Data
from harness.running.library import Library
from harness.running.runner import summary
from harness.running.selection import select


class Selection(NamedTuple):
    profile: str
    protocols: Sequence[str] = ()
    methods: Sequence[str] = ()
    seeds: Sequence[int] = ()


def retrained(config: Config, selection: Selection) -> ByCell:
    """By default seed 0, without the variations. A cell that is not applicable has no numbers."""
    from harness.running import worker  # Imports torch.

    profile, protocols, methods, seeds = selection
    found: ByCell = {}
    with _empty_work_folder(keep_data=not is_generated(config, profile)):
        data = Data(config, stores_splits=False)
        rows = select(config, data, profile, protocols, methods, seeds or [0], variations=False)
        shown = {row.split.protocol: data.present(row.split, row.degradations) for row in rows}
        for row in rows:
            worker.checked(row)
        cells = [Cell(row, seed) for row in rows for seed in row.seeds]
        for number, cell in enumerate(cells, 1):
            row = cell.row
            name = row.split.protocol, row.method.name, cell.seed
            try:
                record = worker.compute(cell, shown[row.split.protocol])
            except NotApplicable:
                found[name] = {}
                continue
            scored = joined(row, worker.read_scores(cell))
            found[name] = numbers(record, metrics(scored, row.split.design))
            say(f"[{number}/{len(cells)}] {cell}: {summary(record)}")
    return found


def is_generated(config: Config, profile: str) -> bool:
    library, protocols = Library(config), config.profile(profile).protocols.values()
    return all(library.reader(protocol.dataset).generated for protocol in protocols)


@contextmanager
def _empty_work_folder(keep_data: bool) -> Iterator[None]:
    """So that no stored model, feature or caption can hide a change."""
    usual = cache.root().resolve()
    usual.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="retrain-", dir=usual) as folder:
        for kind in ("packs", "downloads") * keep_data:
            (usual / kind).mkdir(exist_ok=True)
            Path(folder, kind).symlink_to(usual / kind)
        with patch.dict(os.environ, FLIPBENCH_CACHE=folder):
            yield
