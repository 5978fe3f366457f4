"""`flipbench run --dry-run`: which cells would run, why, and for how long. It stores nothing."""

from itertools import groupby

from harness.device import pick_device
from harness.errors import NotApplicable
from harness.method import Method
from harness.running import worker
from harness.running.cells import Cell, portable
from harness.running.data import Data
from harness.running.estimate import Estimator
from harness.running.provenance import device_name
from harness.training import labels


def describe(cells: list[Cell], data: Data) -> None:
    estimator, total = Estimator(), 0.0
    for _, of_row in groupby(cells, lambda cell: id(cell.row)):
        own = list(of_row)
        row = own[0].row
        shown, (kind, settings) = data.present(row.split, row.degradations), worker.checked(row)
        seeds_by_reason: dict[str, list[str]] = {}
        for cell in own:
            seeds_by_reason.setdefault(reason(cell), []).append(str(cell.seed))
        why = "; ".join(f"seed {', '.join(seeds)}: {x}" for x, seeds in seeds_by_reason.items())
        print(f"{row.split.protocol} {row.method.name}, {why}", end=" ", flush=True)
        if not issubclass(kind, Method):
            print("(no training; its scoring is not timed)")
            continue
        try:
            labels.require(labels.needs_of(kind, settings), shown.rows.query("split == 'train'"))
        except NotApplicable:
            print("(not applicable, so no time)")
            continue
        total += (seconds := estimator.seconds(own, shown))
        print(f"(about {duration(seconds)})")
    print(
        f"{len(cells)} {'cell' if len(cells) == 1 else 'cells'} would run, in about "
        f"{duration(total)} with one worker on {device_name(pick_device())}."
    )


def reason(cell: Cell) -> str:
    row, why = cell.row, "not stored"
    if cell.seed in row.predictions.fingerprints():
        record = row.predictions.provenance()[cell.seed]
        now, then = portable(worker.checked(row)[1].model_dump(mode="json")), record["settings"]
        changes = [f"`{name}`" for name in now | then if now.get(name) != then.get(name)]
        changes += ["the split"] * (record["split"] != row.split.checksum)
        changes += ["the code"] * (record["code"] != row.code)
        why = f"{', '.join(changes) or 'the protocol or the entry'} changed"
    if (cell.folder / worker.MODEL).exists():
        return f"{why}, but its model is trained"
    return f"{why}, and resumes" if (cell.folder / worker.STATE).exists() else why


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
