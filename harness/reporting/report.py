"""Writing a profile's tables from its stored predictions."""

import json
import math
from itertools import groupby
from pathlib import Path

from harness.config import Config, Reversal
from harness.errors import FlipbenchError
from harness.files import FORMAT, write_text
from harness.reporting.grid import in_table_order
from harness.reporting.results import Result, leaderboard, load_results
from harness.reporting.table import Table
from harness.reporting.table1 import COLUMNS, reversal_tables
from harness.reporting.transfer_tables import transfer_tables

README = Path("README.md")


def report(config: Config, profile: str) -> tuple[str, list[Path]]:
    """Returns Table 1 as plain text, and the files written."""
    text, files = rendered(config, profile, load_results(config, profile))
    for path, contents in files.items():
        write_text(path, contents)
    return text, list(files)


def rendered(config: Config, profile: str, results: list[Result]) -> tuple[str, dict[Path, str]]:
    """Table 1 as plain text, and what each file should hold."""
    if not any(result.provenance or result.not_applicable for result in results):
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
        folder / "metrics.json": json.dumps({"format": FORMAT, "table1": headlines}, indent=1)
        + "\n",
    }
    return "\n".join(table.text() for table in tables), texts | _readme(profile, tables)


def _readme(profile: str, tables: list[Table]) -> dict[Path, str]:
    """With the profile's first table between its marks, if it has them."""
    start, end = (f"<!-- {word} of Table 1: {profile} -->" for word in ("start", "end"))
    before, _, rest = (README.read_bytes() if README.is_file() else b"").partition(start.encode())
    _, marked, after = rest.partition(end.encode())
    if not (marked and tables):
        return {}
    block = f"{start}\n{tables[0].markdown_grid()}\n{end}"
    try:
        return {README: before.decode() + block + after.decode()}
    except UnicodeDecodeError as error:
        raise FlipbenchError(f"{README} is not UTF-8; save it so, to hold the table") from error


def _headline(result: Result) -> dict[str, float]:
    columns = list(COLUMNS.values())
    if not isinstance(result.row.split.design, Reversal):
        columns = [key for key in result.by_seed.columns.to_numpy() if key[1].endswith("auroc")]
    means = {f"{test}_{metric}": result.summary(test, metric)["mean"] for test, metric in columns}
    return {name: round(mean, 6) for name, mean in means.items() if not math.isnan(mean)}
