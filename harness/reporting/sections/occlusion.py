"""Where the methods look: their stored occlusion maps, which hold no pixel of an image."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from harness.reporting.board import Board
from harness.reporting.bootstrap import Estimate, over_seeds_and_units
from harness.reporting.chart import Chart
from harness.reporting.grid import label, title, with_interval
from harness.reporting.results import Result
from harness.reporting.table import Table
from harness.scoring.occlusion import GRID
from harness.scoring.occlusion_maps import SEED

EXAMPLES = 4
CENTRE = slice(GRID // 4, 3 * GRID // 4)


def occlusion(board: Board) -> Iterator[Table | Chart]:
    for protocol, by_method in board.main.items():
        if not (results := [result for result in by_method.values() if result.maps]):
            continue
        how = (
            f"Each of {GRID} x {GRID} squares of {len(results[0].maps)} test images is filled with "
            f"the image's mean colour, and scored by the model of seed {SEED}."
        )
        yield Table(
            f"{protocol}-occlusion",
            f"{protocol}: occlusion sensitivity, in percent, with 95 % intervals over the images. "
            f"{board.profile.caption}",
            ["Method", "Share in the centre", "Change of a square"],
            [
                [label(x), with_interval(centre_share(x)), with_interval(_change(x))]
                for x in results
            ],
            notes=[
                f"{how} The change is the absolute one of P(fake). The centre is the middle "
                "quarter of the area, which stands in for the subject; an even map has 25 there."
            ],
        )
        yield Chart(
            f"{protocol}-occlusion",
            "maps",
            pd.DataFrame(cell for result in results for cell in _cells(result)),
            f"Occlusion sensitivity on {protocol}. {how} {board.profile.caption}",
            "Share (%)",
            "Fall in confidence (points)",
        )


def centre_share(result: Result) -> Estimate:
    return _mean(result, _shares(result)[:, CENTRE, CENTRE].sum((1, 2)))


def _change(result: Result) -> Estimate:
    return _mean(result, np.abs(list(result.maps.values())).mean((1, 2)))


def _mean(result: Result, by_image: np.ndarray) -> Estimate:
    units = result.scored[0].set_index("id")["unit"][list(result.maps)]
    return over_seeds_and_units(units.tolist(), by_image[None], np.ones((1, len(units))))


def _shares(result: Result) -> np.ndarray:
    """Each image's changes as parts of one. An image that nothing moves counts as even."""
    changes = np.abs(list(result.maps.values())) + np.finfo(float).tiny
    return changes / changes.sum((1, 2), keepdims=True)


def _cells(result: Result) -> Iterator[dict[str, object]]:
    rows = result.scored[0].set_index("id").loc[list(result.maps)[:EXAMPLES]]
    maps = {
        f"{number}: {'fake' if row['label'] else 'real'} {row['content']}": result.maps[str(name)]
        for number, (name, row) in enumerate(rows.iterrows(), 1)
    }
    maps[f"Mean of {len(result.maps)} images"] = _shares(result).mean(0)
    for panel, values in maps.items():
        for (y, x), value in np.ndenumerate(values):
            yield {"panel": panel, "series": title(result), "x": x, "y": y, "mean": value}
