"""A paired bootstrap over seeds and test units: every method is resampled with the same draws."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

DRAWS, LEVEL = 4000, 0.05
# Units are dealt into lots by their names. That bounds the work, and a unit that two protocols
# share has the same weight in both.
LOTS = 2048


@dataclass(frozen=True)
class Estimate:
    value: float
    draws: np.ndarray

    @classmethod
    def exactly(cls, value: float) -> "Estimate":
        return cls(value, np.full(DRAWS, value))

    @classmethod
    def mean(cls, estimates: Sequence["Estimate"]) -> "Estimate":
        values, draws = [x.value for x in estimates], [x.draws for x in estimates]
        return cls(float(np.mean(values)), np.mean(draws, axis=0))

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.draws - other.draws)

    def interval(self, lowest: float = 0.0) -> tuple[float, float]:
        low, high = np.quantile(self.draws, [LEVEL / 2, 1 - LEVEL / 2]).clip(lowest, 1)
        return float(low), float(high)

    @property
    def p_value(self) -> float:
        """Two-sided, against zero."""
        draws = self.draws.round(12)  # Equal methods differ by rounding alone.
        beyond = min(np.sum(~(draws > 0)), np.sum(~(draws < 0)))
        return min(1.0, 2 * (int(beyond) + 1) / (DRAWS + 1))


def holm(differences: Sequence[Estimate]) -> list[float]:
    """Their p-values, corrected for how many they are."""
    p_values = np.array([difference.p_value for difference in differences])
    order = p_values.argsort(kind="stable")
    corrected = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return corrected.clip(max=1)[order.argsort()].tolist()


def over_seeds(values: np.ndarray) -> Estimate:
    """The mean of one value a seed."""
    mean = float(values.mean())
    return Estimate(mean, mean + _seed_weights(len(values)) @ (values - mean))


def over_seeds_and_units(units: Sequence[str], above: np.ndarray, below: np.ndarray) -> Estimate:
    """The mean over seeds of a ratio of sums. The terms are by seed, then by image."""
    lots = np.array([zlib.crc32(unit.encode()) % LOTS for unit in units])
    sums = np.array([np.bincount(lots, terms, LOTS) for terms in (*above, *below)])
    weighted_above, weighted_below = np.split(sums @ _lot_weights(), 2)
    with np.errstate(invalid="ignore"):
        seeds = over_seeds(above.sum(1) / below.sum(1))
        # A draw can leave a tiny test empty.
        resampled = np.nan_to_num(weighted_above / weighted_below, nan=seeds.value).mean(0)
    return Estimate(seeds.value, resampled + seeds.draws - seeds.value)


@cache
def _lot_weights() -> np.ndarray:
    # `RandomState` is the generator whose stream NumPy keeps from release to release.
    return np.random.RandomState(0).poisson(size=(LOTS, DRAWS)).astype(float)


@cache
def _seed_weights(seeds: int) -> np.ndarray:
    """Plainly resampled, five seeds give a 95 % interval that covers about 84 %.

    So one fewer is drawn, which unbiases the variance, and Student's scale allows for its error.
    """
    if seeds == 1:
        return np.zeros((DRAWS, 1))
    rng, fewer = np.random.RandomState(seeds), seeds - 1
    shares = rng.multinomial(fewer, np.full(seeds, 1 / seeds), DRAWS) / fewer
    return shares * np.sqrt(fewer / rng.chisquare(fewer, (DRAWS, 1)))
