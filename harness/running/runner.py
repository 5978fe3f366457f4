"""Computing the missing cells of some rows, and storing each as it finishes."""

from typing import Any

from harness.errors import NotApplicable
from harness.progress import say
from harness.running.cells import Cell, Row
from harness.running.data import Data


def pending(rows: list[Row]) -> list[Cell]:
    """The missing cells, once their settings are known to be sound."""
    cells = []
    for row in rows:
        if missing := row.missing():
            from harness.running import worker  # Imports torch, which a finished run does without.

            worker.checked(row)
            cells += missing
    return cells


def run(rows: list[Row], data: Data) -> None:
    cells = pending(rows)
    for number, cell in enumerate(cells, 1):
        from harness.running import worker

        row, position = cell.row, f"[{number}/{len(cells)}] {cell}"
        if row.not_applicable:
            continue
        try:
            record = worker.compute(cell, data.present(row.split, row.degradations))
        except NotApplicable as reason:
            row.predictions.store_refusal(row.fingerprint, str(reason))
            say(f"{position}: not applicable, because {reason}")
        else:
            row.predictions.store(cell.seed, worker.read_scores(cell), record)
            say(f"{position}: {summary(record)}")


def summary(record: dict[str, Any]) -> str:
    if "history" not in record:
        return "scored, with no training"
    history, best = record["history"], record["selected_epoch"]
    return (
        f"validation {history['val_accuracy'][best]:.1%} at step {history['steps'][best]} of "
        f"{history['steps'][-1]}, {record['training_seconds']:.0f} s on {record['device']}"
    )
