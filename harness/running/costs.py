"""What a cell would cost on this machine, from a few timed steps on generated images."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

import numpy as np
import torch

from harness.method import Progress
from harness.scoring.scorer import score
from harness.training.experiment import Experiment

Work = Callable[[], object]
LONG_EPOCH, MOST_ROUNDS = 200, 50


class Sizes(NamedTuple):
    train: int
    val: int
    test: int


@dataclass(frozen=True)
class Costs:
    """In seconds. All but the step are for one image."""

    step: float
    score: float
    store: float
    """The frozen stage, which runs once for all seeds."""

    def seconds(self, sizes: Sizes, batch_size: int, steps: int, views: int, seeds: int) -> float:
        epochs = math.ceil(steps / math.ceil(sizes.train / batch_size))
        scored = (epochs + 1) * sizes.val + sizes.test
        stored = views * sizes.train + sizes.val + sizes.test
        return seeds * (steps * self.step + scored * self.score) + stored * self.store


def elapsed(work: Work, times: int = 1) -> float:
    """The mean of several runs in a row, with all that they queue on a GPU."""
    _finish_queued()
    started = time.perf_counter()
    for _ in range(times):
        work()
    _finish_queued()
    return (time.perf_counter() - started) / times


def in_turns(*works: Work, seconds: float) -> list[float]:
    """Each one's median time after a warm-up. Taking turns spreads the machine's noise evenly."""
    for work in works:
        work()
    rounds: list[list[float]] = []
    while sum(map(sum, rounds)) < seconds and len(rounds) < MOST_ROUNDS:
        rounds.append([elapsed(work) for work in works])
    return [median(own) for own in zip(*rounds, strict=True)]


def stepping(experiment: Experiment) -> Work:
    """One training step with its loading, on a training set that is one batch."""
    method = experiment.method
    draw = method.batches
    method.batches = lambda label, rng: draw(label, rng) * LONG_EPOCH  # type: ignore[method-assign]
    trainer = experiment.trainer()
    trainer.steps = LONG_EPOCH
    # Not the first epoch, which a method may spend on a cheaper warm-up.
    batches = trainer.batches(Progress(step=0, steps=LONG_EPOCH, epoch=1, epochs=2))

    def step() -> None:
        batch = next(batches)
        if not method.training:
            method.train()
        trainer.step(batch)

    return step


def scoring(experiment: Experiment) -> Work:
    """The test images."""
    feed = experiment.feed(experiment.images(experiment.part("test")))
    return lambda: score(experiment.method, feed)


def storing(experiment: Experiment) -> Work:
    """The frozen stage of the test images, as a training set would need it."""
    method, images = experiment.method, experiment.images(experiment.part("test"))

    def store() -> None:
        if method.frozen is None:
            return
        for branch in method.frozen.branches:
            pixels = images.pixels(np.arange(len(images)), (*method.train_transforms, *branch))
            images.computed(method.frozen, pixels)

    return store


def _finish_queued() -> None:
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
