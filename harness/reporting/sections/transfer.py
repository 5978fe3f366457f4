"""The tables of a transfer protocol: AUROC on each test set, by video and by frame."""

from collections.abc import Iterator

from harness.config import Config, Transfer
from harness.protocols.manifest import TRAINING, Split
from harness.reporting.grid import Columns, figure, grid
from harness.reporting.notes import audit_notes, method_notes
from harness.reporting.results import Result
from harness.reporting.table import Table

LEVELS = {"video_auroc": "video-level", "frame_auroc": "frame-level", "auroc": "image-level"}


def transfer_tables(config: Config, results: list[Result], design: Transfer) -> Iterator[Table]:
    row = results[0].row
    split, own_notes = row.split, list(method_notes(results))
    counts = split.rows["split"].value_counts()
    for title, names in design.tests.items():
        if not (present := [name for name in names if name in split.parts]):
            continue
        absent = [name for name in names if name not in present]
        caveats = list(audit_notes(split, [TRAINING, *present]))
        caveats += [f"No data, and so no mean: {', '.join(absent)}."] * bool(absent)
        notes = [
            f"Images: {counts['train']:,} training, {counts['val']:,} validation, "
            + ", ".join(f"{len(split.parts[name]):,} of {name}" for name in present)
            + ". Checkpoints are selected on the training dataset's validation images."
            + " A video's score is the mean of its frames'." * _has_videos(split, present),
            *(
                f"Data: {credit}"
                for credit in dict.fromkeys(
                    config.datasets[name].credit for name in (design.dataset, *present)
                )
            ),
        ]
        levels = ["video_auroc", "frame_auroc"] if _has_videos(split, present) else ["auroc"]
        for degradation in ("", *(f"+{x}" for x in row.degradations)):
            for metric in levels:
                yield Table(
                    f"{split.protocol}: {title}{degradation}, {metric}",
                    f"{split.protocol}: {title}{degradation.replace('+', ', after ')}. "
                    f"Trained on {design.dataset}; {LEVELS[metric]} AUROC in percent, mean ± "
                    f"standard deviation over seeds. {config.profile(row.profile).caption}",
                    *grid(results, _columns(split, present, degradation, metric, not absent)),
                    notes=notes + own_notes,
                    caveats=caveats,
                    protocols=[split.protocol],
                )
                own_notes = []  # Under the protocol's first table only.


def _has_videos(split: Split, names: list[str]) -> bool:
    return any((split.parts[name]["video"] != "").any() for name in names)


def _columns(split: Split, names: list[str], suffix: str, metric: str, with_mean: bool) -> Columns:
    # In a set of still images, each is its own video.
    keys = {
        name: (name + suffix, metric if _has_videos(split, [name]) else "auroc") for name in names
    }
    columns: Columns = {}
    for name, key in keys.items():
        columns[name] = figure(key)
        if len(labels := set(split.parts[name]["label"])) == 1:
            heading, rate = (
                ("detected", "accuracy") if 1 in labels else ("false alarms", "false_alarm_rate")
            )
            columns[f"{name}, {heading}"] = figure((key[0], rate))
    if with_mean and len(names) > 1:
        columns["Mean"] = figure(*keys.values())
    return columns
