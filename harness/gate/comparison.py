"""Freshly trained cells against the accepted numbers, as a diff for a pull request."""

import math
from typing import NamedTuple

from harness.gate.findings import Findings
from harness.gate.numbers import ByCell
from harness.gate.tolerances import Tolerances
from harness.reporting.table import Table

HEADER = ["Cell", "Number", "Accepted", "Now", "Change", "Tolerance"]


class Change(NamedTuple):
    protocol: str
    method: str
    seed: int
    number: str
    accepted: float
    now: float
    tolerance: float

    @property
    def share(self) -> float:
        """Of the tolerance. Infinite where one side lacks the number."""
        share = abs(self.now - self.accepted) / self.tolerance
        return math.inf if math.isnan(share) else share

    @property
    def cell(self) -> str:
        return f"{self.protocol} {self.method} seed {self.seed}"

    def line(self) -> list[str]:
        values = self.accepted, self.now, self.now - self.accepted, self.tolerance
        return [self.cell, self.number, *("-" if math.isnan(x) else f"{x:.4f}" for x in values)]


def compared(profile: str, fresh: ByCell, accepted: ByCell, tolerances: Tolerances) -> Findings:
    changes = [
        Change(
            *cell,
            number,
            accepted.get(cell, {}).get(number, math.nan),
            numbers.get(number, math.nan),
            tolerances.of(*cell[:2], number),
        )
        for cell, numbers in fresh.items()
        for number in numbers | accepted.get(cell, {})
    ]
    trained = len({change.cell for change in changes})
    if not changes:
        return Findings("No cell was retrained.", "choose a method that applies to the protocol")
    if not (beyond := [change for change in changes if change.share > 1]):
        nearest = max(changes, key=lambda change: change.share)
        return Findings(
            f"{trained} retrained cells are within their tolerances. The nearest to its limit is "
            f"`{nearest.number}` of {nearest.cell}, at {nearest.share:.0%} of it.",
            None,
        )
    table = Table("changes", "", HEADER, [change.line() for change in beyond], notes=[])
    methods = "".join(dict.fromkeys(f" --method {change.method}" for change in beyond))
    return Findings(
        f"{len({change.cell for change in beyond})} of {trained} retrained cells differ:\n\n"
        + table.markdown_grid(),
        f"if the change is meant, run `flipbench accept --profile {profile}{methods}`",
    )
