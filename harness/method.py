"""What a detector declares. It owns no loop, no loader and no metric."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from harness.features.images import Frozen, ImageSet
from harness.features.transforms import Transforms
from harness.validation import Strict

Need = Literal["content", "group", "generator", "landmarks", "pixels"]


class Recipe(Strict):
    """Settings that every method has. A subclass gives its paper's values as the defaults."""

    lr: PositiveFloat = 1e-3
    weight_decay: NonNegativeFloat = 0.0
    batch_size: PositiveInt = 32
    epochs: PositiveInt = 10
    steps: PositiveInt | None = None
    """The budget. If it is None, as many steps as make `epochs` passes."""
    robustness: Literal["none", "reweight", "groupdro"] = "none"
    groupdro_step: PositiveFloat = 0.01
    shuffle_labels: bool = False
    """A control: train and select on labels that carry no information."""


@dataclass(frozen=True)
class Task:
    """What a method may know while it builds its modules."""

    contents: tuple[str, ...] = ()
    """The content values of the training set, if the method needs them."""
    generators: tuple[str, ...] = ()
    """Likewise its generators."""


@dataclass(frozen=True)
class TrainingSet:
    """A label is None unless the method needs it."""

    images: ImageSet
    label: Tensor
    content: Tensor | None = None
    """Positions in `Task.contents`."""
    group: Tensor | None = None
    """The pairing of side and label: 2 x (1 on the fake side) + label."""
    generator: Tensor | None = None
    """0 for a real image, or else 1 + the position in `Task.generators`."""
    landmarks: Tensor | None = None
    """81 points (x, y), as shares of the width and height. The next two come with them."""
    source: Tensor | None = None
    """The position of the real frame that a fake is aligned with, or -1."""
    unit: Tensor | None = None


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
    group: Tensor | None = None
    generator: Tensor | None = None
    pixels: Tensor | None = None


class Method(nn.Module, ABC):
    Settings: ClassVar[type[Recipe]] = Recipe

    train_transforms: Transforms
    test_transforms: Transforms
    frozen: Frozen | None = None
    """A first stage that never trains. Its outputs are stored, and stand in for the pixels."""
    inert: ClassVar[tuple[str, ...]] = ()
    """Starts of the names of parameters whose gradient is zero by the method's own algebra."""

    def __init__(self, settings: Recipe, task: Task) -> None:
        super().__init__()
        self.settings = settings

    @classmethod
    def needs(cls, settings: Recipe) -> set[Need]:
        """What training needs beside inputs and labels. Scoring gets none of it."""
        return set()

    def prepare(self, train: TrainingSet) -> None:
        """Derives what the loss needs from the training set. Runs again when training resumes."""

    def batches(self, label: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
        """An epoch, as positions in the training set. Every epoch must have as many batches."""
        # Even batches, because a last batch of one image would break batch norm and pair losses.
        count = math.ceil(len(label) / self.settings.batch_size)
        return np.array_split(rng.permutation(len(label)), count)

    @abstractmethod
    def loss(self, batch: Batch) -> Tensor:
        """One value an image, which `robustness` can weigh, or else one for the batch."""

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
