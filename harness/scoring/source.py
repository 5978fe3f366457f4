"""A row whose scores come from elsewhere than the training loop."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

import numpy as np
import pandas as pd

from harness.errors import FlipbenchError
from harness.validation import Strict


class Source(ABC):
    Settings: ClassVar[type[Strict]] = Strict
    scores_any_image: ClassVar[bool] = True

    def __init__(self, settings: Strict) -> None:
        self.settings = settings

    @abstractmethod
    def scores(self, rows: pd.DataFrame, read: Callable[[str], bytes], seed: int) -> np.ndarray:
        """P(fake) for each row. Rows have `id`, `sha256` and `side`, and no label."""

    def checked_scores(
        self, rows: pd.DataFrame, read: Callable[[str], bytes], seed: int
    ) -> np.ndarray:
        scores = self.scores(rows, read, seed)
        if not np.all((scores >= 0) & (scores <= 1)):
            raise FlipbenchError("the scores are NaN or outside [0, 1]; give P(fake), not a logit")
        return scores

    def predict(self, rows: pd.DataFrame, read: Callable[[str], bytes], seed: int) -> pd.DataFrame:
        # In the order of their ids, images would come sorted by label.
        held_out = rows[rows["split"] != "train"].sort_values("sha256")
        scores = self.checked_scores(held_out[["id", "sha256", "side"]], read, seed)
        table = held_out[["id", "split"]].assign(seed=seed, score=scores.astype(float))
        return table[["id", "seed", "split", "score"]].sort_values("id", ignore_index=True)
