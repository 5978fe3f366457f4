"""Computing one cell in its work folder. The only part of a run that needs torch."""

from typing import Any

import pandas as pd

from harness import cache
from harness.datasets.pack import Pack
from harness.device import pick_device
from harness.errors import FlipbenchError
from harness.files import replacing
from harness.method import Method, Recipe
from harness.registry import import_class
from harness.running.cells import Cell, Row
from harness.running.provenance import provenance
from harness.training import checkpoint
from harness.training.experiment import Experiment
from harness.validation import validated

MODEL, STATE, SCORES = "model.safetensors", "state.safetensors", "scores.parquet"


def checked(row: Row) -> tuple[type[Method], Recipe]:
    method_class = import_class(row.method.class_path, Method)
    where = f"method '{row.method.name}' in profile '{row.profile}'"
    return method_class, validated(method_class.Settings, row.settings, where)


def compute(cell: Cell, pack: Pack, predict: bool = True) -> dict[str, Any]:
    """Trains and scores, as far as that is not done, and returns the cell's provenance."""
    model, state, scores = (cell.folder / name for name in (MODEL, STATE, SCORES))
    with cache.lock(cell.folder):
        if model.exists() and (scores.exists() or not predict):
            return checkpoint.load_record(model)
        try:
            experiment = Experiment(
                *checked(cell.row), cell.seed, cell.row.split.rows, pack.read, pick_device()
            )
            if model.exists():
                checkpoint.load_trained_state(experiment.method, checkpoint.load(model, "model"))
            else:
                record = provenance(cell, experiment, experiment.train(state, str(cell)))
                checkpoint.save(model, record, model=checkpoint.trained_state(experiment.method))
                state.unlink()
            if predict:
                with replacing(scores) as temporary:
                    experiment.predict(str(cell)).to_parquet(temporary)
        except FlipbenchError as error:
            raise FlipbenchError(f"{cell}: {error}") from error
        return checkpoint.load_record(model)


def read_scores(cell: Cell) -> pd.DataFrame:
    return pd.read_parquet(cell.folder / SCORES)
