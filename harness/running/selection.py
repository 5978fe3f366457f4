"""Which rows a command covers."""

from collections.abc import Sequence

from harness.config import Config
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
    rows = []
    for name, protocol in profile.protocols.items():
        if not (name in protocols if protocols else protocol.runs):
            continue
        chosen = named or [method for method in registry(config) if method.runs_on(protocol)]
        counts = [len(method.seeds_in(profile, protocol)) for method in chosen]
        limit = (min if named else max)(counts, default=0)
        if not set(seeds) <= set(range(limit)):
            raise FlipbenchError(
                f"profile '{profile_name}' gives this selection the seeds 0 to {limit - 1}; "
                "choose among them, or raise `seeds` or `ablation_seeds`"
            )
        split = data.split(name, protocol.design)
        for method in chosen:
            own = [
                seed for seed in method.seeds_in(profile, protocol) if not seeds or seed in seeds
            ]
            settings = method.settings(config, profile_name)
            rows.append(Row(profile_name, split, method, settings, tuple(own)))
    return rows
