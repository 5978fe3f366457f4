"""Writing a profile's tables from its stored predictions."""

from itertools import groupby
from pathlib import Path

from harness.config import Config
from harness.errors import FlipbenchError
from harness.files import write_record, write_text
from harness.reporting.results import leaderboard, load_results
from harness.reporting.table1 import BLOCKS, COLUMNS, table1


def report(config: Config, profile: str) -> tuple[str, list[Path]]:
    """Returns Table 1 as plain text, and the files written."""
    results = load_results(config, profile)
    if not any(result.provenance or result.row.not_applicable for result in results):
        raise FlipbenchError(
            f"profile '{profile}' has no predictions for its splits; "
            f"make them with `flipbench run --profile {profile}`"
        )
    shown = [result for result in results if result.row.method.role in BLOCKS]
    tables = [
        table1(config, list(group))
        for _, group in groupby(shown, lambda result: result.row.split.protocol)
    ]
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

    headlines: dict[str, dict] = {}
    for result in shown:
        if result.complete:
            headlines.setdefault(result.row.split.protocol, {})[result.row.method.name] = {
                f"{test}_{metric}": round(result.summary(test, metric)["mean"], 6)
                for test, metric in COLUMNS.values()
            }
    write_record(folder / "metrics.json", {"table1": headlines})
    return "\n".join(table.text() for table in tables), [*texts, folder / "metrics.json"]
