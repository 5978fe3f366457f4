"""Cells and their keys. A cell is one method with one seed on one protocol."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from harness import cache
from harness.backbones.weights import LOCAL, weights_identity
from harness.config import Overrides
from harness.files import digest
from harness.fingerprint import code_hash
from harness.protocols.manifest import Split
from harness.registry import Registered, module_of
from harness.scoring.predictions import PredictionFile

ENGINE = "harness.training.experiment"


@dataclass(frozen=True)
class Row:
    """One method on one protocol: the cells that make a row of a table."""

    profile: str
    split: Split
    method: Registered
    settings: Overrides
    seeds: tuple[int, ...]

    @cached_property
    def code(self) -> str:
        return code_hash(ENGINE, module_of(self.method.class_path))

    @cached_property
    def fingerprint(self) -> str:
        """All that can change the numbers, apart from the seed. The code holds the defaults."""
        return digest(
            self.split.checksum, self.method.class_path, portable(self.settings), self.code
        )

    @property
    def predictions(self) -> PredictionFile:
        return PredictionFile(self.profile, self.split.protocol, self.method.name)

    def missing(self) -> list["Cell"]:
        stored = self.predictions.fingerprints()
        return [Cell(self, seed) for seed in self.seeds if stored.get(seed) != self.fingerprint]


@dataclass(frozen=True)
class Cell:
    row: Row
    seed: int

    @property
    def key(self) -> str:
        return digest(self.row.fingerprint, self.seed)

    @property
    def folder(self) -> Path:
        return cache.location("cells", self.key)

    def __str__(self) -> str:
        return f"{self.row.split.protocol} {self.row.method.name} seed {self.seed}"


def portable(settings: Overrides) -> Overrides:
    """The settings with each folder of weights named by its contents, not by its place."""
    return {
        name: LOCAL + weights_identity(value)
        if isinstance(value, str) and value.startswith(LOCAL)
        else value
        for name, value in settings.items()
    }
