"""D³ (Yang et al., CVPR 2025): attention between CLIP's views of an image and of its shuffle."""

import math
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn

from harness.backbones.clip import ClipRecipe, ClipTower
from harness.backbones.linear import Linear
from harness.features import transforms as T
from harness.method import Batch, Method, Progress, Task
from methods.blocks import classification_loss, fake_probability
from methods.blur_jpeg import blur_and_jpeg
from methods.schedules import three_plateaus


@dataclass(frozen=True)
class ShuffleTiles:
    tile: int

    def __call__(self, image: Image.Image, rng: np.random.Generator) -> Image.Image:
        grid, tile = image.width // self.tile, self.tile
        tiles = np.asarray(image).reshape(grid, tile, grid, tile, 3).swapaxes(1, 2)
        shuffled = rng.permutation(tiles.reshape(-1, tile, tile, 3)).reshape(tiles.shape)
        return Image.fromarray(shuffled.swapaxes(1, 2).reshape(image.height, image.width, 3))


class Head(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.key, self.value = (Linear(width, width) for _ in range(3))
        self.classifier = nn.Linear(2 * width, 1)
        for parameter in self.parameters():
            nn.init.normal_(parameter, std=0.02)

    def forward(self, views: Tensor) -> Tensor:
        similarity = self.query(views) @ self.key(views).mT / math.sqrt(views.shape[-1])
        # Over the queries, as in the official code, and not over the keys.
        attention = similarity.softmax(dim=1)
        return self.classifier((attention @ self.value(views)).flatten(1))


class D3(Method):
    class Settings(ClipRecipe):
        lr: PositiveFloat = 1e-4
        batch_size: PositiveInt = 256
        epochs: PositiveInt = 100
        patience: PositiveInt = 5

    settings: Settings
    inert = ("head.query.bias",)

    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__(settings, task)
        side = settings.resolution
        self.train_transforms, _ = blur_and_jpeg(side)
        self.test_transforms = (T.Resize(side, T.BILINEAR, squash=True),)
        self.tower = ClipTower(settings.backbone, side)
        shuffled_and_intact = (ShuffleTiles(self.tower.patch_size),), ()
        pooled = self.tower.stored("pooled", settings.views)
        self.frozen = replace(pooled, branches=shuffled_and_intact)
        self.head = Head(self.tower.width)

    def loss(self, batch: Batch) -> Tensor:
        return classification_loss(self.head(batch.inputs), batch.label)

    def score(self, inputs: Tensor, keys: Tensor) -> dict[str, Tensor]:
        return {"score": fake_probability(self.head(inputs))}

    def lr_factor(self, progress: Progress) -> float:
        # In the official code only a fall in accuracy counts towards a plateau.
        return three_plateaus(progress, self.settings.patience, gain=-0.001)
