"""Each protocol's own tables, with all that a reader must know about its rows."""

from collections.abc import Iterator

from harness.config import Config, Reversal
from harness.reporting.board import Board, in_table_order, is_reversal
from harness.reporting.estimates import ACCURACY, F1, VALIDATION, WORST_CELL
from harness.reporting.grid import SPREAD, figure, grid
from harness.reporting.notes import audit_notes, method_notes
from harness.reporting.results import Result
from harness.reporting.sections.transfer import transfer_tables
from harness.reporting.table import Table

COLUMNS = {
    "Reversed acc.": ACCURACY,
    "Reversed F1": F1,
    "Worst-cell acc.": WORST_CELL,
    "Validation acc.": VALIDATION,
}


def protocols(board: Board) -> Iterator[Table]:
    for results in filter(None, map(in_table_order, board.own.values())):
        design = results[0].row.split.design
        if isinstance(design, Reversal):
            yield from _reversal_tables(board.config, results, design)
        else:
            yield from transfer_tables(board.config, results, design)


def headline_keys(result: Result) -> list[tuple[str, str]]:
    if is_reversal(result):
        return list(COLUMNS.values())
    return [key for key in result.by_seed.columns.to_numpy() if key[1].endswith("auroc")]


def _reversal_tables(config: Config, results: list[Result], design: Reversal) -> Iterator[Table]:
    row = results[0].row
    train = row.split.rows[row.split.rows["split"] == "train"]
    share = train["label"][train["content"].isin(design.fake_side)].mean()  # After rounding.
    legend = f"{SPREAD} {config.profile(row.profile).caption}"
    yield Table(
        row.split.protocol,
        f"{row.split.protocol}. {legend}",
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
        protocols=[row.split.protocol],
    )
    if row.degradations:
        columns = {str(x): figure((f"reversed+{x}", "accuracy")) for x in row.degradations}
        yield Table(
            f"{row.split.protocol}-degraded",
            f"{row.split.protocol}: reversed accuracy on degraded test images. {legend}",
            *grid(results, {"none": figure(ACCURACY)} | columns),
            notes=["The numbers are JPEG's quality, the blur's sigma in pixels, and the scale."],
            protocols=[row.split.protocol],
        )
