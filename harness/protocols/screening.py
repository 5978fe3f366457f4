"""The audit of a drawn split, which decides what is equalised."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from harness.audit.lookalikes import lookalike_groups
from harness.audit.metadata import FORMAT, SIZE, leaks, metadata_auc
from harness.protocols.treatments import Equalisation

LOWEST_DECILE = 0.1
QUALITY_WITHOUT_JPEGS = 75


@dataclass(frozen=True)
class Screening:
    """Of the training and validation images together, or of one test set."""

    metadata_auc: float | None = None
    leaks: bool = False
    equalisation: Equalisation = Equalisation()  # noqa: RUF009
    lookalikes: int = 0
    """Test images with a near duplicate among the training and validation images."""


def screen_training(images: pd.DataFrame, equalise: bool) -> Screening:
    needed = _remedy(images)
    return Screening(_auc(images), bool(needed), needed if equalise else Equalisation())


def screen_test(
    images: pd.DataFrame, training: pd.DataFrame, inherited: Equalisation, equalise: bool
) -> Screening:
    """A test set is treated as the training images are, and further if it has a leak of its own."""
    needed = _remedy(images)
    groups = lookalike_groups(np.concatenate([x["perceptual_hash"] for x in (images, training)]))
    lookalikes = int(np.isin(groups[: len(images)], groups[len(images) :]).sum())
    return Screening(
        _auc(images), bool(needed), inherited | needed if equalise else inherited, lookalikes
    )


def _auc(images: pd.DataFrame) -> float | None:
    return None if (auc := metadata_auc(images)) is None else round(auc, 3)


def _remedy(images: pd.DataFrame) -> Equalisation:
    """Low enough that few images are enlarged, and that the last compression hides the first."""
    side = quality = None
    if leaks(images, SIZE):
        side = int(images[SIZE].min(axis="columns").quantile(LOWEST_DECILE, "lower"))
    if leaks(images, FORMAT):
        qualities = images["quality"][images["quality"] > 0]
        quality = QUALITY_WITHOUT_JPEGS
        if qualities.size:
            quality = int(qualities.quantile(LOWEST_DECILE, "lower"))
    return Equalisation(side, quality)
