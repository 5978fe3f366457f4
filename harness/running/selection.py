"""Which rows a command covers."""

from collections.abc import Sequence

from harness.config import TABLE_ROLES, Config
from harness.errors import FlipbenchError
from harness.registry import registry, resolve
from harness.running.cells import Row
from harness.running.data import Data


def select(
    config: Config,
    data: Data,
    profile_name: str,
    protocols: Sequence[str] = (),
    methods: Sequence[str] = (),
    seeds: Sequence[int] = (),
) -> list[Row]:
    """By default, the roles that each protocol `runs`. What is named runs in any case."""
    profile = config.profile(profile_name)
    named = [resolve(config, name) for name in dict.fromkeys(methods)]
    for name in protocols:
        if name not in profile.protocols:
            raise FlipbenchError(
                f"profile '{profile_name}' has no protocol '{name}'; "
                f"choose from {', '.join(profile.protocols)}, or pass another --profile"
            )
    counts = [len(method.seeds_in(profile)) for method in named] or [profile.seeds]
    if not set(seeds) <= set(range(min(counts))):
        raise FlipbenchError(
            f"profile '{profile_name}' gives this selection the seeds 0 to {min(counts) - 1}; "
            "choose among them, or raise `seeds` or `ablation_seeds`"
        )
    rows = []
    for name, protocol in profile.protocols.items():
        if not (name in protocols if protocols else protocol.runs):
            continue
        split = data.split(name, protocol.design)
        roles = protocol.runs or TABLE_ROLES
        for method in named or [method for method in registry(config) if method.role in roles]:
            chosen = [seed for seed in method.seeds_in(profile) if not seeds or seed in seeds]
            settings = method.settings(config, profile_name)
            rows.append(Row(profile_name, split, method, settings, tuple(chosen)))
    return rows
