"""Tuning trials. They score no test image, and every one is logged in `pilots.csv`."""

import json
from dataclasses import replace
from pathlib import Path

import pandas as pd

from harness import cache
from harness.config import Overrides
from harness.errors import FlipbenchError
from harness.files import write_text
from harness.progress import say
from harness.running import worker
from harness.running.cells import Cell, Row, portable
from harness.running.data import Data
from harness.running.runner import summary


def pilot(rows: list[Row], data: Data, trial: Overrides) -> None:
    """The winning trial is also a finished cell, which `run` only has to score."""
    rows = [replace(row, settings=row.settings | trial) for row in rows]
    for row in rows:
        worker.checked(row)
    for cell in (Cell(row, seed) for row in rows for seed in row.seeds):
        record = worker.compute(cell, data.present(cell.row.split), predict=False)
        if "history" not in record:
            raise FlipbenchError(f"'{cell.row.method.name}' does not train, so it has no trials")
        say(f"{cell} {json.dumps(trial)}: {summary(record)}")
        history, best = record["history"], record["selected_epoch"]
        result = {
            "protocol": cell.row.split.protocol,
            "method": cell.row.method.name,
            "trial": " ".join(f"{name}={value}" for name, value in sorted(portable(trial).items())),
            "seed": cell.seed,
            "steps": history["steps"][-1],
            "selected_step": history["steps"][best],
            "val_accuracy": history["val_accuracy"][best],
            "val_worst_cell": history["val_worst_cell"][best]
            if "val_worst_cell" in history
            else None,
            "val_log_loss": history["val_log_loss"][best],
            "key": cell.key[:24],
        }
        _log(Path("reports", cell.row.profile, "pilots.csv"), pd.DataFrame([result]))


def _log(path: Path, result: pd.DataFrame) -> None:
    with cache.lock(path):
        earlier = [pd.read_csv(path, dtype={"key": str})] if path.exists() else []
        table = pd.concat([*earlier, result]).drop_duplicates(["method", "key"], keep="last")
        table = table[result.columns].sort_values(["protocol", "method", "trial", "seed"])
        write_text(path, table.to_csv(index=False, lineterminator="\n"))
