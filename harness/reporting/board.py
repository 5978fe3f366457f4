"""A profile's results, arranged as the sections of a report need them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from harness.config import TABLE_ROLES, Config, Profile, Reversal
from harness.reporting.results import Result

ByMethod = dict[str, Result]


@dataclass(frozen=True)
class Board:
    config: Config
    profile_name: str
    results: list[Result]

    @property
    def profile(self) -> Profile:
        return self.config.profile(self.profile_name)

    @cached_property
    def protocols(self) -> dict[str, ByMethod]:
        protocols: dict[str, ByMethod] = {}
        for result in self.results:
            protocols.setdefault(result.row.split.protocol, {})[result.row.method.name] = result
        return protocols

    @cached_property
    def own(self) -> dict[str, ByMethod]:
        """The protocols that are no variation of another."""
        settings = self.profile.protocols
        return {name: each for name, each in self.protocols.items() if not settings[name].varies}

    @cached_property
    def main(self) -> dict[str, ByMethod]:
        """Those of Table 1."""
        return {
            name: results
            for name, results in self.own.items()
            if self.profile.protocols[name].in_table_1 and in_table_order(results)
        }

    def by_method(self, chosen: Callable[[ByMethod], list[Result]]) -> dict[str, list[Result]]:
        """The chosen results of Table 1's protocols, in the registry's order."""
        methods: dict[str, list[Result]] = {name: [] for name in self.config.methods}
        for results in self.main.values():
            for result in chosen(results):
                methods[result.row.method.name].append(result)
        return {name: own for name, own in methods.items() if own}


def in_table_order(results: ByMethod) -> list[Result]:
    """Without the ablations."""
    return [x for role in TABLE_ROLES for x in results.values() if x.row.method.role == role]


def contenders(results: ByMethod) -> list[Result]:
    """The finished rows of a table, without its controls."""
    return [x for x in in_table_order(results) if x.complete and x.row.method.role != "control"]


def is_reversal(result: Result) -> bool:
    return isinstance(result.row.split.design, Reversal)
