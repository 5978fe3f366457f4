"""Table 1: how each detector does when the shortcut is reversed."""

import math
from collections.abc import Iterator

from harness.backbones.weights import HUB, hub_address
from harness.config import Config
from harness.reporting.results import Result
from harness.reporting.table import Table

COLUMNS = {
    "Reversed acc.": ("reversed", "accuracy"),
    "Reversed F1": ("reversed", "f1"),
    "Worst-cell acc.": ("balanced", "worst_cell_accuracy"),
    "Validation acc.": ("val", "accuracy"),
}


def table1(config: Config, results: list[Result]) -> Table:
    """From the results of one protocol."""
    row = results[0].row
    design = row.split.design
    return Table(
        caption=(
            f"Table 1: {row.split.protocol}. Percent, mean ± standard deviation over seeds. "
            f"{config.profile(row.profile).caption}"
        ),
        header=["Method", *COLUMNS, "Seeds"],
        rows=[
            [
                _title(result),
                *(_figure(result, *column) for column in COLUMNS.values()),
                _seeds(result),
            ]
            for result in results
        ],
        notes=[
            "The protocol is flipbench's own. In training and validation, "
            f"{100 * design.strength:g} % of the images of "
            f"{', '.join(design.fake_side)} are fake, and as many of "
            f"{', '.join(design.real_side)} are real. Reversed is the opposite pairing; worst cell "
            "is the lowest accuracy of the four pairings of side and label. Images: "
            f"{design.train:,} training, {design.val:,} validation, {design.test:,} in the test "
            "pool. Validation accuracy selects the checkpoint, so it is slightly optimistic.",
            f"Data: {config.datasets[design.dataset].credit}",
            *(" ".join(_method_note(result)) for result in results if result.provenance),
        ],
    )


def _title(result: Result) -> str:
    flags = ["out of date"] * result.stale + ["collapsed"] * bool(result.collapsed_seeds)
    return result.row.method.title + (f" ({', '.join(flags)})" if flags else "")


def _figure(result: Result, test: str, metric: str) -> str:
    if not result.complete:
        return "missing"
    summary = result.summary(test, metric)
    spread = "" if math.isnan(summary["std"]) else f" ± {100 * summary['std']:.1f}"
    return f"{100 * summary['mean']:.1f}{spread}"


def _seeds(result: Result) -> str:
    return str(len(result.by_seed)) + ("" if result.complete else f" of {len(result.row.seeds)}")


def _method_note(result: Result) -> Iterator[str]:
    method, record = result.row.method, result.provenance
    yield f"{method.title} ({method.fidelity})."
    if result.stale:
        yield "Its settings, code or protocol have changed since it ran."
    if result.collapsed_seeds:
        yield f"{result.collapsed_seeds} of its seeds gave every test image the same label."
    if record["contents"]:
        yield "Uses content labels in training."
    if record["stored_views"]:
        yield f"Trains on {record['stored_views']} stored augmentation views of each image."
    yield from method.notes
    departures = [
        f"{name} {_shown(record['settings'][name])} ({_paper_value(record, name)})"
        for name in record["paper_settings"]
        if name != "views"
    ]
    if departures:
        yield f"Departures, with the full recipe in brackets: {'; '.join(departures)}."


def _paper_value(record: dict, name: str) -> str:
    value = record["paper_settings"][name]
    if value is None and name == "steps":
        return f"{record['paper_settings'].get('epochs', record['settings']['epochs'])} epochs"
    return "all" if value is None else _shown(value)


def _shown(value: object) -> str:
    if isinstance(value, str) and value.startswith(HUB):
        return hub_address(value)[0].rpartition("/")[2]
    return f"{value:g}" if isinstance(value, float) else str(value)
