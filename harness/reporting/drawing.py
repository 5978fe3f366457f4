"""Drawing a chart at the width of a paper's page. Series differ in shape as well as in colour."""

import math
import textwrap
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from harness.files import replacing
from harness.reporting.chart import Chart

WIDTH, CAPTION_CHARACTERS, CAPTION_LINE, PANELS_ACROSS = 7.0, 150, 0.115, 2
OKABE_ITO = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
MARKERS, DASHES = "osD^vPX*<>", ["-", "--", ":", "-."]
STYLE = {
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "0.9",
    "legend.frameon": False,
    "lines.markersize": 4,
    "lines.linewidth": 1.1,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # Publishers refuse Type 3.
    "text.parse_math": False,
}
Look = dict[str, Any]


def draw(chart: Chart, paths: list[Path], stamp: str) -> None:
    with style.context(["default", STYLE]):
        figure = Figure(layout="constrained")
        height = _maps(figure, chart) if chart.kind == "maps" else _panels(figure, chart)
        lines = textwrap.wrap(chart.caption, CAPTION_CHARACTERS)
        figure.set_size_inches(WIDTH, height + CAPTION_LINE * len(lines))
        figure.supxlabel("\n".join(lines), x=0.01, ha="left", size=6.3, color="0.25")
        for path in paths:
            # Without a date, the same chart is the same bytes.
            undated: dict[str, Any] = {"CreationDate": None} if path.suffix == ".pdf" else {}
            with replacing(path) as temporary:
                metadata = {"Subject": stamp} | undated
                figure.savefig(temporary, format=path.suffix[1:], metadata=metadata)
            figure.set_layout_engine("none")  # Laid out once, for both.


def _panels(figure: Figure, chart: Chart) -> float:
    """Returns the height that they need, in inches."""
    data = chart.data.assign(**{x: 100 * chart.data[x] for x in ("mean", "ci_low", "ci_high")})
    panels = list(data.groupby("panel", sort=False))
    across = min(len(panels), PANELS_ACROSS)
    down = math.ceil(len(panels) / across)
    grid = figure.subplots(down, across, sharex=True, sharey=True, squeeze=False)
    looks = dict(zip(data["series"].unique(), _looks(), strict=False))
    rows, handles = list(data["x"].unique()), {}
    for axes, (title, panel) in zip(grid.flat, panels, strict=False):
        for place, (name, look) in enumerate(looks.items()):
            if len(series := panel[panel["series"] == name]):
                shift = (place - (len(looks) - 1) / 2) / len(looks)
                handles[name] = (
                    _dots(axes, series, rows, shift, look)
                    if chart.kind == "dots"
                    else _line(axes, series, sorted(rows), shift, look, chart.kind == "bands")
                )
        axes.set(title=title, xlabel=chart.x_label, ylabel=chart.y_label, axisbelow=True)
        axes.label_outer()
    for axes in grid.flat[len(panels) :]:
        axes.remove()
    if len(looks) > 1:
        figure.legend(handles.values(), handles, loc="outside upper center", ncols=4)
    legend = 0.2 * math.ceil(len(looks) / 4) * (len(looks) > 1)
    row_height = 0.15 + 0.045 * len(looks)
    return legend + down * (0.75 + row_height * len(rows) if chart.kind == "dots" else 2.5)


def _looks() -> Iterator[Look]:
    for color, marker, linestyle in zip(*map(cycle, (OKABE_ITO, MARKERS, DASHES)), strict=True):
        yield {"color": color, "marker": marker, "linestyle": linestyle}


def _dots(axes: Axes, series: pd.DataFrame, rows: list, shift: float, look: Look) -> Artist:
    y = series["x"].map(rows.index) + 0.6 * shift
    axes.hlines(y, series["ci_low"], series["ci_high"], color=look["color"])
    axes.set_yticks(range(len(rows)), rows)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.grid(True)
    return axes.plot(series["mean"], y, color=look["color"], marker=look["marker"], ls="none")[0]


def _line(
    axes: Axes, series: pd.DataFrame, ticks: list, shift: float, look: Look, band: bool
) -> Artist:
    series = series.sort_values("x")
    x, low, high = series["x"], series["ci_low"], series["ci_high"]
    axes.grid(True, axis="y")
    if band:
        axes.fill_between(x, low, high, color=look["color"], alpha=0.15, linewidth=0)
        return axes.plot(x, series["mean"], color=look["color"], ls=look["linestyle"])[0]
    x = x + 0.04 * shift * (ticks[-1] - ticks[0])  # So that the bars do not hide each other.
    axes.vlines(x, low, high, color=look["color"], linewidth=0.8)
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    return axes.plot(x, series["mean"], **look)[0]


def _maps(figure: Figure, chart: Chart) -> float:
    """A column for each series. The panels are rows, and the last has a scale of its own."""
    data = chart.data.assign(mean=100 * chart.data["mean"])
    panels, columns = list(data["panel"].unique()), list(data["series"].unique())
    grid = figure.subplots(len(panels), len(columns), squeeze=False)
    is_last = data["panel"] == panels[-1]
    reach = max(data["mean"][~is_last].abs().quantile(0.99), 1e-6)
    scales = {
        False: {"cmap": "RdBu_r", "vmin": -reach, "vmax": reach},
        True: {"cmap": "cividis", "vmin": 0, "vmax": data["mean"][is_last].quantile(0.99)},
    }
    images = {}
    for (panel, column), cells in data.groupby(["panel", "series"], sort=False):
        axes, last = grid[panels.index(panel), columns.index(column)], panel == panels[-1]
        values = cells.pivot(index="y", columns="x", values="mean")
        images[last] = axes.imshow(np.asarray(values), interpolation="none", **scales[last])
        axes.set(xticks=[], yticks=[], frame_on=False)
        if panel == panels[0]:
            axes.set_title(textwrap.fill(str(column), 15), size=7)
        if column == columns[0]:
            axes.set_ylabel(textwrap.fill(str(panel), 16), size=7)
    figure.colorbar(images[False], ax=grid[:-1], label=chart.y_label, extend="both", aspect=32)
    figure.colorbar(images[True], ax=grid[-1], label=chart.x_label, extend="max", aspect=8)
    return 0.5 + len(panels) * min(1.0, 5.6 / len(columns))
