"""What a detector declares. It owns no loop, no loader and no metric."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal

import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from harness.features.images import Frozen, ImageSet
from harness.features.transforms import Transforms
from harness.validation import Strict

Need = Literal["content", "pixels"]


class Recipe(Strict):
    """Settings that every method has. A subclass gives its paper's values as the defaults."""

    lr: PositiveFloat = 1e-3
    weight_decay: NonNegativeFloat = 0.0
    batch_size: PositiveInt = 32
    epochs: PositiveInt = 10
    steps: PositiveInt | None = None
    """The budget. If it is None, as many steps as make `epochs` passes."""


@dataclass(frozen=True)
class Task:
    """What a method may know while it builds its modules."""

    contents: tuple[str, ...] = ()
    """The content values of the training set, if the method needs them."""


@dataclass(frozen=True)
class TrainingSet:
    images: ImageSet
    label: Tensor
    content: Tensor | None
    """Positions in `Task.contents`."""


@dataclass(frozen=True)
class Progress:
    step: int
    steps: int
    epoch: int
    epochs: int
    val_accuracies: tuple[float, ...] = ()
    """One for each finished epoch."""


@dataclass(frozen=True)
class Batch:
    inputs: Tensor
    """Pixels in [0, 1], or the output of the method's frozen stage."""
    label: Tensor
    rows: Tensor
    """Positions in the training set."""
    progress: Progress
    content: Tensor | None = None
    pixels: Tensor | None = None


class Method(nn.Module, ABC):
    Settings: ClassVar[type[Recipe]] = Recipe

    train_transforms: Transforms
    test_transforms: Transforms
    frozen: Frozen | None = None
    """A first stage that never trains. Its outputs are stored, and stand in for the pixels."""

    def __init__(self, settings: Recipe, task: Task) -> None:
        super().__init__()
        self.settings = settings

    @classmethod
    def needs(cls, settings: Recipe) -> set[Need]:
        """What training needs beside inputs and labels. Scoring gets none of it."""
        return set()

    def prepare(self, train: TrainingSet) -> None:
        """Derives what the loss needs from the training set. Runs again when training resumes."""

    @abstractmethod
    def loss(self, batch: Batch) -> Tensor: ...

    @abstractmethod
    def score(self, inputs: Tensor, keys: Tensor) -> dict[str, Tensor]:
        """P(fake) under "score", and any other columns. Each image has an opaque key."""

    def optimizer(self) -> torch.optim.Optimizer:
        trained = [parameter for parameter in self.parameters() if parameter.requires_grad]
        return torch.optim.Adam(
            trained, self.settings.lr, weight_decay=self.settings.weight_decay, fused=True
        )

    def lr_factor(self, progress: Progress) -> float:
        """Multiplies the learning rate. Zero, at the start of an epoch, ends training."""
        return 1.0

    @property
    def selectable(self) -> bool:
        """False while a checkpoint would not yet be the method, as during a warm-up."""
        return True
