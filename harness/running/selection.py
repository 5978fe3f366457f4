"""Which rows a command covers."""

from collections.abc import Sequence
from dataclasses import replace

from harness.config import Config
from harness.errors import FlipbenchError, MissingData
from harness.progress import say
from harness.registry import Registered, registry, resolve
from harness.running.cells import Row, row_of
from harness.running.data import Data


def select(
    config: Config,
    data: Data,
    profile_name: str,
    protocols: Sequence[str] = (),
    methods: Sequence[str] = (),
    seeds: Sequence[int] = (),
    variations: bool = True,
) -> list[Row]:
    """By default, what each protocol `runs`, where its data is here. What is named must run."""
    profile = config.profile(profile_name)
    named = [resolve(config, name) for name in dict.fromkeys(methods)]
    require_protocols(config, profile_name, protocols)
    rows, left_out = [], []
    for name, protocol in profile.protocols.items():
        if not (name in protocols if protocols else protocol.runs):
            continue
        chosen = named or [method for method in registry(config) if method.runs_on(protocol)]
        counts = [len(method.seeds_in(profile, protocol)) for method in chosen]
        limit = (min if named else max)(counts, default=0)
        if protocol.varies and not protocols:
            chosen = [method for method in chosen if method.runs_on(protocol)]
            if not (chosen and variations):
                continue
        elif not set(seeds) <= set(range(limit)):
            raise FlipbenchError(
                f"profile '{profile_name}' gives this selection the seeds 0 to {limit - 1}; "
                "choose among them, or raise `seeds` or `ablation_seeds`"
            )
        try:
            rows += _rows(config, data, profile_name, name, chosen, seeds)
        except MissingData as missing:
            left_out.append(f"{name} cannot run, because {missing}")
    failed = left_out and (protocols or not rows)
    for reason in left_out[: -1 if failed else None]:
        say(reason)
    if failed:
        raise FlipbenchError(left_out[-1])
    return rows


def require_protocols(config: Config, profile: str, protocols: Sequence[str]) -> None:
    known = config.profile(profile).protocols
    for name in protocols:
        if name not in known:
            raise FlipbenchError(
                f"profile '{profile}' has no protocol '{name}'; "
                f"choose from {', '.join(known)}, or pass another --profile"
            )


def _rows(
    config: Config,
    data: Data,
    profile: str,
    protocol: str,
    methods: list[Registered],
    seeds: Sequence[int],
) -> list[Row]:
    split = data.split(protocol, config.profile(profile).protocols[protocol].design)
    rows = [row_of(config, profile, split, method) for method in methods]
    if seeds:
        rows = [replace(row, seeds=tuple(x for x in row.seeds if x in seeds)) for row in rows]
    if any(row.missing() for row in rows):
        data.present(split)  # A stored split needs its data only now.
    return rows
