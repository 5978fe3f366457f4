"""A protocol's variations: accuracy against strength, and its spread over other splits."""

from collections.abc import Callable, Iterator

import pandas as pd

from harness.config import Reversal
from harness.reporting.board import Board, ByMethod, contenders
from harness.reporting.chart import Chart, point
from harness.reporting.estimates import ACCURACY, INTERVALS, estimate
from harness.reporting.grid import SPREAD, absence, figure, in_blocks, label, plain, seeds
from harness.reporting.results import Result
from harness.reporting.table import Field, Line, Table

STRENGTH_PANELS = {"Reversed": ACCURACY, "Aligned": ("aligned", "accuracy")}
Family = dict[str, ByMethod]
"""A protocol and some of its variations."""


def variations(board: Board) -> Iterator[Table | Chart]:
    for base in board.own:
        varied = [name for name in board.protocols if board.profile.protocols[name].varies == base]
        strengths = [name for name in varied if _differ_in_strength_alone(board, base, name)]
        if strengths:
            names = sorted([base, *strengths], key=lambda name: _design(board, name).strength)
            yield from _by_strength(board, base, _family(board, names, strengths))
        if others := [name for name in varied if name not in strengths]:
            yield from _by_split(board, base, _family(board, [base, *others], others))


def _design(board: Board, protocol: str) -> Reversal:
    design = next(iter(board.protocols[protocol].values())).row.split.design
    assert isinstance(design, Reversal)
    return design


def _differ_in_strength_alone(board: Board, first: str, second: str) -> bool:
    designs = [_design(board, name).model_dump(exclude={"strength"}) for name in (first, second)]
    return designs[0] == designs[1]


def _family(board: Board, protocols: list[str], varied: list[str]) -> Family:
    """With the methods that any of the variations has."""
    methods = {method for name in varied for method in board.protocols[name]}
    return {
        name: {method: x for method, x in board.protocols[name].items() if method in methods}
        for name in protocols
    }


def _by_strength(board: Board, base: str, family: Family) -> Iterator[Table | Chart]:
    strengths = {name: _design(board, name).strength for name in family}
    yield Table(
        f"{base}-strength",
        f"{base}: reversed accuracy by the shortcut's strength. {SPREAD} {board.profile.caption}",
        ["Method", *(f"{strength:g}" for strength in strengths.values()), "Seeds"],
        _lines(family, lambda results: []),
        notes=[f"Every method keeps the settings that it has on {base}."],
    )
    points = (
        point(panel, result.row.method.title, strengths[name], estimate(result, *key))
        for panel, key in STRENGTH_PANELS.items()
        for name, results in family.items()
        for result in contenders(results)
    )
    caption = (
        f"{base} at other strengths of the shortcut, with {INTERVALS}. {board.profile.caption}"
    )
    yield Chart(
        f"{base}-strength", "lines", pd.DataFrame(points), caption, "Strength", "Accuracy (%)"
    )


def _by_split(board: Board, base: str, family: Family) -> Iterator[Table | Chart]:
    yield Table(
        f"{base}-splits",
        f"{base}: reversed accuracy on other splits. {SPREAD} {board.profile.caption}",
        ["Method", *family, "Spread of splits", "Spread of seeds", "Seeds"],
        _lines(family, _spreads),
        notes=[
            "The spread of splits is the standard deviation of the means in a row. That of seeds "
            "is the standard deviation within a split, pooled over the splits.",
            *(
                f"{name}: split seed {x.split_seed}; its fake side is {', '.join(x.fake_side)}."
                for name in family
                for x in [_design(board, name)]
            ),
        ],
    )
    points = (
        point("Reversed", name, result.row.method.title, estimate(result, *ACCURACY))
        for name, results in family.items()
        for result in contenders(results)
    )
    caption = f"{base} and its other splits, with {INTERVALS}. {board.profile.caption}"
    yield Chart(f"{base}-splits", "dots", pd.DataFrame(points), caption, "Accuracy (%)")


def _lines(family: Family, further: Callable[[list[Result]], list[Field | str]]) -> list[Line]:
    def line(first: Result) -> Line:
        results = [each.get(first.row.method.name) for each in family.values()]
        own = [result for result in results if result]
        figures = [absence([x]) or figure(ACCURACY)(x or first) for x in results]
        return [label(*own), *figures, *further(own), seeds(*own)]

    merged = {name: x for results in family.values() for name, x in results.items()}
    return in_blocks(list(merged.values()), line)


def _spreads(results: list[Result]) -> list[Field | str]:
    by_split = [result.by_seed[ACCURACY] for result in results if result.complete]
    of_splits = pd.Series([x.mean() for x in by_split], dtype=float).std()
    of_seeds = pd.Series([x.var() for x in by_split], dtype=float).mean() ** 0.5
    return ["-" if pd.isna(spread) else plain(spread) for spread in (of_splits, of_seeds)]
