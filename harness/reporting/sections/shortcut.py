"""How much of the shortcut each method took: its fall from validation, and PURE's bound on that."""

from collections.abc import Iterator

import pandas as pd

from harness.reporting.board import Board, contenders
from harness.reporting.chart import Chart, point
from harness.reporting.estimates import ACCURACY, INTERVALS, VALIDATION, estimate
from harness.reporting.grid import SPREAD, figure, grid, title
from harness.reporting.table import Table

FALL = {"Validation": VALIDATION, "Reversed test": ACCURACY}
BOUND = {"Measured gap": ("reversed", "error_gap"), "Bound": ("reversed", "error_bound")}


def shortcut(board: Board) -> Iterator[Table | Chart]:
    caption = board.profile.caption
    yield Chart(
        "gap",
        "dots",
        _points(board, FALL),
        f"Accuracy with the shortcut and against it, with {INTERVALS}. {caption}",
        "Accuracy (%)",
    )
    yield Chart(
        "bound",
        "dots",
        _points(board, BOUND),
        "The rise in mean absolute error from the training distribution to the reversed test, and "
        f"the bound of PURE's Theorem 1, with 95 % intervals over seeds. {caption}",
        "Points",
    )
    columns = {name: figure(key) for name, key in ({"eps": ("balanced", "eps")} | BOUND).items()}
    for protocol, results in board.main.items():
        yield Table(
            f"{protocol}-bound",
            f"{protocol}: the bound of PURE's Theorem 1. {SPREAD} {caption}",
            *grid(list(results.values()), columns),
            notes=[
                "The content is the side. eps is the largest Kolmogorov distance between the "
                "scores of one cell of the test pool and those of its label. It is a lower bound "
                "on the total variation of the representation, apart from sampling noise.",
                "The gap is in the mean of |score - label|, from the test pool weighted as in "
                "training to its reversed cells. The bound is 2 x eps x strength. Estimated so, it "
                "cannot fail; the table shows how tight it is.",
            ],
        )


def _points(board: Board, series: dict[str, tuple[str, str]]) -> pd.DataFrame:
    return pd.DataFrame(
        point(protocol, name, title(result), estimate(result, *key))
        for protocol, results in board.main.items()
        for result in contenders(results)
        for name, key in series.items()
    )
