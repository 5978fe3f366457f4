"""How well an image's format, size and JPEG quality alone tell its label."""

import math

import numpy as np
import pandas as pd

FORMAT, SIZE = ["format", "quality"], ["width", "height"]
FOLDS = 5
HARMLESS_AUC = 0.55
LEAKING_AUC = 0.9
STANDARD_ERRORS = 2.5


def metadata_auc(images: pd.DataFrame, cues: list[str] = FORMAT + SIZE) -> float | None:
    """Cross-validated by unit. None if a label has fewer than two images."""
    if (fewest := int(np.bincount(images["label"], minlength=2).min())) < 2:
        return None
    features = pd.get_dummies(images[cues]).to_numpy(np.float32)
    if (features == features[0]).all():
        return 0.5
    from sklearn.metrics import roc_auc_score
    from sklearn.tree import DecisionTreeClassifier

    labels, aucs = images["label"].to_numpy(), []
    for folds in (_folds(images, column, min(FOLDS, fewest)) for column in ("unit", "id")):
        for held in (folds == fold for fold in range(FOLDS)):
            if len(set(labels[held])) == len(set(labels[~held])) == 2:
                tree = DecisionTreeClassifier(max_leaf_nodes=64, random_state=0)
                tree.fit(features[~held], labels[~held])
                aucs.append(roc_auc_score(labels[held], tree.predict_proba(features[held])[:, 1]))
        if aucs:  # Otherwise there are too few units, and images have to do.
            break
    # By fold, because pooled scores would be ranked by the folds' shares of fakes.
    return float(np.mean(aucs))


def leaks(images: pd.DataFrame, cues: list[str]) -> bool:
    """Whether the cues tell the label better than chance would allow in a set of this size."""
    if (auc := metadata_auc(images, cues)) is None:
        return False
    error = math.sqrt((1 / images.groupby("label")["unit"].nunique()).sum() / 12)
    return auc > min(max(HARMLESS_AUC, 0.5 + STANDARD_ERRORS * error), LEAKING_AUC)


def _folds(images: pd.DataFrame, column: str, count: int) -> np.ndarray:
    """Deals the groups out in turn, label by label, in an order that their names do not show."""
    groups = pd.factorize(images[column], sort=True)[0]
    fake_share = np.bincount(groups, images["label"]) / np.bincount(groups)
    order = np.lexsort((np.random.default_rng(0).random(len(fake_share)), fake_share))
    return (np.argsort(order) % count)[groups]
