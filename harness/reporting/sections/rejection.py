"""Risk against coverage, for each method that gives an uncertainty beside its score."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from harness.config import Reversal
from harness.reporting.board import Board, ByMethod, contenders
from harness.reporting.bootstrap import over_seeds
from harness.reporting.chart import Chart, point
from harness.reporting.grid import title
from harness.reporting.metrics import Images, reversal_tests
from harness.reporting.results import Result

COVERAGES = np.arange(10, 101, 5)


def rejection(board: Board) -> Iterator[Chart]:
    for name, own in board.by_method(_with_uncertainty).items():
        yield Chart(
            f"{name}-risk-coverage",
            "bands",
            pd.DataFrame(point for result in own for point in _curves(result)),
            f"{title(*own)}: the error on the images that are kept, as the most doubtful are "
            f"rejected, with 95 % intervals over seeds. {board.profile.caption}",
            "Coverage (%)",
            "Error (%)",
        )


def risks(wrong: np.ndarray, doubt: np.ndarray) -> np.ndarray:
    """At each coverage. Images of equal doubt share their errors, so their order cannot matter."""
    _, level, counts = np.unique(doubt, return_inverse=True, return_counts=True)
    kept = COVERAGES / 100 * len(doubt)
    errors = np.interp(
        kept, np.r_[0, counts.cumsum()], np.r_[0, np.bincount(level, wrong).cumsum()]
    )
    return errors / kept


def _with_uncertainty(results: ByMethod) -> list[Result]:
    return [result for result in contenders(results) if "uncertainty" in result.scored[0]]


def _curves(result: Result) -> Iterator[dict[str, object]]:
    split = result.row.split
    assert isinstance(split.design, Reversal)
    tests = reversal_tests(result.scored[0], split.design)
    for test in ("balanced", "reversed"):
        seeds = [scored[tests[test]] for scored in result.scored]
        for rule in _doubts(seeds[0]):
            curves = np.array([risks(~Images.of(x).correct, _doubts(x)[rule]) for x in seeds])
            for coverage, values in zip(COVERAGES.tolist(), curves.T, strict=True):
                yield point(f"{split.protocol}, {test}", rule, coverage, over_seeds(values))


def _doubts(rows: pd.DataFrame) -> dict[str, np.ndarray]:
    own = {x.capitalize(): rows[x].to_numpy() for x in ("uncertainty", "conflict") if x in rows}
    return own | {"Plain confidence": -np.abs(rows["score"].to_numpy() - 0.5)}
