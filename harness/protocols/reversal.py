"""Reversal splits: content predicts the label in training and validation, but not at test."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from harness.config import Reversal
from harness.datasets.reader import FAKE, REAL
from harness.errors import FlipbenchError, unknown
from harness.protocols.pools import COLUMNS, candidates, rank


class Stratum(NamedTuple):
    split: str
    contents: tuple[str, ...]
    label: int


def draw(
    samples: pd.DataFrame, design: Reversal, other_contents: Iterable[str] = ()
) -> pd.DataFrame:
    """Goes through the units in hashed order, and gives each to the first split that needs it."""
    wanted = quotas(design)
    present = set(samples["content"].unique())
    for _, contents, _ in wanted:
        if present.isdisjoint(contents):
            raise unknown("content value", contents[0], {*present, *other_contents})
    grouped = {content: contents for _, contents, _ in wanted for content in contents}
    # In the order in which the splits are offered a unit, with the publisher's pools for each.
    allowed = {"test": [str(design.test_from)], "val": ["val", "train"], "train": ["train"]}

    units = defaultdict(list)
    table = candidates(samples)
    columns = ("id", "label", "content", "unit", "sha256", "pool")
    for sample in zip(*(table[column].tolist() for column in columns), strict=True):
        units[sample[3]].append(sample)

    missing = wanted.copy()
    rows = []
    for unit in sorted(units, key=lambda unit: rank(design.split_seed, unit)):
        members = sorted(units[unit], key=lambda sample: rank(design.split_seed, sample[0]))
        for split, own_pools in allowed.items():
            taken = []
            for sample_id, label, content, _, sha256, pool in members:
                stratum = Stratum(split, grouped.get(content, ()), label)
                if (pool == "any" or pool in own_pools) and missing[stratum]:
                    missing[stratum] -= 1
                    taken.append((sample_id, split, label, content, unit, sha256))
            if taken:
                rows += taken
                break
        if len(rows) == design.train + design.val + design.test:
            return pd.DataFrame(sorted(rows), columns=COLUMNS)

    stratum, short = missing.most_common(1)[0]
    raise FlipbenchError(
        f"{stratum.split} needs {wanted[stratum]} {'fake' if stratum.label else 'real'} images of "
        f"{' or '.join(map(repr, stratum.contents))}, and the data can give it "
        f"{wanted[stratum] - short}; lower `train`, `val` or `test`, or add images"
    )


def quotas(design: Reversal) -> Counter[Stratum]:
    """Both sides get half of a split. With `even`, it is spread evenly over their values."""
    counts: Counter[Stratum] = Counter()
    sizes = {"train": design.train, "val": design.val, "test": design.test}
    for split, size in sizes.items():
        half = size // 2
        common = half // 2 if split == "test" else round(design.strength * half)
        for side, common_label in ((design.fake_side, FAKE), (design.real_side, REAL)):
            groups = [(content,) for content in sorted(side)] if design.even else [tuple(side)]
            for label, total in ((common_label, common), (1 - common_label, half - common)):
                each, spare = divmod(total, len(groups))
                for position, contents in enumerate(groups):
                    counts[Stratum(split, contents, label)] = each + (position < spare)
    return counts
