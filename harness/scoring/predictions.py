"""Stored predictions: one Parquet file for a method on a protocol, and its provenance as JSON."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from harness import cache
from harness.errors import FlipbenchError
from harness.files import FORMAT, check_format, digest, read_record, replacing, write_record


def scores_digest(scores: pd.DataFrame) -> str:
    """Of one seed's values, so that their order and the Parquet writer's version do not matter."""
    scores = scores.dropna(axis="columns", how="all").sort_values("id")
    return digest({column: scores[column].tolist() for column in scores.columns})


class PredictionFile:
    def __init__(self, profile: str, protocol: str, method: str) -> None:
        self.path = Path("reports", profile, "predictions", protocol, f"{method}.parquet")
        self.provenance_path = self.path.with_suffix(".json")
        self.refusal_path = self.path.with_suffix(".not-applicable.json")

    def fingerprints(self) -> dict[int, str]:
        """What each stored seed was made from."""
        if not self.path.exists():
            return {}
        try:
            record = json.loads(pq.read_schema(self.path).metadata[b"flipbench"])
        except (pa.ArrowInvalid, KeyError, TypeError) as error:
            raise FlipbenchError(
                f"{self.path} is damaged; restore it from git, or delete it to compute it again"
            ) from error
        return {int(seed): key for seed, key in check_format(record, self.path)["seeds"].items()}

    def scores(self) -> pd.DataFrame:
        return pd.read_parquet(self.path)

    def provenance(self) -> dict[int, dict[str, Any]]:
        seeds = read_record(self.provenance_path)["seeds"]
        return {int(seed): record for seed, record in seeds.items()}

    def refusal(self, fingerprint: str | None = None) -> str | None:
        """Why the method is not defined on the split. With a fingerprint, only if that said so."""
        record = read_record(self.refusal_path) if self.refusal_path.exists() else {}
        return record.get("reason") if fingerprint in (None, record.get("fingerprint")) else None

    def store_refusal(self, fingerprint: str, reason: str) -> None:
        write_record(self.refusal_path, {"fingerprint": fingerprint, "reason": reason})

    def store(self, seed: int, scores: pd.DataFrame, record: dict[str, Any]) -> None:
        """Adds or replaces one seed, and keeps the others."""
        record = record | {"scores": scores_digest(scores)}
        with cache.lock(self.path):
            fingerprints, records = self.fingerprints(), {}
            if fingerprints:
                records, earlier = self.provenance(), self.scores()
                scores = pd.concat([earlier[earlier["seed"] != seed], scores])
            scores = scores.dropna(axis="columns", how="all").sort_values(["seed", "id"])
            fingerprints[seed], records[seed] = record["fingerprint"], record
            header = json.dumps({"format": FORMAT, "seeds": fingerprints}, sort_keys=True)
            table = pa.Table.from_pandas(scores, preserve_index=False)
            # The Parquet file goes last, because it is what marks the seed as done.
            write_record(self.provenance_path, {"seeds": dict(sorted(records.items()))})
            with replacing(self.path) as temporary:
                table = table.replace_schema_metadata({"flipbench": header})
                pq.write_table(table, temporary, compression="zstd")
            self.refusal_path.unlink(missing_ok=True)
