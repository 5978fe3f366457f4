"""How far a number may move before the gate calls it a change."""

from pathlib import Path
from statistics import stdev

import pandas as pd

from harness.config import Config
from harness.files import write_text
from harness.gate.numbers import LOSSES, ByCell, read_lines
from harness.registry import resolve
from harness.reporting.table import csv_text

COLUMNS = ["method", "number", "largest_difference"]
ROUNDING_MARGIN, SEED_MARGIN = 5, 3
# Late in a run, rounding mostly does nothing and now and then a lot, which a few trials can miss.
LEAST_OF_A_FIRST_LOSS, LEAST_OF_A_LAST_LOSS, LEAST_OF_A_METRIC = 0.002, 0.03, 0.05
Rounding = dict[tuple[str, str], float]
"""By method and number: the largest difference that rounding alone was seen to make."""


class Tolerances:
    def __init__(self, config: Config, profile: str, accepted: ByCell) -> None:
        self.config, self.accepted, self.rounding = config, accepted, read_rounding(profile)

    def of(self, protocol: str, method: str, number: str) -> float:
        from_rounding = ROUNDING_MARGIN * self._rounding(method, number)
        if number in LOSSES:
            _, epoch = LOSSES[number]
            return max(from_rounding, LEAST_OF_A_LAST_LOSS if epoch else LEAST_OF_A_FIRST_LOSS)
        # The least rounding can select another checkpoint, which is then as far off as a seed's.
        # A variant may have two seeds, which can agree by chance.
        spread = max(self._spread(protocol, name, number) for name in self._with_full_model(method))
        return max(from_rounding, SEED_MARGIN * spread, LEAST_OF_A_METRIC)

    def _with_full_model(self, method: str) -> tuple[str, str]:
        return method, resolve(self.config, method).variant_of or method

    def _spread(self, protocol: str, method: str, number: str) -> float:
        seeds = [
            numbers[number]
            for cell, numbers in self.accepted.items()
            if cell[:2] == (protocol, method) and number in numbers
        ]
        return stdev(seeds) if len(seeds) > 1 else 0

    def _rounding(self, method: str, number: str) -> float:
        """A method that was not measured takes its full model's, or else the largest of any."""
        for name in self._with_full_model(method):
            if (name, number) in self.rounding:
                return self.rounding[name, number]
        return max((x for (_, name), x in self.rounding.items() if name == number), default=0)


def rounding_path(profile: str) -> Path:
    return Path("reports", profile, "rounding.csv")


def read_rounding(profile: str) -> Rounding:
    lines = read_lines(path, COLUMNS) if (path := rounding_path(profile)).exists() else []
    return {(method, number): difference for method, number, difference in lines}


def write_rounding(profile: str, rounding: Rounding) -> None:
    lines = [(*key, difference) for key, difference in sorted(rounding.items())]
    write_text(rounding_path(profile), csv_text(pd.DataFrame(lines, columns=COLUMNS)))
