"""Computing the missing cells of some rows, and storing each as it finishes."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from harness import cache
from harness.errors import FlipbenchError, NotApplicable
from harness.progress import say
from harness.protocols.presentation import Presentation
from harness.running.cells import Cell, Row
from harness.running.data import Data


class Order(NamedTuple):
    cell: Cell
    shown: Presentation


class Outcome(NamedTuple):
    message: str
    failed: bool = False


Executor = Callable[[list[Order]], Iterator[Outcome]]


def pending(rows: list[Row]) -> list[Cell]:
    """The missing cells, once their settings are known to be sound."""
    cells = []
    for row in rows:
        if missing := row.missing():
            from harness.running import worker  # Imports torch, which a finished run does without.

            worker.checked(row)
            cells += missing
    return cells


def run(rows: list[Row], data: Data, execute: Executor) -> None:
    compute(pending(rows), data, execute)


def compute(cells: list[Cell], data: Data, execute: Executor) -> None:
    orders = [Order(x, data.present(x.row.split, x.row.degradations)) for x in cells]
    failures = 0
    for number, outcome in enumerate(execute(orders) if orders else (), 1):
        say(f"[{number}/{len(orders)}] {outcome.message}")
        failures += outcome.failed
    if failures:
        raise FlipbenchError(
            f"{failures} of {len(orders)} cells failed, as said above; the others are stored, "
            "and the same command resumes"
        )


def fulfil(order: Order) -> Outcome:
    from harness.running import worker

    cell, row = order.cell, order.cell.row
    if not (reason := row.not_applicable):
        try:
            record = worker.compute(cell, order.shown)
        except NotApplicable as refusal:
            row.predictions.store_refusal(row.fingerprint, reason := str(refusal))
        else:
            row.predictions.store(cell.seed, worker.read_scores(cell), record)
            return Outcome(f"{cell}: {summary(record)}")
    return Outcome(f"{cell}: not applicable, because {reason}")


def free_first(orders: list[Order]) -> Iterator[int]:
    """Each position once. A cell that another process is computing is put off until the end."""
    waiting = list(range(len(orders)))
    while waiting:
        free = (x for x in waiting if not cache.is_locked(orders[x].cell.folder))
        waiting.remove(position := next(free, waiting[0]))
        yield position


def summary(record: dict[str, Any]) -> str:
    if "history" not in record:
        return "scored, with no training"
    history, best = record["history"], record["selected_epoch"]
    return (
        f"validation {history['val_accuracy'][best]:.1%} at step {history['steps'][best]} of "
        f"{history['steps'][-1]}, {record['training_seconds']:.0f} s on {record['device']}"
    )
