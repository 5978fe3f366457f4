"""Stored splits: `splits/<protocol>.csv`, with its design and checksum in `<protocol>.json`."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from harness.config import Design
from harness.datasets.pack import Pack, source_variable
from harness.errors import FlipbenchError
from harness.files import digest, read_record, write_record, write_text
from harness.protocols.reversal import COLUMNS


@dataclass(frozen=True)
class Split:
    protocol: str
    design: Design
    rows: pd.DataFrame
    annotations: str | None = None
    """A hash of the training images' optional labels, which stay in the dataset."""

    @cached_property
    def identity(self) -> str:
        """All of the split that a method can see."""
        return digest(self.checksum, sorted(self.design.fake_side), self.annotations)

    @cached_property
    def checksum(self) -> str:
        """Of the rows, not the file, so that row order and line endings do not matter."""
        rows = self.rows.sort_values("id")
        return digest([rows[column].tolist() for column in COLUMNS])

    def labelled(self, pack: Pack) -> pd.DataFrame:
        """The rows with their side (1 for the fake side), and the training images' annotations."""
        rows = self.rows.assign(side=self.rows["content"].isin(self.design.fake_side).astype(int))
        return rows.merge(_annotations(rows, pack), on="id", how="left")

    def check_against(self, pack: Pack) -> None:
        matched = self.rows.merge(pack.samples, on=["id", "sha256"], how="left", indicator=True)
        lacking = matched["id"][matched["_merge"] == "left_only"]
        if lacking.size:
            raise FlipbenchError(
                f"{lacking.size} images of {self.protocol} are missing or changed in the data, "
                f"such as '{lacking.iloc[0]}'; point {source_variable(self.design.dataset)} at a "
                f"complete copy, or delete {manifest_path(self.protocol)} to draw a new split"
            )
        if annotations_hash(self.rows, pack) != self.annotations:
            raise FlipbenchError(
                f"the generators, landmarks or source frames of {self.protocol} have changed in "
                f"the data; restore them, or delete {manifest_path(self.protocol)} to accept them"
            )


def annotations_hash(rows: pd.DataFrame, pack: Pack) -> str | None:
    table = _annotations(rows, pack)
    return digest(table.to_json(orient="records")) if len(table.columns) > 1 else None


def _annotations(rows: pd.DataFrame, pack: Pack) -> pd.DataFrame:
    return pack.annotations(rows["id"][rows["split"] == "train"])


def manifest_path(protocol: str) -> Path:
    return Path("splits") / f"{protocol}.csv"


def write_split(split: Split) -> None:
    path = manifest_path(split.protocol)
    # Until the new rows are in place the split counts as undrawn, never as edited.
    path.unlink(missing_ok=True)
    record = {"design": split.design.model_dump(), "checksum": split.checksum}
    if split.annotations:
        record["annotations"] = split.annotations
    write_record(path.with_suffix(".json"), record)
    write_text(path, split.rows.to_csv(index=False, lineterminator="\n"))


def read_split(protocol: str) -> Split | None:
    path = manifest_path(protocol)
    if not path.exists():
        return None
    record = read_record(path.with_suffix(".json"))
    edited = FlipbenchError(
        f"{path} was changed after it was drawn; restore it from git, or delete it to draw it again"
    )
    try:
        rows = pd.read_csv(path, dtype=str, keep_default_na=False)[COLUMNS].astype({"label": int})
    except (KeyError, ValueError) as error:
        raise edited from error
    split = Split(protocol, Design(**record["design"]), rows, record.get("annotations"))
    if split.checksum != record["checksum"]:
        raise edited
    return split
