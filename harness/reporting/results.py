"""A profile's stored predictions, summarised over seeds."""

import math
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from scipy.special import stdtrit

from harness.config import Config
from harness.errors import FlipbenchError
from harness.protocols.manifest import read_split
from harness.registry import registry
from harness.reporting.bootstrap import Estimate
from harness.reporting.metrics import metrics
from harness.running.cells import Row, row_of
from harness.scoring.occlusion_maps import Maps, OcclusionFile
from harness.scoring.threshold import called_fake

LEADERBOARD_COLUMNS = [
    "protocol", "method", "test", "metric", "mean", "std", "ci_low", "ci_high", "seeds",
]  # fmt: skip


@dataclass(frozen=True, eq=False)
class Result:
    row: Row
    by_seed: pd.DataFrame = field(default_factory=pd.DataFrame)
    """One line for each seed that counts, and one column for each (test, metric)."""
    scored: list[pd.DataFrame] = field(default_factory=list)
    """For each of those seeds, the held-out rows of the split with their predictions."""
    records: dict[int, dict[str, Any]] = field(default_factory=dict)
    maps: Maps = field(default_factory=dict)
    stale: bool = False
    split_is_current: bool = True
    not_applicable: str | None = None
    collapsed_seeds: int = 0
    estimates: dict[tuple[str, str], Estimate] = field(default_factory=dict)
    """Those that have been asked for."""

    @property
    def provenance(self) -> dict[str, Any]:
        """Of the first seed."""
        return next(iter(self.records.values()), {})

    @property
    def complete(self) -> bool:
        return len(self.by_seed) == len(self.row.seeds)

    def summary(self, test: str, metric: str) -> dict[str, float]:
        """NaN while a seed is missing: a mean over the seeds that finished would mislead."""
        if not self.complete:
            return dict.fromkeys(("mean", "std", "ci_low", "ci_high"), math.nan)
        values = self.by_seed[test, metric].to_numpy()
        mean, std = float(values.mean()), float(values.std(ddof=1)) if values[1:].size else math.nan
        margin = stdtrit(len(values) - 1, 0.975) * std / math.sqrt(len(values))
        return {
            "mean": mean,
            "std": std,
            "ci_low": max(mean - margin, 0.0),
            "ci_high": min(mean + margin, 1.0),
        }


def load_results(config: Config, profile_name: str) -> list[Result]:
    """Every registered method that has predictions or should have, in the registry's order."""
    profile = config.profile(profile_name)
    results = []
    for name, protocol in profile.protocols.items():
        if (split := read_split(name)) is None:
            continue
        for method in registry(config):
            row = row_of(config, profile_name, split, method)
            expected = protocol.runs and method.runs_on(protocol)
            stored = row.predictions
            if expected or stored.refusal_path.exists() or stored.path.exists():
                results.append(_result(row, split_is_current=split.design == protocol.design))
    return results


def leaderboard(results: list[Result]) -> pd.DataFrame:
    lines = [
        {"protocol": result.row.split.protocol, "method": result.row.method.name}
        | {"test": test, "metric": metric, "seeds": len(result.by_seed)}
        | result.summary(test, metric)
        for result in results
        for test, metric in result.by_seed.columns.to_numpy()
    ]
    return pd.DataFrame(lines, columns=LEADERBOARD_COLUMNS)


def _result(row: Row, split_is_current: bool) -> Result:
    fingerprints = {} if row.not_applicable else row.predictions.fingerprints()
    if not fingerprints and (reason := row.predictions.refusal()):
        return Result(row, stale=not row.not_applicable, not_applicable=reason)
    records = row.predictions.provenance() if fingerprints else {}
    if unrecorded := fingerprints.keys() - records.keys():
        raise FlipbenchError(
            f"{row.predictions.provenance_path} lacks seed {min(unrecorded)}; restore it from git"
        )
    stored = {
        seed: fingerprint
        for seed, fingerprint in fingerprints.items()
        if seed in row.seeds and records[seed]["split"] == row.split.checksum
    }
    if not stored:
        return Result(row)
    # Seeds from different settings or code are never averaged together.
    shown = row.fingerprint if row.fingerprint in stored.values() else stored[min(stored)]
    predictions = row.predictions.scores()
    scored = {
        seed: joined(row, predictions[predictions["seed"] == seed])
        for seed in sorted(stored)
        if stored[seed] == shown
    }
    pools = (table["score"][table["split"] == "test"].to_numpy() for table in scored.values())
    return Result(
        row,
        pd.DataFrame([metrics(table, row.split.design) for table in scored.values()], list(scored)),
        list(scored.values()),
        {seed: records[seed] for seed in scored},
        OcclusionFile(row.predictions).maps() if row.method.occlusion else {},
        stale=shown != row.fingerprint or not split_is_current,
        split_is_current=split_is_current,
        collapsed_seeds=sum(len(set(called_fake(scores))) == 1 for scores in pools),
    )


def joined(row: Row, predictions: pd.DataFrame) -> pd.DataFrame:
    held_out = row.split.rows[row.split.rows["split"] != "train"]
    scores = predictions.filter(regex=r"^(id|score(\+.*)?|uncertainty|conflict)$")
    scores = scores.dropna(axis="columns", how="all")
    joined = held_out.merge(scores, on="id", how="left")
    if len(joined) != len(held_out) or "score" not in joined or joined["score"].isna().any():
        raise FlipbenchError(
            f"{row.predictions.path} does not score each image of the split once; "
            "restore it from git, or delete it to compute it again"
        )
    return joined
