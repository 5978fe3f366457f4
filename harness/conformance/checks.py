"""The checks. Each has a name, and gives what is wrong or else None."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.metrics import roc_auc_score

from harness.conformance.task import separable_task
from harness.device import Device
from harness.features.feed import Feed
from harness.method import Method, Progress
from harness.scoring.source import Source
from harness.scoring.threshold import called_fake
from harness.training import checkpoint
from harness.training.experiment import Experiment

Findings = Iterator[tuple[str, str | None]]
NewExperiment = Callable[[], Experiment]

LEAST_ACCURACY = 0.8
ROUNDING = {"fp32": 1e-4, "bf16": 5e-2}


def conformance(kind: Any, settings: Any, device: Device) -> dict[str, str | None]:
    rows, images = separable_task()
    if issubclass(kind, Source):
        return dict(_source_findings(kind(settings), rows, images.__getitem__))
    # The shuffled control is meant not to learn, but its method must be able to.
    settings = settings.model_copy(update={"shuffle_labels": False})
    new = partial(Experiment, kind, settings, 0, rows, images.__getitem__, device)
    with TemporaryDirectory() as folder:
        return dict(_method_findings(new, Path(folder)))


def _method_findings(new: NewExperiment, folder: Path) -> Findings:
    first = new()
    unreached = _watch_gradients(first.method)
    trains = bool(first.train(folder / "first", "conformance"))
    scores = first.predict("conformance")
    if trains:
        pool = scores[scores["split"] == "test"].merge(first.rows, on="id")
        yield from _learning(pool, blends="landmarks" in first.needs)
        yield "every trained tensor gets a gradient", _unreached(unreached)
    yield "a score does not depend on its batch", _batch_dependence(first)

    checkpoint.save(folder / "model", {}, model=checkpoint.trained_state(first.method))
    loaded = new()
    checkpoint.load_trained_state(loaded.method, checkpoint.load(folder / "model", "model"))
    advice = "keep what training changes in parameters or persistent buffers"
    yield "save and load round-trips", _differs(scores, loaded.predict("conformance"), advice)

    if trains:
        _train_half(new(), folder / "second")
    second = new()
    second.train(folder / "second", "conformance")
    advice += ", and draw from the generators that the loop seeds"
    yield "two runs agree, though one is resumed", _differs(scores, second.predict("again"), advice)


def _source_findings(source: Source, rows: pd.DataFrame, read: Callable[[str], bytes]) -> Findings:
    if source.scores_any_image:
        scores = source.predict(rows, read, 0)
        yield "two runs agree", _differs(scores, source.predict(rows, read, 0), "remove the chance")
        alone = source.predict(rows[rows["id"] == scores["id"][0]], read, 0)
        yield "a score does not depend on its batch", _moved(alone["score"][0] - scores["score"][0])


def _learning(pool: pd.DataFrame, blends: bool) -> Findings:
    auroc = roc_auc_score(pool["label"], pool["score"])
    yield "higher means fake", None if auroc > 0.5 else f"AUROC is {auroc:.2f}; return P(fake)"
    # Blends of these images cannot be told from them, which rightly lifts every score over 0.5.
    scores = pool["score"].rank(pct=True) if blends else pool["score"]
    accuracy = np.mean(called_fake(scores.to_numpy()) == pool["label"])
    fault = f"accuracy is {accuracy:.0%}; check the loss and the score, or raise `steps` or `lr`"
    yield "learns a separable task", None if accuracy > LEAST_ACCURACY else fault


def _watch_gradients(method: Method) -> set[str]:
    """Names leave the set as they get a gradient."""
    trained = {
        name: parameter
        for name, parameter in method.named_parameters()
        if parameter.requires_grad and not name.startswith(method.inert)
    }
    unreached = set(trained)

    def record(name: str, parameter: torch.Tensor) -> None:
        if name in unreached and parameter.grad is not None and parameter.grad.any():
            unreached.remove(name)

    for name, parameter in trained.items():
        parameter.register_post_accumulate_grad_hook(partial(record, name))
    return unreached


def _unreached(names: set[str]) -> str | None:
    listed = ", ".join(sorted(names)[:4]) + ", ..." * (len(names) > 4)
    return f"{listed} got none; use, freeze or list it in `inert`" if names else None


@torch.no_grad()
def _batch_dependence(experiment: Experiment) -> str | None:
    method, device = experiment.method.eval(), experiment.device
    feed = Feed(method, experiment.images(experiment.part("val")))
    inputs, keys = feed.inputs(np.arange(len(feed.images))), device.put(feed.images.keys)
    with device.autocast():
        together = method.score(inputs, keys)["score"]
        alone = [method.score(inputs[[row]], keys[[row]])["score"] for row in range(len(keys))]
    return _moved(float((torch.cat(alone) - together).abs().max()), ROUNDING[device.precision])


def _moved(by: float, rounding: float = ROUNDING["fp32"]) -> str | None:
    fault = f"scored alone, an image moves by {abs(by):.2g}; use no batch statistics and no chance"
    return None if abs(by) <= rounding else fault


def _differs(first: pd.DataFrame, second: pd.DataFrame, advice: str) -> str | None:
    gap = (first["score"] - second["score"]).abs().max()
    return None if first.equals(second) else f"scores differ by {gap:.2g}; {advice}"


class _Interruption(Exception):
    pass


def _train_half(experiment: Experiment, state: Path) -> None:
    schedule = experiment.method.lr_factor

    def interrupting(progress: Progress) -> float:
        if 2 * progress.step > progress.steps:
            raise _Interruption
        return schedule(progress)

    experiment.method.lr_factor = interrupting  # type: ignore[method-assign]
    trainer = experiment.trainer()
    trainer.save_seconds = 0
    with suppress(_Interruption):
        trainer.fit(state, "conformance")
