"""Resolving an entry of the registry: its ancestors, its settings under a profile, its class."""

import sys
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from harness.config import TABLE_ROLES, Config, Entry, Overrides, Profile, Protocol, Role
from harness.errors import FlipbenchError, unknown
from harness.fingerprint import source_file


@dataclass(frozen=True)
class Registered:
    name: str
    title: str
    title_shows: list[str]
    class_path: str
    citation: str
    fidelity: str
    role: Role
    seeds: int | None
    preset: str | None
    variant_of: str | None
    """For an ablation, its nearest ancestor that is none."""
    study: str
    occlusion: bool
    lineage: tuple[Entry, ...]
    """The entry's ancestors, eldest first, then the entry itself."""

    @property
    def notes(self) -> list[str]:
        return [note for entry in self.lineage for note in entry.notes]

    @property
    def paper_settings(self) -> Overrides:
        return {name: value for entry in self.lineage for name, value in entry.settings.items()}

    def seeds_in(self, profile: Profile, protocol: Protocol) -> range:
        usual = profile.ablation_seeds if self.role == "ablation" else profile.seeds
        return range(self.seeds or usual)[: protocol.seeds]

    def runs_on(self, protocol: Protocol) -> bool:
        chosen = set(protocol.runs or TABLE_ROLES)
        by_preset = self.preset in chosen and self.role != "ablation"
        return (
            bool(by_preset or {self.role, self.name} & chosen) and self.name not in protocol.skips
        )

    def settings(self, config: Config, profile: str) -> Overrides:
        """What overrides the class's defaults: the preset, then each entry from the eldest on."""
        profiles = [name for name in (config.profile(profile).settings_from, profile) if name]
        layers = [config.profile(name).presets.get(self.preset or "", {}) for name in profiles]
        for entry in self.lineage:
            layers += [entry.settings, *(entry.profiles.get(name, {}) for name in profiles)]
        return {name: value for layer in layers for name, value in layer.items()}


def resolve(config: Config, name: str) -> Registered:
    if name not in config.methods:
        raise unknown("method", name, config.methods)
    names = [name]
    while parent := config.methods[names[0]].extends:
        if parent in names:
            raise FlipbenchError(f"method '{parent}' extends itself; break the circle in `extends`")
        names.insert(0, parent)
    lineage = tuple(config.methods[ancestor] for ancestor in names)

    def inherited(field: str) -> Any:
        return next(filter(None, (getattr(entry, field) for entry in reversed(lineage))), None)

    required = {field: inherited(field) for field in ("class_path", "citation", "fidelity")}
    for field, value in required.items():
        if value is None:
            key = field.removesuffix("_path")
            raise FlipbenchError(f"method '{name}' has no `{key}`; add it to the entry")
    entry, outside = lineage[-1], required["fidelity"] == "external"
    role = entry.role or ("external" if outside else "ablation" if entry.extends else "detector")
    parent_entry = resolve(config, entry.extends) if entry.extends and role == "ablation" else None
    return Registered(
        name=name,
        title=entry.title or name,
        title_shows=inherited("title_shows") or [],
        role=role,
        seeds=inherited("seeds") or (1 if outside else None),
        preset=inherited("preset"),
        variant_of=(parent_entry.variant_of or parent_entry.name) if parent_entry else None,
        study=inherited("study") or "variants",
        occlusion=entry.occlusion,
        lineage=lineage,
        **required,
    )


def registry(config: Config) -> list[Registered]:
    return [resolve(config, name) for name in config.methods]


def module_of(class_path: str) -> str:
    """The module that holds the class, which may be installed or lie in the workspace."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    module = class_path.rpartition(".")[0]
    if source_file(module) is None:
        raise FlipbenchError(
            f"no module '{module}' for '{class_path}'; correct params.yaml or install the module"
        )
    return module


def import_class(class_path: str, *bases: type) -> Any:
    module = import_module(module_of(class_path))
    classes = {
        name: value
        for name, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, bases) and value not in bases
    }
    name = class_path.rpartition(".")[2]
    if name not in classes:
        raise FlipbenchError(
            f"{module.__name__} has no subclass of {bases[0].__name__} called '{name}'; "
            f"correct params.yaml (it has: {', '.join(classes) or 'none'})"
        )
    return classes[name]
