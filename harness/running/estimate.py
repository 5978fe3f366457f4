"""How long a row's cells would take here."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from statistics import mean
from typing import Any

from harness.conformance.task import even_task
from harness.device import Device
from harness.files import digest
from harness.protocols.presentation import Presentation
from harness.running import worker
from harness.running.cells import Cell
from harness.running.costs import Costs, Sizes, in_turns, scoring, stepping, storing
from harness.running.recovery import within_memory
from harness.scoring.predictions import PredictionFile
from harness.training.experiment import Experiment

# A CPU times a step on no more pixels than these, and scales it up.
CPU_PIXELS = 32 * 96 * 96
SECONDS = 0.1


class Estimator:
    def __init__(self) -> None:
        self._measured: dict[str, tuple[Costs, str]] = {}
        self._counted_stores: set[tuple[str, str]] = set()

    def seconds(self, cells: Sequence[Cell], shown: Presentation) -> float:
        """Of one row's cells, without the start of the process."""
        row = cells[0].row
        kind, settings = worker.checked(row)
        if (key := digest(row.method.class_path, repr(settings))) not in self._measured:
            self._measured[key] = within_memory(partial(_measure, kind, settings))
        costs, store = self._measured[key]
        ran_here = any(Cell(row, seed).folder.exists() for seed in row.seeds)
        if ran_here or (store, row.split.protocol) in self._counted_stores:
            costs = replace(costs, store=0)
        self._counted_stores.add((store, row.split.protocol))

        sizes = Sizes(*(int((shown.rows["split"] == split).sum()) for split in Sizes._fields))
        steps = expected_steps(row.predictions, settings, sizes)
        trained = sum((cell.folder / worker.MODEL).exists() for cell in cells)
        seconds = partial(costs.seconds, sizes, settings.batch_size)
        views = getattr(settings, "views", 1)
        return seconds(steps, views, len(cells) - trained) + trained * sizes.test * costs.score


def expected_steps(stored: PredictionFile, settings: Any, sizes: Sizes) -> int:
    """The budget, or what stored seeds with that budget took, since a method may stop early."""
    records = stored.provenance().values() if stored.provenance_path.exists() else ()
    taken = [
        record["history"]["steps"][-1]
        for record in records
        if "history" in record
        and all(record["settings"][key] == getattr(settings, key) for key in ("steps", "epochs"))
    ]
    budget = settings.steps or settings.epochs * math.ceil(sizes.train / settings.batch_size)
    return round(mean(taken)) if taken else budget


def _measure(kind: Any, settings: Any, device: Device) -> tuple[Costs, str]:
    """The costs, and what names the method's stored features."""
    side, count = getattr(settings, "resolution", 224), settings.batch_size
    if device.kind == "cpu":
        count = min(count, CPU_PIXELS // side**2)
    count = max(count // 4 * 4, 4)
    rows, images = even_task(count, 4, count, max(side // 8 * 8, 8), "JPEG")
    sample = settings.model_copy(update={"batch_size": count})
    experiment = Experiment(kind, sample, 0, rows, images.__getitem__, device)
    method = experiment.method
    if frozen := method.frozen:
        method.frozen = replace(frozen, views=1)
    trains = any(parameter.requires_grad for parameter in method.parameters())
    (step,) = in_turns(stepping(experiment), seconds=SECONDS) if trains else (0.0,)
    score, store = in_turns(scoring(experiment), storing(experiment), seconds=SECONDS)
    costs = Costs(step * settings.batch_size / count, score / count, store / count)
    return costs, repr(frozen and (frozen.identity, frozen.branches, method.train_transforms))
