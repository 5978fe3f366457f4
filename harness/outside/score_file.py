"""A detector that is a CSV of scores, made by any other code on an exported split."""

from collections.abc import Callable
from pathlib import Path, PureWindowsPath

import numpy as np
import pandas as pd

from harness.backbones.weights import named_file
from harness.errors import FlipbenchError
from harness.outside.names import exported_stem
from harness.scoring.source import Source
from harness.spreadsheet import numbers, read_table
from harness.validation import Strict

COLUMNS = {"image": ("path", "file", "filename", "id"), "score": ("score",)}


class ScoreFile(Source):
    class Settings(Strict):
        scores: str

    settings: Settings
    scores_any_image = False

    def scores(self, rows: pd.DataFrame, read: Callable[[str], bytes], seed: int) -> np.ndarray:
        path = named_file(self.settings.scores)
        table = _of_seed(read_table(path, COLUMNS, optional=["seed"]), seed, path)
        stems = rows["sha256"].map(exported_stem)
        by_id = dict(zip(rows["id"], stems, strict=True))
        # A Windows path may have either kind of slash.
        keys = table["image"].map(lambda name: by_id.get(name) or PureWindowsPath(name).stem)
        table = table.assign(key=keys)[keys.isin(stems)]
        table = table.assign(score=numbers(table["score"], path)).drop_duplicates(["key", "score"])
        for faulty, fault in (
            (table["key"].duplicated(), "gives an image a second score; keep one, or add `seed`"),
            (~table["score"].between(0, 1), "has a score outside [0, 1]; give P(fake)"),
        ):
            if faulty.any():
                raise FlipbenchError(f"{path}, line {faulty.idxmax()} {fault}")
        if (lacking := stems[~stems.isin(table["key"])]).size:
            raise FlipbenchError(
                f"{path} lacks {lacking.size} of the {len(stems)} images, such as "
                f"{lacking.iloc[0]}; score all of val/ and test/ from `flipbench export`"
            )
        return table.set_index("key")["score"].loc[stems].to_numpy()


def _of_seed(table: pd.DataFrame, seed: int, path: Path) -> pd.DataFrame:
    """Seeds count in ascending order, whatever their numbers."""
    seeds = numbers(table["seed"], path) if "seed" in table else pd.Series(0, table.index)
    distinct = sorted(set(seeds)) or [0]
    if seed >= len(distinct):
        raise FlipbenchError(f"{path} has {len(distinct)} seed(s); set the entry's `seeds` to that")
    return table[seeds == distinct[seed]]
