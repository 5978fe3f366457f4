"""A result's metrics with their bootstrap draws."""

import numpy as np

from harness.config import Reversal
from harness.reporting.bootstrap import Estimate, over_seeds, over_seeds_and_units
from harness.reporting.metrics import Images, reversal_tests
from harness.reporting.results import Result

ACCURACY, F1 = ("reversed", "accuracy"), ("reversed", "f1")
WORST_CELL, VALIDATION = ("balanced", "worst_cell_accuracy"), ("val", "accuracy")
INTERVALS = "95 % intervals from a bootstrap over seeds and test units"


def estimate(result: Result, test: str, metric: str) -> Estimate:
    """Over units too, where the metric is a ratio of sums on a reversal's test."""
    if (test, metric) not in result.estimates:
        result.estimates[test, metric] = _estimate(result, test, metric)
    return result.estimates[test, metric]


def _estimate(result: Result, test: str, metric: str) -> Estimate:
    design, rows = result.row.split.design, result.scored[0]
    if isinstance(design, Reversal):
        tests = reversal_tests(rows, design) | {"val": (rows["split"] == "val").to_numpy()}
        ratios = [Images.of(seed).where(tests[test]).ratios() for seed in result.scored]
        if metric in ratios[0]:
            above, below = np.stack([seed[metric] for seed in ratios], axis=1)
            return over_seeds_and_units(rows["unit"][tests[test]].tolist(), above, below)
    return over_seeds(result.by_seed[test, metric].to_numpy())
