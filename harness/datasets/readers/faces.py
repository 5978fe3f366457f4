"""What the readers of face videos share."""

import re
from collections.abc import Iterable

from harness.datasets.reader import Pool

FACE = "face"
"""Their one content value."""
FFPP_FAKE = re.compile(r"(\d{3})_(\d{3})")


def ffpp_pairs(video_names: Iterable[str]) -> dict[str, str]:
    """By video name. FaceForensics++ swaps two videos' faces both ways, which makes one unit."""
    pairs: dict[str, str] = {}
    for fake in filter(None, map(FFPP_FAKE.fullmatch, sorted(video_names))):
        pairs |= dict.fromkeys((fake[0], *fake.groups()), "_".join(sorted(fake.groups())))
    return pairs


def most_held_out(pools: Iterable[Pool]) -> Pool:
    return min(pools, key=["test", "val", "train", "any"].index)
