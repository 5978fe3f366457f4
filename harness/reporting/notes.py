"""What is printed under a table: how the images were treated, and each row's departures."""

from collections.abc import Iterator

from harness.backbones.weights import FILE, HUB, LOCAL, hub_address
from harness.protocols.manifest import TEST_POOL, TRAINING, Split
from harness.reporting.results import Result

PART_NAMES = {TRAINING: "Training and validation", TEST_POOL: "Test pool"}
OUT_OF_DATE = "out of date"
OUT_OF_DATE_NOTE = "Its settings, code or protocol have changed since it ran."


def audit_notes(split: Split, parts: list[str]) -> Iterator[str]:
    for part in parts:
        found = split.screenings[part]
        name = PART_NAMES.get(part, f"Test set {part}")
        sentences = []
        if found.leaks:
            sentences += [
                f"Format or size gives the label away (metadata_auc {found.metadata_auc})."
            ]
        if found.equalisation:
            sentences += [f"Equalised: every image is {found.equalisation}, blind to its label."]
        elif found.leaks:
            sentences += ["Not equalised, so a detector can win by that alone."]
        if found.lookalikes:
            sentences += [
                f"{found.lookalikes:,} of its {len(split.parts[part]):,} images have a near "
                "duplicate among the training and validation images."
            ]
        if sentences:
            yield f"{name}: {' '.join(sentences)}"


def method_notes(results: list[Result]) -> Iterator[str]:
    for result in results:
        if result.provenance or result.not_applicable:
            yield " ".join(_method_note(result))


def _method_note(result: Result) -> Iterator[str]:
    method, record = result.row.method, result.provenance
    yield f"{method.title} ({method.fidelity})."
    if reason := result.not_applicable:
        yield f"Not applicable, because {reason}."
        return
    if result.stale:
        yield OUT_OF_DATE_NOTE
    if result.collapsed_seeds:
        yield f"{result.collapsed_seeds} of its seeds gave every test image the same label."
    if "group" in record.get("needs", ()):
        yield "Its checkpoint is the best on the worst validation cell."
    if (record.get("stored_views") or 0) > 1:
        yield f"Trains on {record['stored_views']} stored augmentation views of each image."
    yield from method.notes
    departures = [
        f"{name} {shown(record['settings'][name])} ({_paper_value(record, name)})"
        for name in record.get("paper_settings", ())
        if name != "views"
    ]
    if departures:
        yield f"Departures, with the full recipe in brackets: {'; '.join(departures)}."


def _paper_value(record: dict, name: str) -> str:
    value = record["paper_settings"][name]
    if value is None and name == "steps":
        return f"{record['paper_settings'].get('epochs', record['settings']['epochs'])} epochs"
    return "all" if value is None else shown(value)


def shown(value: object) -> str:
    if isinstance(value, str) and value.startswith(HUB):
        return hub_address(value)[0].rpartition("/")[2]
    if isinstance(value, str) and value.startswith((FILE, LOCAL)):
        return value[: value.index(":") + 13]  # Enough of the contents' hash to tell files apart.
    return f"{value:g}" if isinstance(value, float) else str(value)
