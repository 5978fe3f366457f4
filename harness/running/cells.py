"""Cells and their keys. A cell is one method with one seed on one protocol."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import JsonValue

from harness import cache
from harness.backbones.weights import FILE, LOCAL, weights_identity
from harness.config import Config, Overrides, Protocol
from harness.errors import FlipbenchError
from harness.files import digest
from harness.fingerprint import code_hash
from harness.protocols.manifest import Split
from harness.protocols.treatments import Degradation
from harness.registry import Registered, module_of
from harness.scoring.predictions import PredictionFile

ENGINE = "harness.training.experiment"
PYTHON = "python:"


@dataclass(frozen=True)
class Row:
    """One method on one protocol: the cells that make a row of a table."""

    profile: str
    split: Split
    method: Registered
    settings: Overrides
    seeds: tuple[int, ...]
    degradations: tuple[Degradation, ...] = ()

    @cached_property
    def code(self) -> str:
        return code_hash(ENGINE, module_of(self.method.class_path))

    @cached_property
    def fingerprint(self) -> str:
        """All that can change the numbers, apart from the seed. The code holds the defaults."""
        return self.fingerprint_with(self.code)

    def fingerprint_with(self, code: str) -> str:
        degraded = [[str(x), code_hash(type(x).__module__)] for x in self.degradations]
        return digest(self.split.identity, *self._method, code, *degraded)

    @cached_property
    def training_fingerprint(self) -> str:
        """Leaves out the tests, so that a new test set or degradation retrains nothing."""
        return digest(self.split.training_identity, *self._method, self.code)

    @cached_property
    def _method(self) -> tuple[object, ...]:
        return self.method.class_path, portable(self.settings)

    @property
    def has_its_files(self) -> bool:
        """Those that its settings name. Without them, the fingerprint is not known."""
        return all(_location(str(x)).exists() for x in self.settings.values() if is_local(x))

    @property
    def predictions(self) -> PredictionFile:
        return PredictionFile(self.profile, self.split.protocol, self.method.name)

    @property
    def not_applicable(self) -> str | None:
        """The reason, if a run has found that the method is not defined on this split."""
        return self.predictions.refusal(self.fingerprint)

    def missing(self) -> list["Cell"]:
        if self.not_applicable:
            return []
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
        return cache.location("cells", digest(self.row.training_fingerprint, self.seed))

    def __str__(self) -> str:
        return f"{self.row.split.protocol} {self.row.method.name} seed {self.seed}"


def row_of(config: Config, profile: str, split: Split, method: Registered) -> Row:
    """With all of its seeds."""
    protocol = config.profile(profile).protocols[split.protocol]
    seeds = tuple(method.seeds_in(config.profile(profile), protocol))
    settings = method.settings(config, profile)
    return Row(profile, split, method, settings, seeds, degradations_of(protocol))


def degradations_of(protocol: Protocol) -> tuple[Degradation, ...]:
    listed = (Degradation(kind, x) for kind, amounts in protocol.degradations for x in amounts)
    return tuple(dict.fromkeys(listed))


def is_local(value: object) -> bool:
    return isinstance(value, str) and value.startswith((LOCAL, FILE))


def portable(settings: Overrides) -> Overrides:
    """The settings with each file, folder and function named by its contents, not by its place."""
    return {name: _by_contents(value) for name, value in settings.items()}


def require_local_files(settings: Overrides, where: str) -> None:
    for name, value in settings.items():
        if is_local(value) and not _location(str(value)).exists():
            raise FlipbenchError(
                f"{where}: `{name}` names {_location(str(value))}, which does not exist; "
                "put it there, or correct the setting"
            )


def _location(value: str) -> Path:
    return Path(value.partition(":")[2]).expanduser()


def _by_contents(value: JsonValue) -> JsonValue:
    if not isinstance(value, str):
        return value
    if value.startswith(PYTHON):
        return f"{value}@{code_hash(module_of(value.removeprefix(PYTHON)))}"
    # A report needs no weights, so one that is missing is an error only when a cell must run.
    if is_local(value) and _location(value).exists():
        return f"{value.partition(':')[0]}:{weights_identity(value)}"
    return value
