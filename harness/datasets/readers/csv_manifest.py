"""One's own images, listed in a CSV: `path,label`, and optionally `content,unit,split`."""

import os
import posixpath
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from harness.datasets.reader import (
    FAKE,
    LABEL_WORDS,
    POOL_WORDS,
    REAL,
    UNKNOWN,
    Reader,
    Sample,
    video_of,
)
from harness.datasets.sources import portable_name, read_file
from harness.errors import FlipbenchError
from harness.spreadsheet import read_table

COLUMNS = {"path": ("path", "file", "filename", "image"), "label": ("label",)}
OPTIONAL = ("content", "unit", "split")


class CsvManifest(Reader):
    fake_is_zero: bool = False
    """For a list that numbers its labels the other way round."""

    @property
    def needs_copy(self) -> bool:
        return True

    def inputs(self, source: Path) -> Iterable[str]:
        return [str(source), *self._rows(source)["file"]]

    def read(self, source: Path | None) -> Iterator[Sample]:
        assert source
        rows = self._rows(source)
        if not any(map(os.path.isfile, rows["file"])):
            raise FlipbenchError(
                f"none of the files in {source} exists, such as {rows['file'].iloc[0]}; "
                "give paths from the CSV's own folder"
            )
        for name, file, label, content, unit, pool in rows.itertuples(index=False):
            video = video_of(unit, label) if unit else None
            encoded = partial(read_file, file)
            yield Sample(name, label, content or UNKNOWN, unit or name, pool, encoded, video)

    def _rows(self, source: Path) -> pd.DataFrame:
        if source.is_dir():
            raise FlipbenchError(f"{source} is a folder; name the CSV file itself")
        table = read_table(source, COLUMNS, OPTIONAL)
        table = table.assign(**{column: "" for column in OPTIONAL if column not in table})
        if table.empty:
            raise FlipbenchError(f"{source} lists no images; add a line for each")
        if (blank := table["path"] == "").any():
            raise FlipbenchError(f"{source}, line {blank.idxmax()} has no path; add one")
        files = [_file(source.parent, path) for path in table["path"]]
        # Ids hold no folder of this machine, even if the paths do.
        inside = all(file.startswith(f"{source.parent}{os.sep}") for file in files)
        root = str(source.parent) if inside else os.path.commonpath(map(os.path.dirname, files))
        numbers = {"0": FAKE, "1": REAL} if self.fake_is_zero else {"0": REAL, "1": FAKE}
        values = pd.to_numeric(table["label"].str.replace(",", "."), errors="coerce")
        labels = table["label"].mask(values == 0, "0").mask(values == 1, "1")
        rows = pd.DataFrame(
            {
                "id": [portable_name(file.removeprefix(root)).lstrip("/") for file in files],
                "file": files,
                "label": _coded(labels, LABEL_WORDS | numbers, source, "0, 1, real or fake"),
                "content": table["content"].str.normalize("NFC"),
                "unit": table["unit"].str.normalize("NFC"),
                "pool": _coded(
                    table["split"], {**POOL_WORDS, "": "any"}, source, "train, val or test"
                ),
            }
        ).drop_duplicates()
        if (repeated := rows["id"][rows["id"].duplicated()]).size:
            first, second = rows.index[rows["id"] == repeated.iloc[0]][:2]
            column = (rows.loc[first] != rows.loc[second]).idxmax()
            raise FlipbenchError(
                f"{source}, lines {first} and {second} give {repeated.iloc[0]} another "
                f"{'split' if column == 'pool' else column} each; keep one"
            )
        return rows


def _file(folder: Path, typed: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, typed.replace("\\", "/")))
    if path.isascii():
        return path
    spellings = [path, *(unicodedata.normalize(form, path) for form in ("NFC", "NFD"))]
    return next(filter(os.path.exists, spellings), path)


def _coded(column: pd.Series, codes: Mapping[str, Any], source: Path, choices: str) -> pd.Series:
    words = column.str.lower()
    if (bad := column[~words.isin(list(codes))]).size:
        raise FlipbenchError(
            f"{source}, line {bad.index[0]}: the {column.name} is '{bad.iloc[0]}'; write {choices}"
        )
    return words.map(codes)
