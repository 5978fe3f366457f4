"""Stored occlusion maps: by image, the fall in confidence when each square of it is covered."""

from pathlib import Path
from typing import Any

import numpy as np

from harness.files import read_record, write_record
from harness.scoring.predictions import PredictionFile

SEED = 0
Maps = dict[str, np.ndarray]


class OcclusionFile:
    def __init__(self, predictions: PredictionFile) -> None:
        self.predictions = predictions
        folder, protocol = predictions.path.parents[2], predictions.path.parent.name
        self.path = Path(folder, "occlusion", protocol, predictions.provenance_path.name)

    def maps(self, code: str | None = None) -> Maps:
        """Those of the model whose predictions are stored. With `code`, only if that made them."""
        record = read_record(self.path) if self.path.exists() else {}
        if not record or record["model"] != self._model() or code not in (None, record["code"]):
            return {}
        return {name: np.array(rows) for name, rows in record["maps"].items()}

    def store(self, maps: Maps, code: str) -> None:
        rounded = {
            name: [[float(f"{value:.4g}") for value in row] for row in values]
            for name, values in maps.items()
        }
        write_record(self.path, {"model": self._model(), "code": code, "maps": rounded})

    def _model(self) -> dict[str, Any]:
        record = self.predictions.provenance().get(SEED, {})
        return {name: record.get(name) for name in ("key", "scores")}
