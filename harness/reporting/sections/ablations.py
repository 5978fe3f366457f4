"""Each study of a method's variants, as a table and a figure."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from harness.reporting.board import Board, is_reversal
from harness.reporting.bootstrap import LEVEL, Estimate, holm
from harness.reporting.chart import Chart, point
from harness.reporting.estimates import ACCURACY, F1, INTERVALS, VALIDATION, WORST_CELL, estimate
from harness.reporting.grid import Columns, figure, line, title, with_interval
from harness.reporting.notes import method_notes, shown
from harness.reporting.results import Result
from harness.reporting.table import Field, Table

FURTHER = {
    "Reversed F1": F1,
    "Reversed AUROC": ("reversed", "auroc"),
    "Worst-cell acc.": WORST_CELL,
    "Validation acc.": VALIDATION,
}
Study = list[Result]
"""On one protocol: the full method, then its variants."""


def ablations(board: Board) -> Iterator[Table | Chart]:
    for name, studies in _studies(board).items():
        yield from (_table(board, name, study) for study in studies)
        if any(variant.complete for study in studies for variant in study[1:]):
            yield _chart(board, name, studies)


def _studies(board: Board) -> dict[str, list[Study]]:
    studies: dict[str, dict[str, Study]] = {}
    for protocol, results in board.own.items():
        for result in results.values():
            method = result.row.method
            if (full := results.get(method.variant_of or "")) and full.complete:
                by_protocol = studies.setdefault(f"{method.variant_of}-{method.study}", {})
                by_protocol.setdefault(protocol, [full]).append(result)
    return {name: list(by_protocol.values()) for name, by_protocol in studies.items()}


def _measures(result: Result) -> dict[str, Estimate]:
    """The first decides."""
    if is_reversal(result):
        return {"Reversed acc.": estimate(result, *ACCURACY), "Reversed F1": estimate(result, *F1)}
    measured = result.by_seed.dropna(axis="columns")
    keys = [
        next((key for key in ((test, "video_auroc"), (test, "auroc")) if key in measured), None)
        for test in result.row.split.parts
    ]
    found = [estimate(result, *key) for key in keys if key] or [estimate(result, "val", "auroc")]
    return {"Mean AUROC" if any(keys) else "Validation AUROC": Estimate.mean(found)}


def _table(board: Board, name: str, study: Study) -> Table:
    full, protocol = study[0], study[0].row.split.protocol
    heading, baseline = next(iter(_measures(full).items()))
    changes = {x: _measures(x)[heading] - baseline for x in study[1:] if x.complete}
    p_values = dict(zip(changes, holm(list(changes.values())), strict=True))

    def change(result: Result) -> Field | str:
        if result is full:
            return "-"
        field, p_value = with_interval(changes[result], signed=True), p_values[result]
        return replace(field, numbers={**field.numbers, "p_holm": p_value}, bold=p_value < LEVEL)

    columns: Columns = {heading: lambda x: with_interval(_measures(x)[heading]), "Change": change}
    if is_reversal(full):
        columns |= {further: figure(key) for further, key in FURTHER.items()}
    return Table(
        f"{protocol}-{name}",
        f"{protocol}: {full.row.method.title}, {study[1].row.method.study}. Percent, with "
        f"{INTERVALS}, or ± the standard deviation over seeds. {board.profile.caption}",
        ["Method", *columns, "Content labels", "Seeds"],
        [line(result, columns) for result in study],
        notes=[
            f"A change is bold if the paired bootstrap finds it at the {100 * LEVEL:g} % level, "
            "with Holm's correction within this table. Variants are not tuned apart.",
            *method_notes([full]),
            *(f"{x.row.method.title}: {_described(_changed(x, full))}." for x in changes),
        ],
    )


def _chart(board: Board, name: str, studies: list[Study]) -> Chart:
    """Against a setting, if one number is all that the variants change."""
    finished = [[result for result in study if result.complete] for study in studies]
    changes = [_changed(result, study[0]) for study in finished for result in study[1:]]
    settings = {setting for change in changes for setting in change}
    swept = next(iter(settings)) if len(settings) == 1 and len(changes) > 1 else ""
    if any(type(_settings(x).get(swept)) not in (int, float) for study in finished for x in study):
        swept = ""
    method = studies[0][0].row.method.title
    points = (
        point(
            f"{x.row.split.protocol}: {heading}", method, _settings(x).get(swept, title(x)), found
        )
        for study in finished
        for x in study
        for heading, found in _measures(x).items()
    )
    caption = f"{method}, {studies[0][1].row.method.study}, with {INTERVALS}. "
    caption += board.profile.caption
    if swept:
        return Chart(name, "lines", pd.DataFrame(points), caption, swept.capitalize(), "Percent")
    return Chart(name, "dots", pd.DataFrame(points), caption, "Percent")


def _settings(result: Result) -> dict:
    return result.provenance["settings"]


def _changed(variant: Result, full: Result) -> dict[str, object]:
    return {name: x for name, x in _settings(variant).items() if x != _settings(full).get(name)}


def _described(changes: dict[str, object]) -> str:
    return "; ".join(f"{name} {shown(x)}" for name, x in changes.items()) or "the same settings"
