"""An order as another process gets it. That needs the work folder, and not the dataset."""

import pickle
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from harness import progress
from harness.errors import FlipbenchError, explained
from harness.running.runner import Order, Outcome, fulfil

ORDERS = "orders.pickle"


@dataclass(frozen=True)
class Job:
    folder: Path
    position: int

    def __call__(self) -> Outcome:
        progress.share_the_terminal()
        order = _orders(self.folder)[self.position]
        row = order.cell.row
        try:
            # A job may start hours after its key was taken.
            if replace(row).fingerprint != row.fingerprint:
                raise FlipbenchError("its code or weights have changed since the run began")
            with explained():
                return fulfil(order)
        except FlipbenchError as error:
            return failure(order, str(error).removeprefix(f"{order.cell}: "))

    def checkpoint(self) -> Any:
        """What submitit requeues after a pre-emption or a timeout. The cell resumes by itself."""
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self)


def jobs_of(orders: list[Order], folder: Path) -> list[Job]:
    """The orders share their splits, so they are written once for all jobs."""
    (folder / ORDERS).write_bytes(pickle.dumps(orders))
    return [Job(folder, position) for position in range(len(orders))]


def failure(order: Order, cause: str) -> Outcome:
    return Outcome(f"{order.cell} FAILED: {cause}", failed=True)


def spread(orders: list[Order]) -> list[Order]:
    """Seeds of one method would wait for each other's features, so methods go side by side."""
    return sorted(orders, key=lambda order: order.cell.seed)


@cache
def _orders(folder: Path) -> list[Order]:
    return pickle.loads((folder / ORDERS).read_bytes())
