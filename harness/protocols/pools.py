"""What every protocol does first: it drops copies, and orders names by their hashes."""

import hashlib

import pandas as pd

COLUMNS = ["id", "split", "label", "content", "unit", "sha256"]


def rank(split_seed: int, name: str) -> bytes:
    return hashlib.sha256(f"{split_seed}:{name}".encode()).digest()


def without_duplicates(samples: pd.DataFrame) -> pd.DataFrame:
    """Keeps the first id of identical files, or none where their labels disagree."""
    agreed = samples.groupby("sha256")["label"].transform("nunique") == 1
    return samples[agreed].sort_values("id").drop_duplicates("sha256")


def candidates(samples: pd.DataFrame) -> pd.DataFrame:
    """Where the publisher has no test split, its validation split serves as one."""
    pools = samples["pool"]
    if not (pools == "test").any():
        samples = samples.assign(pool=pools.replace("val", "test"))
    return without_duplicates(samples)
