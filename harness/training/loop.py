"""The training loop of every method. It is handed no test data."""

import math
import time
from collections.abc import Callable, Iterator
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
from harness.training.acceleration import accelerate
from harness.training.objective import objective

BATCH_LABELS = ("label", "content", "group", "generator")
# After an epoch, the state is saved if this long has passed. Saving can outlast a short epoch.
SAVE_SECONDS = 10.0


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
    def __init__(
        self,
        method: Method,
        train: TrainingSet,
        val: Validation,
        seed: int,
        feed: Callable[[ImageSet, bool], Feed],
    ) -> None:
        """`feed` takes the images, and whether they are for training."""
        method.prepare(train)
        self.method, self.train, self.val, self.seed = method, train, val, seed
        self.device = train.images.device
        accelerate(method, self.device)
        self.save_seconds = SAVE_SECONDS
        self.train_feed, self.val_feed = feed(train.images, True), feed(val.images, False)
        self.objective = objective(method.settings, train)
        self.optimizer = method.optimizer()
        self.label = train.label.cpu().numpy()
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
        saved = time.perf_counter()
        with progress_bar(label, "step", total=self.steps, initial=self._progress().step) as bar:
            while len(self.history) < self.epochs and self.method.lr_factor(self._progress()):
                started = time.perf_counter()
                losses = []
                for batch in self.batches(self._progress()):
                    losses.append(self.step(batch))
                    bar.update()
                self._finish_epoch(losses, started)
                if time.perf_counter() - saved >= self.save_seconds:
                    self._save(state_file)
                    saved = time.perf_counter()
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
        return self.method.batches(self.label, np.random.default_rng(seed))

    def batches(self, start: Progress) -> Iterator[Batch]:
        """One epoch."""
        # Each epoch has a seed of its own, so a resumed run needs no generator state.
        epoch_seed = seed_from("epoch", self.seed, start.epoch)
        seed_everything(epoch_seed)
        self.method.train()
        feed, views = self.train_feed, self.train_feed.views(self.seed, start.epoch)
        needs_pixels = "pixels" in self.method.needs(self.method.settings)
        labels = {name: getattr(self.train, name) for name in BATCH_LABELS}
        batches = self._draw_batches(epoch_seed)[: self.steps - start.step]
        requests = [(rows, views[rows]) for rows in batches]
        beside_features = feed.images.stream(requests, feed.transforms)
        for step, (rows, inputs) in enumerate(
            zip(batches, feed.stream(requests), strict=True), start.step
        ):
            pixels = None
            if needs_pixels:
                pixels = next(beside_features) if self.method.frozen else inputs
            positions = self.device.put(rows)
            yield Batch(
                inputs=inputs,
                rows=positions,
                progress=replace(start, step=step),
                pixels=pixels,
                **{name: each[positions] for name, each in labels.items() if each is not None},
            )

    def step(self, batch: Batch) -> Tensor:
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
