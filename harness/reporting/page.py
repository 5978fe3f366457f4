"""The leaderboard as one HTML page that needs no other file."""

from collections.abc import Iterator
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined

from harness.reporting.board import Board, is_reversal
from harness.reporting.grid import SPREAD, figure, grid
from harness.reporting.notes import shown
from harness.reporting.results import Result
from harness.reporting.sections.protocols import COLUMNS, headline_keys
from harness.reporting.table import Table

OF_A_SEED = ("training_seconds", "device", "precision", "threads", "finished", "commit", "key")


def page(board: Board, table1: list[Table]) -> str:
    """Table 1 and its companions, then the rows that those leave out."""
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = (files("harness.reporting") / "leaderboard.html").read_text("utf-8")
    return environment.from_string(template).render(
        board=board,
        tables=[*table1, *_other_rows(board)],
        cells=[_cell(result) for result in board.results],
    )


def _other_rows(board: Board) -> Iterator[Table]:
    columns = {heading: figure(key) for heading, key in COLUMNS.items()}
    for protocol, by_method in board.protocols.items():
        is_own = protocol in board.own
        results = [x for x in by_method.values() if not is_own or x.row.method.role == "ablation"]
        if results and is_reversal(results[0]):
            caption = f"{protocol}{', variants' * is_own}. {SPREAD} {board.profile.caption}"
            yield Table(protocol, caption, *grid(results, columns), notes=[], protocols=[protocol])


def _cell(result: Result) -> dict[str, Any]:
    keys, record = headline_keys(result), result.provenance
    return {
        "protocol": result.row.split.protocol,
        "method": result.row.method,
        "reason": result.not_applicable,
        "header": ["seed", *map(" ".join, keys), *OF_A_SEED],
        "seeds": [
            [seed, *(f"{100 * result.by_seed[key][seed]:.1f}" for key in keys)]
            + [_short(name, own.get(name)) for name in OF_A_SEED]
            for seed, own in result.records.items()
        ],
        "facts": {
            "citation": result.row.method.citation,
            "fidelity": result.row.method.fidelity,
            **{
                name: _short(name, record[name])
                for name in ("class", "split", "code")
                if name in record
            },
            **{
                name: ", ".join(f"{key} {shown(value)}" for key, value in record[name].items())
                for name in ("settings", "versions")
                if name in record
            },
        },
    }


def _short(name: str, value: object) -> str:
    text = "-" if value is None else str(value)
    return text[:12] if name in ("commit", "key", "split", "code") else text
