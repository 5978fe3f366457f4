"""A row that tests the benchmark and not a detector."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from harness.errors import NotApplicable
from harness.scoring.source import Source


class ContentOnly(Source):
    """Calls the fake side's images fake. It takes the shortcut and nothing else, so it inverts."""

    def scores(self, rows: pd.DataFrame, read: Callable[[str], bytes], seed: int) -> np.ndarray:
        if (rows["side"] < 0).any():
            raise NotApplicable("the protocol puts no content on sides")
        return rows["side"].to_numpy()
