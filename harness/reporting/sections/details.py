"""Table 2: what else there is to know about each row of Table 1."""

from collections.abc import Iterator
from statistics import mean

from harness.reporting.board import Board, in_table_order, is_reversal
from harness.reporting.estimates import ACCURACY, WORST_CELL
from harness.reporting.grid import SPREAD, Column, figure, grid, plain
from harness.reporting.metrics import CALIBRATION_BINS, WITHIN
from harness.reporting.results import Result
from harness.reporting.table import Field, Table

FIGURES = {
    "Aligned acc.": ("aligned", "accuracy"),
    "Balanced acc.": ("balanced", "accuracy"),
    "Reversed acc.": ACCURACY,
    "Worst-cell acc.": WORST_CELL,
    "AUROC within content": ("balanced", "within_content_auroc"),
    "Calibration error": ("balanced", "calibration_error"),
}
CONTENTS_ACROSS = 10


def details(board: Board) -> Iterator[Table]:
    for protocol, by_method in board.own.items():
        results = list(filter(is_reversal, in_table_order(by_method)))
        if not any(result.complete for result in results):
            continue
        columns = {heading: figure(key) for heading, key in FIGURES.items()}
        columns["Trained parameters"] = _recorded("trained_parameters")
        columns["Training time (s)"] = _recorded("training_seconds")
        records = [x for result in results for x in result.records.values() if "history" in x]
        machines = sorted({f"{x['device']}, threads: {x['threads']}" for x in records})
        yield Table(
            protocol,
            f"Table 2: {protocol}. {SPREAD} {board.profile.caption}",
            *grid(results, columns),
            notes=[
                "AUROC within content is the mean over the content values, in each of which "
                "content cannot help. The calibration error is the expected one of P(fake) on the "
                f"whole test pool, in {CALIBRATION_BINS} bins.",
                "Training time is the mean wall time of a seed with its validation, and without "
                "the frozen features that seeds share. Neither it nor the parameters include what "
                "a method fits before its first step. Other jobs may have shared the machine "
                f"({'; '.join(machines) or 'nothing was trained'}).",
            ],
        )
        yield from _by_content(board, protocol, results)


def _by_content(board: Board, protocol: str, results: list[Result]) -> Iterator[Table]:
    measured = next(result for result in results if result.complete).by_seed.columns.to_numpy()
    metrics = [metric for _, metric in measured if metric.startswith(WITHIN)]
    for start in range(0, len(metrics), CONTENTS_ACROSS):
        shown = metrics[start : start + CONTENTS_ACROSS]
        yield Table(
            f"{protocol}-contents",
            f"{protocol}: AUROC within each content value. Percent, mean over seeds. "
            f"{board.profile.caption}",
            *grid(results, {metric.removeprefix(WITHIN): _mean(metric) for metric in shown}),
            notes=[],
        )


def _mean(metric: str) -> Column:
    return lambda result: plain(result.by_seed["balanced", metric].mean())


def _recorded(name: str) -> Column:
    def column(result: Result) -> Field | str:
        if name not in result.provenance:
            return "-"
        value = float(mean(record[name] for record in result.records.values()))
        return Field(f"{value:,.{int(value < 10)}f}", {"mean": value})

    return column
