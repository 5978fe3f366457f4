"""Stored splits: `splits/<protocol>.csv`, with its design and checksum in `<protocol>.json`."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd

from harness.config import Design, Reversal, Transfer
from harness.errors import FlipbenchError
from harness.files import digest, read_record, write_record, write_text
from harness.fingerprint import code_hash
from harness.protocols import pools, transfer
from harness.protocols.screening import Screening
from harness.protocols.treatments import Equalisation

TRAINING, TEST_POOL = "(training)", "(test pool)"
"""Names of parts. The other parts of a transfer split are named after their datasets."""


@dataclass(frozen=True)
class Split:
    protocol: str
    design: Design
    rows: pd.DataFrame
    annotations: str | None = None
    """A hash of the training images' optional labels, which stay in the dataset."""
    screenings: dict[str, Screening] = field(default_factory=dict)
    """By part."""

    @cached_property
    def identity(self) -> str:
        """All of the split that a method can see."""
        return self._identity(self.checksum, list(self.parts))

    @cached_property
    def training_identity(self) -> str:
        """All of it that a trained model depends on."""
        return self._identity(_checksum(self.parts[TRAINING]), [TRAINING])

    @cached_property
    def checksum(self) -> str:
        """Of the rows, not the file, so that row order and line endings do not matter."""
        return _checksum(self.rows)

    @cached_property
    def parts(self) -> dict[str, pd.DataFrame]:
        """Training with validation, then each test set."""
        is_test = self.rows["split"] == "test"
        training, tested = {TRAINING: self.rows[~is_test]}, self.rows[is_test]
        if isinstance(self.design, Reversal):
            return training | {TEST_POOL: tested}
        sets = {name: tested[tested["test_set"] == name] for name in self.design.test_sets}
        return training | {name: rows for name, rows in sets.items() if len(rows)}

    @property
    def fake_side(self) -> list[str]:
        return self.design.fake_side if isinstance(self.design, Reversal) else []

    def dataset_of(self, part: str) -> str:
        return self.design.dataset if part in (TRAINING, TEST_POOL) else part

    def equalisation(self, part: str) -> Equalisation:
        return self.screenings.get(part, Screening()).equalisation

    def _identity(self, checksum: str, parts: list[str]) -> str:
        treated = {part: asdict(x) for part in parts if (x := self.equalisation(part))}
        treatments = [treated, code_hash(Equalisation.__module__)] if treated else []
        return digest(checksum, sorted(self.fake_side), self.annotations, *treatments)


def _checksum(rows: pd.DataFrame) -> str:
    rows = rows.sort_values("id")
    return digest([rows[column].tolist() for column in rows.columns])


def manifest_path(protocol: str) -> Path:
    return Path("splits") / f"{protocol}.csv"


def write_split(split: Split) -> None:
    path = manifest_path(split.protocol)
    # Until the new rows are in place the split counts as undrawn, never as edited.
    path.unlink(missing_ok=True)
    record = {"design": split.design.model_dump(), "checksum": split.checksum}
    record["audit"] = {part: asdict(found) for part, found in split.screenings.items()}
    if split.annotations:
        record["annotations"] = split.annotations
    write_record(path.with_suffix(".json"), record)
    write_text(path, split.rows.to_csv(index=False, lineterminator="\n"))


def read_split(protocol: str) -> Split | None:
    path = manifest_path(protocol)
    if not path.exists():
        return None
    record = read_record(path.with_suffix(".json"))
    design = (Transfer if "tests" in record["design"] else Reversal)(**record["design"])
    columns = transfer.COLUMNS if isinstance(design, Transfer) else pools.COLUMNS
    edited = FlipbenchError(
        f"{path} was changed after it was drawn; restore it from git, or delete it to draw it again"
    )
    try:
        rows = pd.read_csv(path, dtype=str, keep_default_na=False)[columns].astype({"label": int})
    except (KeyError, ValueError) as error:
        raise edited from error
    screenings = {
        part: Screening(**found | {"equalisation": Equalisation(**found["equalisation"])})
        for part, found in record["audit"].items()
    }
    split = Split(protocol, design, rows, record.get("annotations"), screenings)
    if split.checksum != record["checksum"]:
        raise edited
    return split
