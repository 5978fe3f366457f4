"""The schema of `params.yaml`."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, JsonValue, StringConstraints, model_validator
from ruamel.yaml import YAML, YAMLError

from harness.errors import FlipbenchError, unknown
from harness.validation import Strict, validated

PARAMS = Path("params.yaml")

# Names go into file names and DVC's commands, and a dot would break DVC's look-up.
Name = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9_-]*$")]
ImportPath = Annotated[str, StringConstraints(pattern=r"^\w+(\.\w+)+$")]
# YAML reads a skin tone, or a folder called 7, as a number.
Content = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else value)]
Overrides = dict[str, JsonValue]
Role = Literal["detector", "rival", "external", "control", "ablation"]
TABLE_ROLES: list[Role] = ["detector", "rival", "external", "control"]


class Entry(Strict):
    """One method of the registry. A variant names a parent in `extends`, and may omit the rest."""

    class_path: ImportPath | None = Field(None, alias="class")
    extends: str | None = None
    title: str | None = None
    title_shows: list[str] = []
    citation: str | None = None
    fidelity: (
        Literal["checked port", "reconstruction", "adapted", "original", "external"] | None
    ) = None
    role: Role | None = None
    seeds: int | None = Field(None, gt=0)
    preset: str | None = None
    settings: Overrides = {}
    profiles: dict[str, Overrides] = {}
    notes: list[str] = []
    study: Name | None = None
    occlusion: bool = False


class Dataset(Strict):
    reader: ImportPath
    credit: str
    options: Overrides = {}
    part_of: Name | None = None
    obtain: str | None = None


class Drawing(Strict):
    dataset: str
    split_seed: int = 0
    equalise: bool = True


class Reversal(Drawing):
    """All that decides which images a reversal split holds."""

    fake_side: list[Content] = Field(min_length=1)
    real_side: list[Content] = Field(min_length=1)
    strength: float = Field(ge=0.5, le=1)
    train: int = Field(gt=0, multiple_of=2)
    val: int = Field(gt=0, multiple_of=2)
    test: int = Field(gt=0, multiple_of=4)
    even: bool = True
    test_from: Literal["test", "train"] = "test"
    avoids: list[str] = []
    """Protocols, of any profile, none of whose images or units this split may hold."""

    @model_validator(mode="after")
    def _contents_are_distinct(self) -> Self:
        contents = self.fake_side + self.real_side
        if repeated := sorted({name for name in contents if contents.count(name) > 1}):
            raise ValueError(f"content '{repeated[0]}' is listed twice; keep it on one side")
        return self


class Transfer(Drawing):
    """Likewise for a transfer split. A size of None takes all images."""

    tests: dict[str, Annotated[list[str], Field(min_length=1)]] = Field(min_length=1)
    """The datasets of each table, by its title."""
    frames: int | None = Field(None, gt=0)
    train: int | None = Field(None, ge=2)
    val: int | None = Field(None, ge=2)
    test: int | None = Field(None, ge=2)

    @property
    def test_sets(self) -> list[str]:
        return list(dict.fromkeys(name for names in self.tests.values() for name in names))


Design = Reversal | Transfer


class Degradations(Strict):
    jpeg: list[Annotated[int, Field(ge=1, le=100)]] = []
    blur: list[Annotated[float, Field(gt=0, le=100)]] = []
    resize: list[Annotated[float, Field(gt=0, le=4)]] = []


class Running(Strict):
    """What a protocol says beside its design."""

    runs: list[str] = list(TABLE_ROLES)
    skips: list[str] = []
    varies: str | None = None
    seeds: int | None = Field(None, gt=0)
    degradations: Degradations = Degradations()

    @property
    def in_table_1(self) -> bool:
        return isinstance(self, Reversal) and bool(self.runs) and not self.varies


class ReversalProtocol(Reversal, Running):
    @property
    def design(self) -> Reversal:
        return Reversal(**self.model_dump(include=set(Reversal.model_fields)))


class TransferProtocol(Transfer, Running):
    @property
    def design(self) -> Transfer:
        return Transfer(**self.model_dump(include=set(Transfer.model_fields)))


def _by_kind(protocol: Any) -> Any:
    """A union would report the faults of both kinds."""
    if not isinstance(protocol, dict):
        return protocol
    return (TransferProtocol if "tests" in protocol else ReversalProtocol).model_validate(protocol)


Protocol = Annotated[ReversalProtocol | TransferProtocol, BeforeValidator(_by_kind)]


class Profile(Strict):
    caption: str
    protocols: dict[Name, Protocol] = Field(min_length=1)
    seeds: int = Field(5, gt=0)
    ablation_seeds: int = Field(5, gt=0)
    presets: dict[str, Overrides] = {}
    settings_from: str | None = None


class Config(Strict):
    datasets: dict[Name, Dataset]
    methods: dict[Name, Entry]
    profiles: dict[Name, Profile]

    def profile(self, name: str) -> Profile:
        if name not in self.profiles:
            raise unknown("profile", name, self.profiles)
        return self.profiles[name]

    @property
    def protocols(self) -> dict[str, Protocol]:
        return {name: x for each in self.profiles.values() for name, x in each.protocols.items()}

    @model_validator(mode="after")
    def _avoided_splits_can_be_drawn(self) -> Self:
        for name, protocol in self.protocols.items():
            for avoided in protocol.avoids if isinstance(protocol, Reversal) else ():
                _require("protocol", avoided, self.protocols, f"`avoids` of {name}")
                other = self.protocols[avoided]
                if not isinstance(other, Reversal) or other.avoids:
                    raise ValueError(
                        f"{name}: `avoids` takes reversals that avoid none themselves, "
                        f"and '{avoided}' is not one"
                    )
        return self

    @model_validator(mode="after")
    def _names_resolve(self) -> Self:
        protocols: set[str] = set()
        presets = {name for profile in self.profiles.values() for name in profile.presets}
        runnable = {*get_args(Role), *presets, *self.methods}
        for profile_name, profile in self.profiles.items():
            _require("profile", profile.settings_from, self.profiles, profile_name)
            for name, protocol in profile.protocols.items():
                if name in protocols:
                    raise ValueError(f"two profiles have a protocol '{name}'; rename one")
                protocols.add(name)
                _require("dataset", protocol.dataset, self.datasets, name)
                for test_set in protocol.test_sets if isinstance(protocol, Transfer) else ():
                    _require("dataset", test_set, self.datasets, f"`tests` of {name}")
                    if test_set == "val":
                        raise ValueError("a test set cannot be called 'val'; rename the dataset")
                for chosen in protocol.runs:
                    _require("role, preset or method", chosen, runnable, name)
                if protocol.varies:
                    _require("protocol", protocol.varies, profile.protocols, f"`varies` of {name}")
                    base = profile.protocols[protocol.varies]
                    if base.varies or Transfer in (type(base.design), type(protocol.design)):
                        raise ValueError(
                            f"{name}: `varies` ties a reversal to one that varies no other"
                        )
        for name, entry in self.methods.items():
            _require("method", entry.extends, self.methods, name)
            _require("preset", entry.preset, presets, name)
            for profile_name in entry.profiles:
                _require("profile", profile_name, self.profiles, name)
        return self


def _require(kind: str, name: str | None, known: Any, where: str) -> None:
    if name is not None and name not in known:
        raise ValueError(f"{where}: {unknown(kind, name, known)}")


def parse_yaml(source: Path | str) -> Any:
    # YAML 1.2, as DVC reads it: `1e-4` is a number, and a repeated key is an error.
    try:
        return YAML(typ="safe").load(source)
    except YAMLError as error:
        raise FlipbenchError(
            f"{source} is not valid YAML: {' '.join(str(error).split())}"
        ) from error


def load_config() -> Config:
    if not PARAMS.is_file():
        raise FlipbenchError(f"no {PARAMS} here; run flipbench from the folder that holds it")
    return validated(Config, parse_yaml(PARAMS) or {}, str(PARAMS))
