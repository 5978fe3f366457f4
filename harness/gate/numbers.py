"""The numbers by which a cell is compared, and those that were accepted."""

from pathlib import Path
from typing import Any

import pandas as pd

from harness.errors import FlipbenchError
from harness.files import write_text
from harness.reporting.results import Result
from harness.reporting.table import csv_text

CELL = ["protocol", "method", "seed"]
LOSSES = {
    "first_train_loss": ("train_loss", 0),
    "first_val_loss": ("val_log_loss", 0),
    "last_train_loss": ("train_loss", -1),
}
ACCURACIES = [("val", "accuracy"), ("aligned", "accuracy"), ("reversed", "accuracy")]
Numbers = dict[str, float]
ByCell = dict[tuple[str, str, int], Numbers]


def numbers(record: dict[str, Any], metrics: dict[tuple[str, str], float]) -> Numbers:
    """The first epoch's losses are the sharpest: rounding has had no time to grow."""
    history = record.get("history")
    losses = {name: history[curve][epoch] for name, (curve, epoch) in LOSSES.items() if history}
    is_reversal = ACCURACIES[-1] in metrics
    keys = ACCURACIES if is_reversal else [key for key in metrics if key[1] == "auroc"]
    return losses | {"_".join(key): metrics[key] for key in keys if pd.notna(metrics[key])}


def stored_numbers(results: list[Result]) -> ByCell:
    return {
        (result.row.split.protocol, result.row.method.name, seed): numbers(
            record, dict(zip(result.by_seed.columns.to_numpy(), values, strict=True))
        )
        for result in results
        for (seed, record), values in zip(
            result.records.items(), result.by_seed.to_numpy().tolist(), strict=True
        )
    }


def expected_path(profile: str) -> Path:
    """For generated data, whose predictions stay out of git so that a fresh clone trains."""
    return Path("reports", profile, "expected.csv")


def read_expected(profile: str) -> ByCell:
    if not (path := expected_path(profile)).exists():
        return {}
    cells: ByCell = {}
    for protocol, method, seed, name, value in read_lines(path, [*CELL, "number", "value"]):
        cells.setdefault((protocol, method, int(seed)), {})[name] = value
    return cells


def write_expected(profile: str, cells: ByCell) -> None:
    lines = [(*cell, *number) for cell in sorted(cells) for number in cells[cell].items()]
    write_text(
        expected_path(profile), csv_text(pd.DataFrame(lines, columns=[*CELL, "number", "value"]))
    )


def read_lines(path: Path, columns: list[str]) -> list[tuple[Any, ...]]:
    """The last column is a number."""
    try:
        table = pd.read_csv(path, dtype=str, keep_default_na=False)[columns]
        return list(table.astype({columns[-1]: float}).itertuples(index=False, name=None))
    except (KeyError, ValueError) as error:
        raise FlipbenchError(f"{path} is damaged; restore it from git") from error
