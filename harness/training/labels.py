"""The labels that a method may train with, taken from the rows of a split.

Beside the manifest's columns, rows may have `side`, `generator`, `landmarks` and `source`.
"""

import numpy as np
import pandas as pd
import torch

from harness.errors import NotApplicable
from harness.features.images import ImageSet
from harness.files import seed_from
from harness.method import Method, Need, Recipe, Task, TrainingSet


def needs_of(method_class: type[Method], settings: Recipe) -> set[Need]:
    return method_class.needs(settings) | ({"group"} if settings.robustness != "none" else set())


def require(needs: set[Need], train: pd.DataFrame) -> None:
    if "landmarks" in needs and not {"landmarks", "source"} <= set(train):
        raise NotApplicable(
            "it needs facial landmarks and fakes that are aligned with their real frames, "
            "and the dataset has neither"
        )
    if "group" in needs and ("side" not in train or len(set(groups(train))) < 4):
        raise NotApplicable(
            "it balances the four pairings of side and label, "
            "and the training set has no image of some of them"
        )


def groups(rows: pd.DataFrame) -> np.ndarray:
    return (2 * rows["side"] + rows["label"]).to_numpy()


def task_of(needs: set[Need], train: pd.DataFrame) -> Task:
    return Task(
        contents=tuple(sorted(set(train["content"]))) if "content" in needs else (),
        generators=tuple(sorted(set(_generators(train)))) if "generator" in needs else (),
    )


def training_set(
    needs: set[Need], task: Task, train: pd.DataFrame, images: ImageSet
) -> TrainingSet:
    columns = {"label": train["label"].to_numpy()}
    if "content" in needs:
        columns["content"] = pd.Index(task.contents).get_indexer(pd.Index(train["content"]))
    if "group" in needs:
        columns["group"] = groups(train)
    if "generator" in needs:
        columns["generator"] = np.zeros(len(train), np.int64)
        positions = pd.Index(task.generators).get_indexer(pd.Index(_generators(train)))
        columns["generator"][columns["label"] == 1] = 1 + positions
    if "landmarks" in needs:
        columns["landmarks"] = np.array(train["landmarks"].tolist(), np.float32).reshape(-1, 81, 2)
        columns["source"] = pd.Index(train["id"]).get_indexer(pd.Index(train["source"]))
        columns["unit"] = pd.factorize(train["unit"])[0]
    return TrainingSet(
        images, **{name: images.device.put(torch.tensor(x)) for name, x in columns.items()}
    )


def shuffled(rows: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Deals the two labels out evenly, so that they say nothing about truth or content."""
    rng = np.random.default_rng(seed_from("labels", seed))
    order = np.lexsort(
        (rng.random(len(rows)), pd.factorize(rows["content"])[0], rows["label"].to_numpy())
    )
    return rows.assign(label=np.argsort(order) % 2)


def _generators(train: pd.DataFrame) -> list[str]:
    """One name for each fake. A dataset that names none has a single generator."""
    fakes = train[train["label"] == 1]
    return fakes["generator"].fillna("").tolist() if "generator" in fakes else [""] * len(fakes)
