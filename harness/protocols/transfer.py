"""Transfer splits: train on one dataset, and test on the held-out images of many."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from harness.config import Transfer
from harness.datasets.reader import FAKE, REAL
from harness.errors import FlipbenchError
from harness.progress import say
from harness.protocols import pools
from harness.protocols.pools import candidates, rank

COLUMNS = [*pools.COLUMNS, "video", "test_set"]
HELD_OUT_SHARES = {"test": 0.2, "val": 0.1}


def draw_training(samples: pd.DataFrame, design: Transfer) -> pd.DataFrame:
    divided = _divided(samples, design)
    parts = []
    for split, most in (("train", design.train), ("val", design.val)):
        part = _thinned(divided[divided["pool"] == split], most, design)
        for label, word in ((REAL, "real"), (FAKE, "fake")):
            if not (part["label"] == label).any():
                raise FlipbenchError(
                    f"{split} gets no {word} image from '{design.dataset}'; "
                    "add images, in at least three units of each label"
                )
        parts.append(part.assign(split=split, test_set=""))
    return _rows(parts)


def draw_test(
    name: str, samples: pd.DataFrame, design: Transfer, training: pd.DataFrame
) -> pd.DataFrame:
    """Ids get the set's name in front, because sets share real frames."""
    table = _divided(samples, design) if name == design.dataset else candidates(samples)
    table = table[table["pool"] == ("test" if (table["pool"] == "test").any() else "any")]
    if (seen := table["sha256"].isin(training["sha256"])).any():
        first = table["id"][seen].iloc[0]
        say(f"{name}: left out {seen.sum()} copies of training images, such as {first}")
    table = _thinned(table[~seen], design.test, design)
    if table.empty:
        raise FlipbenchError(f"'{name}' has no held-out image to test on; add some, or remove it")
    return _rows([table.assign(id=f"{name}:" + table["id"], split="test", test_set=name)])


def _divided(samples: pd.DataFrame, design: Transfer) -> pd.DataFrame:
    """The publisher's splits, with those that it lacks cut from its training units."""
    table = candidates(samples)
    order = pd.CategoricalDtype(["test", "val", "train"], ordered=True)
    pool = table["pool"].replace("any", "train").astype(order)
    # A unit that the dataset's own lists put in two splits keeps only its most held-out frames.
    table = table.assign(pool=pool.astype(str))[
        pool == pool.groupby(table["unit"]).transform("min")
    ]
    for split, share in HELD_OUT_SHARES.items():
        needed = split == "val" or design.dataset in design.test_sets
        if needed and not (table["pool"] == split).any():
            labels = table[table["pool"] == "train"].groupby("unit")["label"].agg(["min", "max"])
            for _, alike in labels.groupby(["min", "max"]):
                units = _shuffled(alike.index, design)
                chosen = units[: max(1, round(share * len(units)))] if len(units) > 1 else []
                table.loc[table["unit"].isin(chosen), "pool"] = split
    return table


def _thinned(table: pd.DataFrame, most: int | None, design: Transfer) -> pd.DataFrame:
    """Spreads `frames` over each video, then keeps `most` images with the labels' shares."""
    table = table.assign(video=table["video"].fillna(""))
    if design.frames:
        videos = table[table["video"] != ""].groupby("video")["id"]
        dropped = [name for _, ids in videos for name in _surplus(ids.tolist(), design.frames)]
        table = table[~table["id"].isin(dropped)]
    if most is None or len(table) <= most:
        return table
    fakes = int((table["label"] == FAKE).sum())
    kept_fakes = min(max(round(most * fakes / len(table)), fakes > 0), most - (fakes < len(table)))
    kept = [
        name
        for label, count in ((FAKE, kept_fakes), (REAL, most - kept_fakes))
        for name in _shuffled(table["id"][table["label"] == label], design)[:count]
    ]
    return table[table["id"].isin(kept)]


def _surplus(frames: list[str], wanted: int) -> list[str]:
    frames.sort(key=lambda name: ([int(number) for number in re.findall(r"\d+", name)], name))
    kept = set(np.linspace(0, len(frames) - 1, min(wanted, len(frames))).round())
    return [name for position, name in enumerate(frames) if position not in kept]


def _shuffled(names: Iterable[str], design: Transfer) -> list[str]:
    return sorted(names, key=lambda name: rank(design.split_seed, name))


def _rows(parts: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(parts)[COLUMNS].sort_values("id", ignore_index=True)
