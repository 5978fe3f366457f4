"""A figure as data. It is stored as CSV beside its PDF and PNG, which carry the CSV's hash."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import pandas as pd

from harness.files import digest
from harness.reporting.bootstrap import Estimate

FORMATS = (".pdf", ".png")
STAMP = "flipbench data "


@dataclass(frozen=True)
class Chart:
    name: str
    kind: Literal["dots", "lines", "bands", "maps"]
    data: pd.DataFrame = field(repr=False)
    """`panel, series, x, mean`, and `ci_low, ci_high` or, for maps, `y`."""
    caption: str
    x_label: str = ""
    y_label: str = ""


def point(panel: str, series: str, x: str | float, estimate: Estimate) -> dict[str, object]:
    low, high = estimate.interval()
    place = {"panel": panel, "series": series, "x": x}
    return place | {"mean": estimate.value, "ci_low": low, "ci_high": high}


def stamp(csv: str) -> str:
    return STAMP + digest(csv)[:16]


def carries(path: Path, text: str) -> bool:
    """Both formats keep their metadata uncompressed."""
    return path.is_file() and text.encode() in path.read_bytes()
