"""Table 1: each detector under the reversed shortcut, on each protocol and on average."""

from collections.abc import Iterator
from dataclasses import replace

from harness.reporting.board import Board, in_table_order
from harness.reporting.bootstrap import DRAWS, LEVEL, Estimate, holm
from harness.reporting.estimates import ACCURACY, F1, INTERVALS, WORST_CELL, estimate
from harness.reporting.grid import (
    absence,
    content_labels,
    in_blocks,
    label,
    plain,
    seeds,
    with_interval,
)
from harness.reporting.notes import audit_notes
from harness.reporting.results import Result
from harness.reporting.table import Field, Line, Table

MEASURES = {"acc.": ACCURACY, "F1": F1, "worst cell": WORST_CELL}


def headline(board: Board) -> Iterator[Table]:
    if not board.main:
        return
    by_method = board.by_method(in_table_order)
    groups = {protocol: [protocol] for protocol in board.main}
    if len(groups) > 1:
        groups["Mean"] = list(board.main)
    columns = {
        f"{group} {heading}": _column(board, protocols, key, by_method)
        for group, protocols in groups.items()
        for heading, key in MEASURES.items()
    }

    def line(result: Result) -> Line:
        own = by_method[name := result.row.method.name]
        figures = (column[name] for column in columns.values())
        return [label(*own), *figures, content_labels(*own), seeds(*own)]

    splits = [next(iter(results.values())).row.split for results in board.main.values()]
    yield Table(
        "table1",
        f"Table 1. Reversed accuracy and F1, and the worst cell's accuracy, in percent, with "
        f"{INTERVALS}. {board.profile.caption}",
        ["Method", *columns, "Content labels", "Seeds"],
        in_blocks([own[0] for own in by_method.values()], line),
        notes=[
            "Bold (in a terminal, starred) marks the best accuracy of a column, and each "
            f"that a paired bootstrap of {DRAWS:,} draws cannot tell from it at the "
            f"{100 * LEVEL:g} % level, with Holm's correction. Controls do not compete.",
            "The protocols, and each row's departures from its paper, are described under that "
            "protocol's own table.",
        ],
        caveats=[
            f"{split.protocol}. {note}"
            for split in splits
            for note in audit_notes(split, list(split.parts))
        ],
        protocols=list(board.main),
    )


def _column(
    board: Board, protocols: list[str], key: tuple[str, str], methods: dict[str, list[Result]]
) -> dict[str, Field | str]:
    """By method: the mean over the protocols."""
    column: dict[str, Field | str] = {}
    estimates = {}
    for name in methods:
        if reason := absence([board.main[protocol].get(name) for protocol in protocols]):
            column[name] = reason if key == ACCURACY else "-"
        else:
            estimates[name] = Estimate.mean(
                [estimate(board.main[x][name], *key) for x in protocols]
            )
    rivals = {
        name: x for name, x in estimates.items() if methods[name][0].row.method.role != "control"
    }
    p_values = _against_the_best(rivals) if key == ACCURACY else {}
    for name, found in estimates.items():
        shown = with_interval(found) if key == ACCURACY else plain(found.value)
        if name in p_values:
            numbers = {**shown.numbers, "p_holm": p_values[name]}
            shown = replace(shown, numbers=numbers, bold=p_values[name] >= LEVEL)
        column[name] = shown
    return column


def _against_the_best(estimates: dict[str, Estimate]) -> dict[str, float]:
    """Corrected p-values. The best row's is 1."""
    if len(estimates) < 2:
        return {}
    best, *others = sorted(estimates, key=lambda name: -estimates[name].value)
    p_values = holm([estimates[best] - estimates[name] for name in others])
    return {best: 1.0} | dict(zip(others, p_values, strict=True))
