"""The optional labels of a split's training images: generator, landmarks and aligned frame."""

import hashlib

import pandas as pd

from harness.files import digest

ANNOTATIONS = ["generator", "landmarks", "source"]


def annotations(rows: pd.DataFrame, samples: pd.DataFrame) -> pd.DataFrame:
    """By id. A column is there if any image has it; landmarks only if all have them."""
    trained_on = samples["id"].isin(rows["id"][rows["split"] == "train"])
    table = samples[["id", *ANNOTATIONS]][trained_on].dropna(axis="columns", how="all")
    if "landmarks" in table and table["landmarks"].isna().any():
        return table.drop(columns="landmarks")
    return table


def annotations_hash(rows: pd.DataFrame, samples: pd.DataFrame) -> str | None:
    table = annotations(rows, samples)
    if len(table.columns) == 1:
        return None
    points = hashlib.sha256()
    for landmarks in table.pop("landmarks") if "landmarks" in table else ():
        points.update(landmarks.tobytes())
    return digest(table.to_json(orient="records"), points.hexdigest())
