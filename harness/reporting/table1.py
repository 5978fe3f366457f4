"""Table 1: how each detector does when the shortcut is reversed."""

from collections.abc import Iterator

from harness.config import Config, Reversal
from harness.reporting.grid import figure, grid
from harness.reporting.notes import audit_notes, method_notes
from harness.reporting.results import Result
from harness.reporting.table import Table

COLUMNS = {
    "Reversed acc.": ("reversed", "accuracy"),
    "Reversed F1": ("reversed", "f1"),
    "Worst-cell acc.": ("balanced", "worst_cell_accuracy"),
    "Validation acc.": ("val", "accuracy"),
}


def reversal_tables(config: Config, results: list[Result], design: Reversal) -> Iterator[Table]:
    """From the results of one protocol."""
    row = results[0].row
    train = row.split.rows[row.split.rows["split"] == "train"]
    share = train["label"][train["content"].isin(design.fake_side)].mean()  # After rounding.
    legend = f"Percent, mean ± standard deviation over seeds. {config.profile(row.profile).caption}"
    yield Table(
        f"Table 1: {row.split.protocol}. {legend}",
        *grid(results, {heading: figure(column) for heading, column in COLUMNS.items()}),
        notes=[
            "The protocol is flipbench's own. In training, "
            f"{100 * share:.3g} % of the images of "
            f"{', '.join(design.fake_side)} are fake, and as many of "
            f"{', '.join(design.real_side)} are real, and validation is drawn alike. "
            "Reversed is the opposite pairing; worst cell "
            "is the lowest accuracy of the four pairings of side and label. Images: "
            f"{design.train:,} training, {design.val:,} validation, {design.test:,} in the test "
            "pool. Validation accuracy selects the checkpoint, so it is slightly optimistic. "
            "The column on content labels says whether training used them.",
            f"Data: {config.datasets[design.dataset].credit}",
            *method_notes(results),
        ],
        caveats=list(audit_notes(row.split, list(row.split.parts))),
    )
    if row.degradations:
        columns = {str(x): figure((f"reversed+{x}", "accuracy")) for x in row.degradations}
        yield Table(
            f"{row.split.protocol}: reversed accuracy on degraded test images. {legend}",
            *grid(results, {"none": figure(("reversed", "accuracy"))} | columns),
            notes=["The numbers are JPEG's quality, the blur's sigma in pixels, and the scale."],
        )
