"""Writing a profile's tables, figures and page from its stored predictions."""

import json
import math
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from harness.config import Config
from harness.errors import FlipbenchError
from harness.files import FORMAT, digest, write_text
from harness.fingerprint import code_hash
from harness.reporting.board import Board, in_table_order
from harness.reporting.chart import FORMATS, STAMP, Chart, carries, stamp
from harness.reporting.page import page
from harness.reporting.results import Result, leaderboard, load_results
from harness.reporting.sections.ablations import ablations
from harness.reporting.sections.claims import claims
from harness.reporting.sections.details import details
from harness.reporting.sections.headline import headline
from harness.reporting.sections.occlusion import occlusion
from harness.reporting.sections.protocols import headline_keys, protocols
from harness.reporting.sections.rejection import rejection
from harness.reporting.sections.shortcut import shortcut
from harness.reporting.sections.variations import variations
from harness.reporting.table import CSV_COLUMNS, Table, csv_text

README = Path("README.md")
SECTIONS = {
    "table1": (headline, protocols),
    "table2": (details, shortcut, rejection),
    "ablations": (ablations, occlusion),
    "variations": (variations,),
    "claims": (claims,),
}
NO_TABLE = "The stored results give no such table."


@dataclass(frozen=True)
class Report:
    folder: Path
    terminal: str
    texts: dict[Path, str]
    charts: dict[Path, Chart]
    """By the path of their data, which is among the texts."""

    def leftovers(self) -> list[Path]:
        """The files of figures that an earlier report drew, and this one does not."""
        drawn = [x for x in sorted(self.folder.glob("figures/*")) if carries(x, STAMP)]
        unwanted = dict.fromkeys(x.with_suffix(".csv") for x in drawn)
        paths = (x for data in unwanted if data not in self.charts for x in [data, *pictures(data)])
        return [path for path in paths if path.exists()]


def report(config: Config, profile: str) -> Report:
    made = rendered(config, profile, load_results(config, profile))
    for path, contents in made.texts.items():
        write_text(path, contents)
    (made.folder / "figures").mkdir(exist_ok=True)
    for path in made.leftovers():
        path.unlink()
    for data, chart in made.charts.items():
        look = digest(code_hash("harness.reporting.drawing"), repr(chart))
        mark = f"{stamp(made.texts[data])} {look[:16]}"
        if not all(carries(path, mark) for path in pictures(data)):
            from harness.reporting.drawing import draw  # Matplotlib takes a while to import.

            draw(chart, pictures(data), mark)
    return made


def rendered(config: Config, profile: str, results: list[Result]) -> Report:
    if not any(result.provenance or result.not_applicable for result in results):
        raise FlipbenchError(
            f"profile '{profile}' has no predictions for its splits; "
            f"make them with `flipbench run --profile {profile}`"
        )
    board, folder = Board(config, profile, results), Path("reports", profile)
    texts, tables, charts = dict[Path, str](), dict[str, list[Table]](), dict[Path, Chart]()
    for name, sections in SECTIONS.items():
        parts = [part for section in sections for part in section(board)]
        tables[name] = [part for part in parts if isinstance(part, Table)]
        texts |= _table_files(folder / name, tables[name])
        for chart in (part for part in parts if isinstance(part, Chart) and len(part.data)):
            charts[data := folder / "figures" / f"{chart.name}.csv"] = chart
            texts[data] = csv_text(chart.data)
    texts[folder / "leaderboard.csv"] = csv_text(leaderboard(results))
    texts[folder / "leaderboard.html"] = page(board, tables["table1"])
    texts[folder / "metrics.json"] = _metrics(board)
    terminal = "\n".join(table.text() for table in tables["table1"])
    return Report(folder, terminal, texts | _readme(profile, tables["table1"]), charts)


def pictures(data: Path) -> list[Path]:
    return [data.with_suffix(suffix) for suffix in FORMATS]


def _table_files(stem: Path, tables: list[Table]) -> dict[Path, str]:
    records = [record for table in tables for record in table.records()]
    return {
        stem.with_suffix(".md"): "\n".join(x.markdown() for x in tables) or f"{NO_TABLE}\n",
        stem.with_suffix(".tex"): "\n".join(x.latex() for x in tables) or f"% {NO_TABLE}\n",
        stem.with_suffix(".csv"): csv_text(pd.DataFrame(records or dict.fromkeys(CSV_COLUMNS, ()))),
    }


def _metrics(board: Board) -> str:
    def means(result: Result) -> dict[str, float]:
        found = {"_".join(key): result.summary(*key)["mean"] for key in headline_keys(result)}
        return {name: round(mean, 6) for name, mean in found.items() if not math.isnan(mean)}

    table1 = {
        protocol: {x.row.method.name: means(x) for x in in_table_order(results) if x.complete}
        for protocol, results in board.own.items()
    }
    return json.dumps({"format": FORMAT, "table1": table1}, indent=1) + "\n"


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
