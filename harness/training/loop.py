"""The training loop of every method. It is handed no test data."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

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


@dataclass(frozen=True)
class Epoch:
    steps: int
    """Taken since training began."""
    train_loss: float
    val_accuracy: float
    val_log_loss: float
    selectable: bool
    seconds: float


def selected(history: list[Epoch]) -> Epoch | None:
    """Best validation accuracy, with ties going to the lower log loss."""
    candidates = (epoch for epoch in history if epoch.selectable)
    return min(candidates, key=lambda e: (-e.val_accuracy, e.val_log_loss), default=None)


class Trainer:
    def __init__(
        self, method: Method, train: TrainingSet, val: ImageSet, val_label: np.ndarray, seed: int
    ) -> None:
        method.prepare(train)
        self.method, self.train, self.val_label, self.seed = method, train, val_label, seed
        self.device = train.images.device
        self.train_feed = Feed(method, train.images, training=True)
        self.val_feed = Feed(method, val)
        self.optimizer = method.optimizer()
        self.base_lrs = [group["lr"] for group in self.optimizer.param_groups]
        settings = method.settings
        self.steps_per_epoch = math.ceil(len(train.images) / settings.batch_size)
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

    def _batches(self) -> Iterator[Batch]:
        start = self._progress()
        # Each epoch has a seed of its own, so a resumed run needs no generator state.
        epoch_seed = seed_from("epoch", self.seed, start.epoch)
        seed_everything(epoch_seed)
        self.method.train()
        order = np.random.default_rng(epoch_seed).permutation(len(self.train.images))
        views = self.train_feed.views(self.seed, start.epoch)
        needs_pixels = "pixels" in self.method.needs(self.method.settings)
        # Even batches, because a last batch of one image would break batch norm and pair losses.
        batches = np.array_split(order, self.steps_per_epoch)[: self.steps - start.step]
        for step, rows in enumerate(batches, start.step):
            inputs = self.train_feed.inputs(rows, views[rows])
            pixels = None
            if needs_pixels:
                pixels = self.train_feed.pixels(rows, views[rows]) if self.method.frozen else inputs
            positions = self.device.put(rows)
            yield Batch(
                inputs=inputs,
                label=self.train.label[positions],
                rows=positions,
                progress=replace(start, step=step),
                content=None if self.train.content is None else self.train.content[positions],
                pixels=pixels,
            )

    def _step(self, batch: Batch) -> Tensor:
        factor = self.method.lr_factor(batch.progress)
        for group, base_lr in zip(self.optimizer.param_groups, self.base_lrs, strict=True):
            group["lr"] = base_lr * factor
        self.optimizer.zero_grad()
        with self.device.autocast():
            loss = self.method.loss(batch)
        loss.backward()
        self.optimizer.step()
        return loss.detach().float()

    def _finish_epoch(self, losses: list[Tensor], started: float) -> None:
        train_loss = float(sum(losses)) / len(losses)
        if not math.isfinite(train_loss):
            raise FlipbenchError(
                f"the loss became {train_loss} in epoch {len(self.history) + 1}; lower `lr`"
            )
        fake = score(self.method, self.val_feed)["score"]
        likelihood = np.where(self.val_label == 1, fake, 1 - fake)
        epoch = Epoch(
            steps=self._progress().step + len(losses),
            train_loss=train_loss,
            val_accuracy=float(np.mean(called_fake(fake) == self.val_label)),
            val_log_loss=float(-np.log(likelihood.clip(1e-15)).mean()),
            selectable=self.method.selectable,
            seconds=time.perf_counter() - started,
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
            optimizer=checkpoint.optimizer_state(self.optimizer),
        )

    def _restore(self, state_file: Path) -> None:
        self.history = [Epoch(**epoch) for epoch in checkpoint.load_record(state_file)["history"]]
        self.best = checkpoint.load(state_file, "best")
        checkpoint.load_trained_state(self.method, checkpoint.load(state_file, "model"))
        checkpoint.load_optimizer_state(self.optimizer, checkpoint.load(state_file, "optimizer"))
