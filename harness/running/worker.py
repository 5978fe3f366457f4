"""Computing one cell in its work folder. The only part of a run that needs torch."""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from harness import cache
from harness.config import Overrides
from harness.device import Device, pick_device
from harness.errors import FlipbenchError, NotApplicable
from harness.files import replacing
from harness.method import Method
from harness.protocols.presentation import Presentation
from harness.registry import Registered, import_class
from harness.running.cells import Cell, Row, require_local_files
from harness.running.provenance import identity, provenance, training_provenance
from harness.running.recovery import discard_damaged, within_memory
from harness.scoring.source import Source
from harness.training import checkpoint
from harness.training.experiment import Experiment
from harness.validation import validated

MODEL, STATE = "model.safetensors", "state.safetensors"


def checked(row: Row) -> tuple[Any, Any]:
    return checked_settings(row.method, row.settings, row.profile)


def checked_settings(method: Registered, overrides: Overrides, profile: str) -> tuple[Any, Any]:
    """The entry's class, a `Method` or a `Source`, and its settings."""
    kind = import_class(method.class_path, Method, Source)
    where = f"method '{method.name}' in profile '{profile}'"
    settings = validated(kind.Settings, overrides, where)
    require_local_files(settings.model_dump(mode="json"), where)
    if issubclass(kind, Source):
        _require_honest_role(method, trains=False)
    return kind, settings


def _require_honest_role(method: Registered, trains: bool) -> None:
    if trains and method.role == "external":
        raise FlipbenchError(
            f"'{method.name}' trains on the split, so it is not external; change its `fidelity`"
        )
    if not trains and method.fidelity != "external" and method.role != "control":
        raise FlipbenchError(f"'{method.name}' does not train here; give it `fidelity: external`")


def compute(cell: Cell, shown: Presentation, predict: bool = True) -> dict[str, Any]:
    """Trains and scores, as far as that is not done, and returns the cell's provenance."""
    model, scores = cell.folder / MODEL, _scores_path(cell)
    with cache.lock(cell.folder):
        discard_damaged(cell.folder)
        if not model.exists() or (predict and not scores.exists()):
            try:
                kind, _ = checked(cell.row)
                if issubclass(kind, Source):
                    _from_source(cell, shown, predict)
                else:
                    within_memory(partial(_from_method, cell, shown, predict))
            except NotApplicable:
                raise
            except FlipbenchError as error:
                raise FlipbenchError(f"{cell}: {error}") from error
        return checkpoint.load_record(model) | identity(cell)


def read_scores(cell: Cell) -> pd.DataFrame:
    return pd.read_parquet(_scores_path(cell))


def _from_method(cell: Cell, shown: Presentation, predict: bool, device: Device) -> None:
    model, state = cell.folder / MODEL, cell.folder / STATE
    experiment = Experiment(*checked(cell.row), cell.seed, shown.rows, shown.read, device)
    trains = any(parameter.requires_grad for parameter in experiment.method.parameters())
    _require_honest_role(cell.row.method, trains)
    if model.exists():
        checkpoint.load_trained_state(experiment.method, checkpoint.load(model, "model"))
    else:
        history = experiment.train(state, str(cell))
        record = provenance(cell, experiment.method.settings, experiment.device)
        if history:
            record |= training_provenance(cell, experiment, history)
        checkpoint.save(model, record, model=checkpoint.trained_state(experiment.method))
        state.unlink(missing_ok=True)
    if predict:
        _write_scores(cell, shown.scores_by_id(experiment.predict(str(cell))))


def _from_source(cell: Cell, shown: Presentation, predict: bool) -> None:
    kind, settings = checked(cell.row)
    if predict:
        scores = kind(settings).predict(shown.rows, shown.read, cell.seed)
        _write_scores(cell, shown.scores_by_id(scores))
    checkpoint.save(cell.folder / MODEL, provenance(cell, settings, pick_device()))


def _write_scores(cell: Cell, scores: pd.DataFrame) -> None:
    with replacing(_scores_path(cell)) as temporary:
        scores.to_parquet(temporary)


def _scores_path(cell: Cell) -> Path:
    return cell.folder / f"scores-{cell.key[:24]}.parquet"
