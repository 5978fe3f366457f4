"""Reversal splits: content predicts the label in training and validation, but not at test."""

import hashlib
from collections import Counter, defaultdict
from typing import NamedTuple

import pandas as pd

from harness.config import Design
from harness.datasets.reader import FAKE, REAL
from harness.errors import FlipbenchError, unknown

COLUMNS = ["id", "split", "label", "content", "unit", "sha256"]

# In the order in which the splits are offered a unit, with the publisher's pool that each may use.
POOLS = {"test": "test", "val": "train", "train": "train"}


class Stratum(NamedTuple):
    split: str
    content: str
    label: int


def draw(samples: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Goes through the units in hashed order, and gives each to the first split that needs it."""
    contents = set(samples["content"].unique())
    for content in design.fake_side + design.real_side:
        if content not in contents:
            raise unknown("content value", content, contents)

    def rank(name: str) -> bytes:
        return hashlib.sha256(f"{design.split_seed}:{name}".encode()).digest()

    units = defaultdict(list)
    candidates = without_duplicates(samples)
    for sample in zip(
        *(
            candidates[column].tolist()
            for column in ("id", "label", "content", "unit", "sha256", "pool")
        ),
        strict=True,
    ):
        units[sample[3]].append(sample)

    wanted = quotas(design)
    missing = wanted.copy()
    rows = []
    for unit in sorted(units, key=rank):
        members = sorted(units[unit], key=lambda sample: rank(sample[0]))
        for split, allowed_pool in POOLS.items():
            taken = []
            for sample_id, label, content, _, sha256, pool in members:
                stratum = Stratum(split, content, label)
                if pool in (allowed_pool, "any") and missing[stratum]:
                    missing[stratum] -= 1
                    taken.append((sample_id, split, label, content, unit, sha256))
            if taken:
                rows += taken
                break
        if len(rows) == wanted.total():
            return pd.DataFrame(sorted(rows), columns=COLUMNS)

    stratum, short = missing.most_common(1)[0]
    raise FlipbenchError(
        f"{stratum.split} needs {wanted[stratum]} {'fake' if stratum.label else 'real'} images of "
        f"'{stratum.content}', and the data can give it {wanted[stratum] - short}; "
        "lower `train`, `val` or `test`, or add images"
    )


def without_duplicates(samples: pd.DataFrame) -> pd.DataFrame:
    """Keeps the first id of identical files, or none where their labels disagree."""
    agreed = samples.groupby("sha256")["label"].transform("nunique") == 1
    return samples[agreed].sort_values("id").drop_duplicates("sha256")


def quotas(design: Design) -> Counter[Stratum]:
    """Both sides get half of a split, spread evenly over their content values."""
    counts: Counter[Stratum] = Counter()
    sizes = {"train": design.train, "val": design.val, "test": design.test}
    for split, size in sizes.items():
        half = size // 2
        common = half // 2 if split == "test" else round(design.strength * half)
        for side, common_label in ((design.fake_side, FAKE), (design.real_side, REAL)):
            for label, total in ((common_label, common), (1 - common_label, half - common)):
                each, spare = divmod(total, len(side))
                for position, content in enumerate(sorted(side)):
                    counts[Stratum(split, content, label)] = each + (position < spare)
    return counts
