"""Writing a profile's tables from its stored predictions."""

import math
from itertools import groupby
from pathlib import Path

from harness.config import Config, Reversal
from harness.errors import FlipbenchError
from harness.files import write_record, write_text
from harness.reporting.grid import in_table_order
from harness.reporting.results import Result, leaderboard, load_results
from harness.reporting.table import Table
from harness.reporting.table1 import COLUMNS, reversal_tables
from harness.reporting.transfer_tables import transfer_tables


def report(config: Config, profile: str) -> tuple[str, list[Path]]:
    """Returns Table 1 as plain text, and the files written."""
    results = load_results(config, profile)
    if not any(result.provenance or result.row.not_applicable for result in results):
        raise FlipbenchError(
            f"profile '{profile}' has no predictions for its splits; "
            f"make them with `flipbench run --profile {profile}`"
        )
    tables: list[Table] = []
    headlines: dict[str, dict] = {}
    for protocol, group in groupby(results, lambda result: result.row.split.protocol):
        if not (shown := in_table_order(list(group))):
            continue
        design = shown[0].row.split.design
        if isinstance(design, Reversal):
            tables += reversal_tables(config, shown, design)
        else:
            tables += transfer_tables(config, shown, design)
        headlines[protocol] = {x.row.method.name: _headline(x) for x in shown if x.complete}
    folder = Path("reports", profile)
    texts = {
        folder / "table1.md": "\n".join(table.markdown() for table in tables),
        folder / "table1.tex": "\n".join(table.latex() for table in tables),
        folder / "leaderboard.csv": leaderboard(results).to_csv(
            index=False, float_format="%.6f", lineterminator="\n"
        ),
    }
    for path, text in texts.items():
        write_text(path, text)

    write_record(folder / "metrics.json", {"table1": headlines})
    return "\n".join(table.text() for table in tables), [*texts, folder / "metrics.json"]


def _headline(result: Result) -> dict[str, float]:
    columns = list(COLUMNS.values())
    if not isinstance(result.row.split.design, Reversal):
        columns = [key for key in result.by_seed.columns.to_numpy() if key[1].endswith("auroc")]
    means = {f"{test}_{metric}": result.summary(test, metric)["mean"] for test, metric in columns}
    return {name: round(mean, 6) for name, mean in means.items() if not math.isnan(mean)}
