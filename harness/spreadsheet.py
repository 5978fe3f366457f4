"""CSV files as people and spreadsheets save them."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from harness.errors import FlipbenchError

DELIMITERS = ",;\t"
HEADER_WITHIN_LINES = 20


def read_table(
    path: Path, required: Mapping[str, Sequence[str]], optional: Sequence[str] = ()
) -> pd.DataFrame:
    """Trimmed text, indexed by line number. `required` gives the headings that a column may have.

    The header is the first line that has those, in any case. What stands above it is skipped.
    """
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise FlipbenchError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'") from error
    try:
        return _parse(path, text, required, optional)
    except csv.Error as error:
        raise FlipbenchError(f"{path} is not CSV ({error}); save it as 'CSV UTF-8'") from error


def _parse(
    path: Path, text: str, required: Mapping[str, Sequence[str]], optional: Sequence[str]
) -> pd.DataFrame:
    names = {heading: name for name, headings in required.items() for heading in headings}
    names |= {name: name for name in optional}
    for delimiter in DELIMITERS:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        for cells in reader:
            header = [names.get(cell.strip().lower()) for cell in cells]
            if set(required) <= set(header):
                rows = ((reader.line_num, [cell.strip() for cell in row]) for row in reader)
                return _table(path, header, dict(rows))
            if reader.line_num >= HEADER_WITHIN_LINES:
                break
    wanted = " and ".join("/".join(headings) for headings in required.values())
    raise FlipbenchError(f"{path} has no header with the columns {wanted}; add one")


def _table(path: Path, header: list[str | None], rows: dict[int, list[str]]) -> pd.DataFrame:
    for name in filter(None, header):
        if header.count(name) > 1:
            raise FlipbenchError(f"{path} has two columns for '{name}'; remove or rename one")
    for line, cells in rows.items():
        if any(cells[len(header) :]):
            raise FlipbenchError(
                f"{path}, line {line} has more cells than the header; "
                "quote any value that holds a comma, such as a decimal comma"
            )
    rows = {line: cells + [""] * len(header) for line, cells in rows.items() if any(cells)}
    columns = {
        name: [cells[position] for cells in rows.values()]
        for position, name in enumerate(header)
        if name
    }
    return pd.DataFrame(columns, index=list(rows), dtype=str)


def numbers(column: pd.Series, path: Path) -> pd.Series:
    """Accepts a decimal comma."""
    values = pd.to_numeric(column.str.replace(",", "."), errors="coerce")
    if (bad := column[values.isna()]).size:
        raise FlipbenchError(
            f"{path}, line {bad.index[0]}: the {column.name} '{bad.iloc[0]}' is not a number; "
            "correct it"
        )
    return values
