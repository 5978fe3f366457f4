"""The metrics of one seed's predictions. Fake is the positive class."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from harness.config import Design, Reversal
from harness.datasets.reader import FAKE
from harness.scoring.threshold import called_fake

Metrics = Iterator[tuple[str, str, float]]
CALIBRATION_BINS, KEPT_PERCENT = 15, 90
KEPT_PRECISION, WITHIN = f"precision_at_{KEPT_PERCENT}", "auroc_within:"


class Images(NamedTuple):
    is_fake: np.ndarray
    score: np.ndarray
    uncertainty: np.ndarray | None

    @classmethod
    def of(cls, rows: pd.DataFrame, column: str = "score") -> "Images":
        # A method's uncertainty is stored for the clean images only.
        uncertain = column == "score" and "uncertainty" in rows
        uncertainty = rows["uncertainty"].to_numpy() if uncertain else None
        return cls(rows["label"].to_numpy() == FAKE, rows[column].to_numpy(), uncertainty)

    def where(self, chosen: np.ndarray) -> "Images":
        uncertainty = None if self.uncertainty is None else self.uncertainty[chosen]
        return Images(self.is_fake[chosen], self.score[chosen], uncertainty)

    @property
    def correct(self) -> np.ndarray:
        return called_fake(self.score) == self.is_fake

    def ratios(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """The metrics that are a ratio of sums, with each image's term above and below the line."""
        called = called_fake(self.score).astype(float)
        caught = called * self.is_fake
        ratios = {
            "accuracy": (self.correct.astype(float), np.ones(len(called))),
            "f1": (2 * caught, (called + self.is_fake) * self.is_fake.any()),
        }
        if self.uncertainty is not None:
            kept = self.uncertainty <= np.percentile(self.uncertainty, KEPT_PERCENT)
            ratios |= {
                "precision": (caught, called),
                KEPT_PRECISION: (caught * kept, called * kept),
            }
        return ratios


def metrics(scored: pd.DataFrame, design: Design) -> dict[tuple[str, str], float]:
    """By (test, metric), from a split's rows with their scores. NaN where one is undefined."""
    values = list(_binary("val", Images.of(scored).where((scored["split"] == "val").to_numpy())))
    for column in (name for name in scored.columns if name.partition("+")[0] == "score"):
        if isinstance(design, Reversal):
            found = _reversal(scored, column, design)
        else:
            found = _transfer(scored[scored["split"] == "test"], column)
        suffix = column.removeprefix("score")
        values += [(test + suffix, metric, value) for test, metric, value in found]
    return {(test, metric): float(value) for test, metric, value in values}


def reversal_tests(rows: pd.DataFrame, design: Reversal) -> dict[str, np.ndarray]:
    """Which rows each test holds."""
    pool = (rows["split"] == "test").to_numpy()
    common = (rows["label"].to_numpy() == FAKE) == rows["content"].isin(design.fake_side).to_numpy()
    return {"aligned": pool & common, "balanced": pool, "reversed": pool & ~common}


def _reversal(scored: pd.DataFrame, column: str, design: Reversal) -> Metrics:
    images, tests = Images.of(scored, column), reversal_tests(scored, design)
    for test, chosen in tests.items():
        yield from _binary(test, images.where(chosen))
        yield test, "calibration_error", _calibration_error(images.where(chosen))
    pairs = [
        [images.where(tests[test] & label) for test in ("aligned", "reversed")]
        for label in (images.is_fake, ~images.is_fake)
    ]
    yield "balanced", "worst_cell_accuracy", min(x.correct.mean() for pair in pairs for x in pair)
    if column == "score":
        yield from _theorem_1(pairs, design.strength)
        yield from _within_contents(images, scored["content"], tests["balanced"])


def _theorem_1(pairs: list[list[Images]], strength: float) -> Metrics:
    """PURE's bound, with the side as the content. A pair is one label's common and rare cell."""
    # On the pool, P(score | label) lies halfway between the label's two cells.
    eps = max(_distance(common.score, rare.score) for common, rare in pairs) / 2
    errors = np.array([[np.abs(x.score - x.is_fake).mean() for x in pair] for pair in pairs])
    on_common, on_rare = errors.mean(0)
    yield "balanced", "eps", eps
    yield "reversed", "error_gap", strength * abs(on_rare - on_common)
    yield "reversed", "error_bound", 2 * eps * strength


def _distance(first: np.ndarray, second: np.ndarray) -> float:
    """Kolmogorov's: the total variation that one threshold can show."""
    points = np.concatenate([first, second])
    below = [np.sort(x).searchsorted(points, "right") / len(x) for x in (first, second)]
    return np.abs(below[0] - below[1]).max()


def _within_contents(images: Images, contents: pd.Series, pool: np.ndarray) -> Metrics:
    codes, names = pd.factorize(contents, sort=True)
    found = {name: _auroc(images.where(pool & (codes == code))) for code, name in enumerate(names)}
    defined = {name: auroc for name, auroc in found.items() if not math.isnan(auroc)}
    yield "balanced", "within_content_auroc", _ratio(sum(defined.values()), len(defined))
    yield from (("balanced", f"{WITHIN}{name}", auroc) for name, auroc in defined.items())


def _transfer(tested: pd.DataFrame, column: str) -> Metrics:
    for name, rows in tested.groupby("test_set"):
        test, images = str(name), Images.of(rows, column)
        yield from _binary(test, images)
        alarms = called_fake(images.score[~images.is_fake])
        yield test, "false_alarm_rate", _ratio(alarms.sum(), alarms.size)
        if (rows["video"] != "").any():
            yield test, "frame_auroc", _auroc(images)
            # Sorted, because a sum's rounding depends on its order, and could break a tie.
            rows = rows.sort_values(column)
            videos = rows["video"].where(rows["video"] != "", rows["id"])
            means = rows.groupby([videos, "label"])[column].mean()
            yield test, "video_auroc", _auroc(Images.of(means.reset_index(), column))


def _binary(test: str, images: Images) -> Metrics:
    for metric, (above, below) in images.ratios().items():
        yield test, metric, _ratio(above.sum(), below.sum())
    yield test, "auroc", _auroc(images)


def _auroc(images: Images) -> float:
    # A report takes thousands of these, and scikit-learn's checks cost 50 times the sum.
    reals, fakes = np.sort(images.score[~images.is_fake]), images.score[images.is_fake]
    wins = sum(reals.searchsorted(fakes, side).sum() for side in ("left", "right")) / 2
    return _ratio(wins, len(reals) * len(fakes))


def _calibration_error(images: Images) -> float:
    """The expected gap between P(fake) and the share of fakes, over bins of equal width."""
    bins = np.minimum(images.score * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return np.abs(np.bincount(bins, images.score - images.is_fake)).sum() / len(bins)


def _ratio(above: float, below: float) -> float:
    return above / below if below else math.nan
