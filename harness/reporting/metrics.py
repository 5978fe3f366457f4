"""The metrics of one seed's predictions. Fake is the positive class."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score, roc_auc_score

from harness.datasets.reader import FAKE
from harness.scoring.threshold import called_fake


def metrics(scored: pd.DataFrame, fake_side: list[str]) -> dict[tuple[str, str], float]:
    """By (test, metric), from the columns split, label, content and score."""
    is_fake = (scored["label"] == FAKE).to_numpy()
    on_fake_side = scored["content"].isin(fake_side).to_numpy()
    in_pool = (scored["split"] == "test").to_numpy()
    scores = scored["score"].to_numpy()
    tests = {
        "val": (scored["split"] == "val").to_numpy(),
        "aligned": in_pool & (is_fake == on_fake_side),
        "balanced": in_pool,
        "reversed": in_pool & (is_fake != on_fake_side),
    }
    values = {
        (test, metric): float(value)
        for test, chosen in tests.items()
        for metric, value in _binary_metrics(is_fake[chosen], scores[chosen])
    }
    correct = pd.Series(called_fake(scores) == is_fake)[in_pool]
    cells = correct.groupby([on_fake_side[in_pool], is_fake[in_pool]]).mean()
    values["balanced", "worst_cell_accuracy"] = float(cells.min())
    return values


def _binary_metrics(is_fake: np.ndarray, scores: np.ndarray) -> Iterator[tuple[str, float]]:
    yield "accuracy", np.mean(called_fake(scores) == is_fake)
    yield "f1", f1_score(is_fake, called_fake(scores), zero_division=0)
    yield "auroc", roc_auc_score(is_fake, scores)
