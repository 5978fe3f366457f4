"""The rows of any table of results: methods in blocks by role, with their marks."""

import math
from collections.abc import Callable, Sequence

import pandas as pd

from harness.reporting.bootstrap import Estimate
from harness.reporting.notes import OUT_OF_DATE, shown
from harness.reporting.results import Result
from harness.reporting.table import Field, Line

BLOCKS = {
    "detector": "Detectors",
    "rival": "Simple rivals",
    "external": "Not trained on this split",
    "control": "Controls",
    "ablation": "Variants",
}
SPREAD = "Percent, mean ± standard deviation over seeds."
Column = Callable[[Result], Field | str]
Columns = dict[str, Column]


def grid(results: list[Result], columns: Columns) -> tuple[list[str], list[Line]]:
    """The header and the rows. `columns` is asked only about complete results."""
    header = ["Method", *columns, "Content labels", "Seeds"]
    return header, in_blocks(results, lambda result: line(result, columns))


def in_blocks(results: list[Result], line_of: Callable[[Result], Line]) -> list[Line]:
    rows: list[Line] = []
    roles = {result.row.method.role for result in results}
    for role, heading in BLOCKS.items():
        if members := [result for result in results if result.row.method.role == role]:
            rows += [[heading]] * (roles != {"detector"})
            rows += map(line_of, members)
    return rows


def line(result: Result, columns: Columns) -> Line:
    if result.not_applicable:
        return [label(result), "not applicable", *["-"] * (len(columns) + 1)]
    figures = [column(result) if result.complete else "missing" for column in columns.values()]
    return [label(result), *figures, content_labels(result), seeds(result)]


def figure(*keys: tuple[str, str]) -> Column:
    """The column of a (test, metric), or of the mean of several, taken seed by seed."""

    def column(result: Result) -> Field | str:
        if not all(key in result.by_seed for key in keys):
            return "missing"
        return with_spread(result.by_seed[list(keys)].mean(axis="columns", skipna=False))

    return column


def with_spread(values: pd.Series) -> Field | str:
    if values.isna().any():
        return "undefined"
    mean, std = values.mean(), values.std(ddof=1)
    spread = "" if math.isnan(std) else f" ± {100 * std:.1f}"
    return Field(f"{100 * mean:.1f}{spread}", {"mean": mean, "std": std})


def plain(value: float) -> Field:
    return Field(f"{100 * value:.1f}", {"mean": value})


def with_interval(estimate: Estimate, signed: bool = False) -> Field:
    low, high = estimate.interval(lowest=-1 if signed else 0)
    texts = [f"{100 * x:{'+z' * signed}.1f}" for x in (estimate.value, low, high)]
    numbers = {"mean": estimate.value, "ci_low": low, "ci_high": high}
    return Field("{} ({}, {})".format(*texts), numbers)


def label(*results: Result) -> Field:
    """Of one method, with the marks that any of its results has."""
    return Field(title(*results), key=results[0].row.method.name)


def title(*results: Result) -> str:
    flags = [OUT_OF_DATE] * any(result.stale for result in results)
    flags += ["collapsed"] * any(result.collapsed_seeds for result in results)
    method, settings = results[0].row.method, results[0].provenance.get("settings", {})
    named = [shown(settings[name]) for name in method.title_shows if name in settings]
    return method.title + "".join(f" ({', '.join(words)})" for words in (named, flags) if words)


def content_labels(*results: Result) -> str:
    needs = [x.provenance["needs"] for x in results if "needs" in x.provenance]
    return ("yes" if {"content", "group"} & set(needs[0]) else "no") if needs else "-"


def seeds(*results: Result) -> str:
    counts = (
        str(len(x.by_seed)) + ("" if x.complete else f" of {len(x.row.seeds)}")
        for x in results
        if not x.not_applicable
    )
    return ", ".join(dict.fromkeys(counts)) or "-"


def absence(results: Sequence[Result | None]) -> str | None:
    """What a field says in place of a figure over these results, unless they can give one."""
    if any(result and result.not_applicable for result in results):
        return "not applicable"
    if None in results:
        return "not run"
    return None if all(result and result.complete for result in results) else "missing"
