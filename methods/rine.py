"""RINE (Koutlis and Papadopoulos, ECCV 2024): a head on the class token of every CLIP block."""

from dataclasses import dataclass
from typing import Literal

import torch
from numpy.random import Generator
from PIL import Image
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from harness.backbones.clip import ClipRecipe, ClipTower
from harness.backbones.linear import Linear
from harness.features import transforms as T
from harness.method import Batch, Method, Progress, Task
from methods.blocks import classification_loss, fake_probability

TEMPERATURE = 0.07


@dataclass(frozen=True)
class EnlargeIfSmall:
    side: int

    def __call__(self, image: Image.Image, rng: Generator) -> Image.Image:
        return image if min(image.size) >= self.side else T.Resize(self.side)(image, rng)


@dataclass(frozen=True)
class WorstOrBestJpeg:
    """The official code reads its range of qualities as a list of two."""

    def __call__(self, image: Image.Image, rng: Generator) -> Image.Image:
        quality = int(rng.choice((30, 100)))
        return T.Jpeg((quality, quality), probability=0.5)(image, rng)


def layers(inputs: int, width: int, depth: int) -> list[nn.Module]:
    return [
        layer
        for fan_in in (inputs, *[width] * (depth - 1))
        for layer in (Linear(fan_in, width), nn.ReLU(), nn.Dropout(0.5))
    ]


def supervised_contrastive_loss(z: Tensor, label: Tensor) -> Tensor:
    """One value an anchor. An anchor with no positive gets 0."""
    unit = F.normalize(z.float(), dim=1)
    itself = torch.eye(len(z), dtype=torch.bool, device=z.device)
    log_shares = (unit @ unit.T / TEMPERATURE).masked_fill(itself, -1e4).log_softmax(1)
    positives = (label[:, None] == label) & ~itself
    return -(log_shares * positives).sum(1) / positives.sum(1).clamp(min=1)


class Head(nn.Module):
    def __init__(self, blocks: int, inputs: int, width: int, depth: int) -> None:
        super().__init__()
        self.q1 = nn.Sequential(nn.Dropout(0.5), *layers(inputs, width, depth))
        self.importance = nn.Parameter(torch.randn(1, blocks, width))
        self.q2 = nn.Sequential(nn.Dropout(0.5), *layers(width, width, depth))
        self.classifier = nn.Sequential(*layers(width, width, 2), nn.Linear(width, 1))

    def forward(self, taps: Tensor) -> tuple[Tensor, Tensor]:
        """The logit, and z."""
        z = self.q2((self.importance.softmax(1) * self.q1(taps)).sum(1))
        return self.classifier(z), z


class RINE(Method):
    class Settings(ClipRecipe):
        batch_size: PositiveInt = 128
        steps: PositiveInt | None = 1125
        """The official single epoch, which on a small training set would be a few steps."""
        depth: PositiveInt = 2
        width: PositiveInt = 1024
        contrastive_weight: NonNegativeFloat = 0.2
        fit: Literal["crop", "resize"] = "crop"

    settings: Settings

    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__(settings, task)
        side = settings.resolution
        resize = T.Resize(T.with_crop_margin(side), T.BILINEAR)
        fit = EnlargeIfSmall(side) if settings.fit == "crop" else resize
        blur = T.Blur(sigma=(0, 3 * side / 224), probability=0.5)
        self.train_transforms = fit, blur, WorstOrBestJpeg(), T.RandomCrop(side), T.Flip()
        self.test_transforms = fit, T.CenterCrop(side)
        self.tower = ClipTower(settings.backbone, side)
        self.frozen = self.tower.stored("taps", settings.views)
        self.head = Head(len(self.tower.blocks), self.tower.width, settings.width, settings.depth)

    def loss(self, batch: Batch) -> Tensor:
        logits, z = self.head(batch.inputs)
        # The cross-entropy is summed over the batch, and the contrastive loss averaged.
        summed = len(z) * classification_loss(logits, batch.label)
        contrastive = supervised_contrastive_loss(z, batch.label)
        return summed + self.settings.contrastive_weight * contrastive

    def score(self, inputs: Tensor, keys: Tensor) -> dict[str, Tensor]:
        return {"score": fake_probability(self.head(inputs)[0])}

    def lr_factor(self, progress: Progress) -> float:
        """A tenth after five of the official epochs, and again after ten."""
        return 0.1 ** min(progress.step // (5 * 1125), 2)
