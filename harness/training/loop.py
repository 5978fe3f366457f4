"""The training loop of every method. It is handed no test data."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from torch import Tensor

from harness.device import seed_everything
from harness.errors import FlipbenchError
from harness.features.feed import Feed
from harness.features.images import ImageSet
from harness.files import seed_from
from harness.method import Batch, Method, Progress, TrainingSet
from harness.progress import progress_bar
from harness.scoring.scorer import score
from harness.scoring.threshold import called_fake
from harness.training import checkpoint
from harness.training.objective import objective

BATCH_LABELS = ("label", "content", "group", "generator")


class Validation(NamedTuple):
    images: ImageSet
    label: np.ndarray
    group: np.ndarray | None


@dataclass(frozen=True)
class Epoch:
    steps: int
    """Taken since training began."""
    train_loss: float
    val_accuracy: float
    val_log_loss: float
    selectable: bool
    seconds: float
    val_worst_cell: float | None = None
    """Measured only where training uses the groups."""


def selected(history: list[Epoch]) -> Epoch | None:
    """Best on validation: the worst cell if measured, then accuracy, then log loss."""
    return max(
        (epoch for epoch in history if epoch.selectable),
        key=lambda epoch: (epoch.val_worst_cell or 0, epoch.val_accuracy, -epoch.val_log_loss),
        default=None,
    )


class Trainer:
    def __init__(self, method: Method, train: TrainingSet, val: Validation, seed: int) -> None:
        method.prepare(train)
        self.method, self.train, self.val, self.seed = method, train, val, seed
        self.device = train.images.device
        self.train_feed = Feed(method, train.images, training=True)
        self.val_feed = Feed(method, val.images)
        self.objective = objective(method.settings, train)
        self.optimizer = method.optimizer()
        self.base_lrs = [group["lr"] for group in self.optimizer.param_groups]
        settings = method.settings
        self.steps_per_epoch = len(self._draw_batches(seed))
        self.steps = settings.steps or settings.epochs * self.steps_per_epoch
        self.epochs = math.ceil(self.steps / self.steps_per_epoch)
        self.history: list[Epoch] = []
        self.best: checkpoint.Tensors = {}

    def fit(self, state_file: Path, label: str) -> list[Epoch]:
        """Trains, resuming from `state_file`, and leaves the selected weights in the method."""
        if state_file.exists():
            self._restore(state_file)
        with progress_bar(label, "step", total=self.steps, initial=self._progress().step) as bar:
            while len(self.history) < self.epochs and self.method.lr_factor(self._progress()):
                started = time.perf_counter()
                losses = []
                for batch in self._batches():
                    losses.append(self._step(batch))
                    bar.update()
                self._finish_epoch(losses, started)
                self._save(state_file)
                bar.set_postfix_str(f"val {self.history[-1].val_accuracy:.1%}", refresh=False)
        if selected(self.history) is None:
            raise FlipbenchError("training ended during the method's warm-up; raise `steps`")
        checkpoint.load_trained_state(self.method, self.best)
        return self.history

    def _progress(self) -> Progress:
        step = self.history[-1].steps if self.history else 0
        accuracies = tuple(epoch.val_accuracy for epoch in self.history)
        return Progress(step, self.steps, len(self.history), self.epochs, accuracies)

    def _draw_batches(self, seed: int) -> list[np.ndarray]:
        return self.method.batches(self.train.label.cpu().numpy(), np.random.default_rng(seed))

    def _batches(self) -> Iterator[Batch]:
        start = self._progress()
        # Each epoch has a seed of its own, so a resumed run needs no generator state.
        epoch_seed = seed_from("epoch", self.seed, start.epoch)
        seed_everything(epoch_seed)
        self.method.train()
        views = self.train_feed.views(self.seed, start.epoch)
        needs_pixels = "pixels" in self.method.needs(self.method.settings)
        labels = {name: getattr(self.train, name) for name in BATCH_LABELS}
        batches = self._draw_batches(epoch_seed)[: self.steps - start.step]
        for step, rows in enumerate(batches, start.step):
            inputs = self.train_feed.inputs(rows, views[rows])
            pixels = None
            if needs_pixels:
                pixels = self.train_feed.pixels(rows, views[rows]) if self.method.frozen else inputs
            positions = self.device.put(rows)
            yield Batch(
                inputs=inputs,
                rows=positions,
                progress=replace(start, step=step),
                pixels=pixels,
                **{name: each[positions] for name, each in labels.items() if each is not None},
            )

    def _step(self, batch: Batch) -> Tensor:
        factor = self.method.lr_factor(batch.progress)
        for group, base_lr in zip(self.optimizer.param_groups, self.base_lrs, strict=True):
            group["lr"] = base_lr * factor
        self.optimizer.zero_grad()
        with self.device.autocast():
            losses = self.method.loss(batch)
        loss = self.objective(losses, batch)
        loss.backward()
        self.optimizer.step()
        return loss.detach()

    def _finish_epoch(self, losses: list[Tensor], started: float) -> None:
        train_loss = float(sum(losses)) / len(losses)
        if not math.isfinite(train_loss):
            raise FlipbenchError(
                f"the loss became {train_loss} in epoch {len(self.history) + 1}; lower `lr`"
            )
        fake = score(self.method, self.val_feed)["score"]
        likelihood = np.where(self.val.label == 1, fake, 1 - fake)
        correct, group = called_fake(fake) == self.val.label, self.val.group
        cells = [] if group is None else [correct[group == cell] for cell in set(group)]
        epoch = Epoch(
            steps=self._progress().step + len(losses),
            train_loss=train_loss,
            val_accuracy=float(correct.mean()),
            val_log_loss=float(-np.log(likelihood.clip(1e-15)).mean()),
            selectable=self.method.selectable,
            seconds=time.perf_counter() - started,
            val_worst_cell=min((float(cell.mean()) for cell in cells), default=None),
        )
        self.history.append(epoch)
        if selected(self.history) is epoch:
            state = checkpoint.trained_state(self.method)
            self.best = {name: tensor.clone() for name, tensor in state.items()}

    def _save(self, state_file: Path) -> None:
        checkpoint.save(
            state_file,
            {"history": [vars(epoch) for epoch in self.history]},
            model=checkpoint.trained_state(self.method),
            best=self.best,
            objective=self.objective.state_dict(),
            optimizer=checkpoint.optimizer_state(self.optimizer),
        )

    def _restore(self, state_file: Path) -> None:
        self.history = [Epoch(**epoch) for epoch in checkpoint.load_record(state_file)["history"]]
        self.best = checkpoint.load(state_file, "best")
        checkpoint.load_trained_state(self.method, checkpoint.load(state_file, "model"))
        self.objective.load_state_dict(checkpoint.load(state_file, "objective"))
        checkpoint.load_optimizer_state(self.optimizer, checkpoint.load(state_file, "optimizer"))
