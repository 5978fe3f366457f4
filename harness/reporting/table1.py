"""Table 1: how each detector does when the shortcut is reversed."""

import math
from collections.abc import Iterator

from harness.backbones.weights import FILE, HUB, LOCAL, hub_address
from harness.config import Config
from harness.reporting.results import Result
from harness.reporting.table import Table

COLUMNS = {
    "Reversed acc.": ("reversed", "accuracy"),
    "Reversed F1": ("reversed", "f1"),
    "Worst-cell acc.": ("balanced", "worst_cell_accuracy"),
    "Validation acc.": ("val", "accuracy"),
}
BLOCKS = {
    "detector": "Detectors",
    "rival": "Simple rivals",
    "external": "Not trained on this split",
    "control": "Controls",
}


def table1(config: Config, results: list[Result]) -> Table:
    """From the results of one protocol."""
    row = results[0].row
    design = row.split.design
    blocks = {
        heading: members
        for role, heading in BLOCKS.items()
        if (members := [result for result in results if result.row.method.role == role])
    }
    rows = []
    for heading, members in blocks.items():
        rows += [[heading]] * (list(blocks) != [BLOCKS["detector"]]) + list(map(_cells, members))
    return Table(
        caption=(
            f"Table 1: {row.split.protocol}. Percent, mean ± standard deviation over seeds. "
            f"{config.profile(row.profile).caption}"
        ),
        header=["Method", *COLUMNS, "Content labels", "Seeds"],
        rows=rows,
        notes=[
            "The protocol is flipbench's own. In training and validation, "
            f"{100 * design.strength:g} % of the images of "
            f"{', '.join(design.fake_side)} are fake, and as many of "
            f"{', '.join(design.real_side)} are real. Reversed is the opposite pairing; worst cell "
            "is the lowest accuracy of the four pairings of side and label. Images: "
            f"{design.train:,} training, {design.val:,} validation, {design.test:,} in the test "
            "pool. Validation accuracy selects the checkpoint, so it is slightly optimistic. "
            "The column on content labels says whether training used them.",
            f"Data: {config.datasets[design.dataset].credit}",
            *(
                " ".join(_method_note(result))
                for members in blocks.values()
                for result in members
                if result.provenance or result.row.not_applicable
            ),
        ],
    )


def _cells(result: Result) -> list[str]:
    if result.row.not_applicable:
        return [result.row.method.title, "not applicable", *["-"] * (len(COLUMNS) + 1)]
    figures = [_figure(result, *column) for column in COLUMNS.values()]
    return [_title(result), *figures, _content_labels(result.provenance), _seeds(result)]


def _content_labels(record: dict) -> str:
    if "needs" not in record:
        return "-"
    return "yes" if {"content", "group"} & set(record["needs"]) else "no"


def _title(result: Result) -> str:
    flags = ["out of date"] * result.stale + ["collapsed"] * bool(result.collapsed_seeds)
    method, settings = result.row.method, result.provenance.get("settings", {})
    named = [_shown(settings[name]) for name in method.title_shows if name in settings]
    return method.title + "".join(f" ({', '.join(words)})" for words in (named, flags) if words)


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
    if reason := result.row.not_applicable:
        yield f"Not applicable, because {reason}."
        return
    if result.stale:
        yield "Its settings, code or protocol have changed since it ran."
    if result.collapsed_seeds:
        yield f"{result.collapsed_seeds} of its seeds gave every test image the same label."
    if "group" in record.get("needs", ()):
        yield "Its checkpoint is the best on the worst validation cell."
    if (record.get("stored_views") or 0) > 1:
        yield f"Trains on {record['stored_views']} stored augmentation views of each image."
    yield from method.notes
    departures = [
        f"{name} {_shown(record['settings'][name])} ({_paper_value(record, name)})"
        for name in record.get("paper_settings", ())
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
    if isinstance(value, str) and value.startswith((FILE, LOCAL)):
        return value[: value.index(":") + 13]  # Enough of the contents' hash to tell files apart.
    return f"{value:g}" if isinstance(value, float) else str(value)
