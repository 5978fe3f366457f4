"""The metrics of one seed's predictions. Fake is the positive class."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score, roc_auc_score

from harness.config import Design, Reversal
from harness.datasets.reader import FAKE
from harness.scoring.threshold import called_fake

Metrics = Iterator[tuple[str, str, float]]


def metrics(scored: pd.DataFrame, design: Design) -> dict[tuple[str, str], float]:
    """By (test, metric), from a split's rows with their scores. NaN where one is undefined."""
    val, tested = (scored[scored["split"] == split] for split in ("val", "test"))
    values = list(_binary("val", val))
    for column in (name for name in scored.columns if name.partition("+")[0] == "score"):
        rows = tested.assign(score=tested[column])
        found = _reversal(rows, design) if isinstance(design, Reversal) else _transfer(rows)
        suffix = column.removeprefix("score")
        values += [(test + suffix, metric, value) for test, metric, value in found]
    return {(test, metric): float(value) for test, metric, value in values}


def _reversal(pool: pd.DataFrame, design: Reversal) -> Metrics:
    is_fake, on_fake_side = pool["label"] == FAKE, pool["content"].isin(design.fake_side)
    yield from _binary("aligned", pool[is_fake == on_fake_side])
    yield from _binary("balanced", pool)
    yield from _binary("reversed", pool[is_fake != on_fake_side])
    correct = is_fake == called_fake(pool["score"].to_numpy())
    yield "balanced", "worst_cell_accuracy", correct.groupby([on_fake_side, is_fake]).mean().min()


def _transfer(tested: pd.DataFrame) -> Metrics:
    for name, rows in tested.groupby("test_set"):
        test = str(name)
        yield from _binary(test, rows)
        reals = rows["score"][rows["label"] != FAKE].to_numpy()
        yield test, "false_alarm_rate", called_fake(reals).mean() if reals.size else math.nan
        if (rows["video"] != "").any():
            yield test, "frame_auroc", _auroc(rows)
            # Sorted, because a sum's rounding depends on its order, and could break a tie.
            rows = rows.sort_values("score")
            videos = rows["video"].where(rows["video"] != "", rows["id"])
            means = rows.groupby([videos, "label"])["score"].mean()
            yield test, "video_auroc", _auroc(means.reset_index())


def _binary(test: str, rows: pd.DataFrame) -> Metrics:
    is_fake, called = (rows["label"] == FAKE).to_numpy(), called_fake(rows["score"].to_numpy())
    yield test, "accuracy", np.mean(called == is_fake)
    yield test, "f1", f1_score(is_fake, called) if is_fake.any() else math.nan
    yield test, "auroc", _auroc(rows)


def _auroc(rows: pd.DataFrame) -> float:
    return roc_auc_score(rows["label"], rows["score"]) if rows["label"].nunique() == 2 else math.nan
