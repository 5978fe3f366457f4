"""The rows of any table of results: methods in blocks by role, with their marks."""

import math
from collections.abc import Callable

import pandas as pd

from harness.reporting.notes import OUT_OF_DATE, shown
from harness.reporting.results import Result

BLOCKS = {
    "detector": "Detectors",
    "rival": "Simple rivals",
    "external": "Not trained on this split",
    "control": "Controls",
}
Columns = dict[str, Callable[[Result], str]]


def in_table_order(results: list[Result]) -> list[Result]:
    return [result for role in BLOCKS for result in results if result.row.method.role == role]


def grid(results: list[Result], columns: Columns) -> tuple[list[str], list[list[str]]]:
    """The header and the rows. `columns` is asked only about complete results."""
    rows, roles = [], {result.row.method.role for result in results}
    for role, heading in BLOCKS.items():
        if members := [result for result in results if result.row.method.role == role]:
            rows += [[heading]] * (roles != {"detector"})
            rows += [_cells(result, columns) for result in members]
    return ["Method", *columns, "Content labels", "Seeds"], rows


def _percent(by_seed: pd.Series) -> str:
    if by_seed.isna().any():
        return "undefined"
    spread = by_seed.std(ddof=1)
    return f"{100 * by_seed.mean():.1f}" + ("" if math.isnan(spread) else f" ± {100 * spread:.1f}")


def figure(*keys: tuple[str, str]) -> Callable[[Result], str]:
    """The cell for a (test, metric), or for the mean of several, taken seed by seed."""

    def cell(result: Result) -> str:
        if not all(key in result.by_seed for key in keys):
            return "missing"
        return _percent(result.by_seed[list(keys)].mean(axis="columns", skipna=False))

    return cell


def _cells(result: Result, columns: Columns) -> list[str]:
    if result.not_applicable:
        return [_title(result), "not applicable", *["-"] * (len(columns) + 1)]
    figures = [cell(result) if result.complete else "missing" for cell in columns.values()]
    return [_title(result), *figures, _content_labels(result.provenance), _seeds(result)]


def _content_labels(record: dict) -> str:
    if "needs" not in record:
        return "-"
    return "yes" if {"content", "group"} & set(record["needs"]) else "no"


def _title(result: Result) -> str:
    flags = [OUT_OF_DATE] * result.stale + ["collapsed"] * bool(result.collapsed_seeds)
    method, settings = result.row.method, result.provenance.get("settings", {})
    named = [shown(settings[name]) for name in method.title_shows if name in settings]
    return method.title + "".join(f" ({', '.join(words)})" for words in (named, flags) if words)


def _seeds(result: Result) -> str:
    return str(len(result.by_seed)) + ("" if result.complete else f" of {len(result.row.seeds)}")
