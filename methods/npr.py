"""NPR (Tan et al., CVPR 2024): a small ResNet on the differences within each 2 x 2 cell."""

from typing import Literal

import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torchvision.models.resnet import Bottleneck

from harness.backbones.normalize import IMAGENET, Normalize
from harness.features import transforms as T
from harness.method import Batch, Method, Progress, Recipe, Task
from methods.blocks import classification_loss, fake_probability
from methods.schedules import every_ten_epochs


def neighbouring_pixel_relationships(x: Tensor) -> Tensor:
    corners = x[..., ::2, ::2].repeat_interleave(2, dim=-2).repeat_interleave(2, dim=-1)
    return (x - corners) * 2 / 3


def stage(inputs: int, width: int, blocks: int, stride: int) -> nn.Sequential:
    outputs = width * Bottleneck.expansion
    shortcut = nn.Sequential(
        nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)
    )
    first = Bottleneck(inputs, width, stride, shortcut)
    return nn.Sequential(first, *(Bottleneck(outputs, width) for _ in range(blocks - 1)))


class NPR(Method):
    class Settings(Recipe):
        lr: PositiveFloat = 2e-4
        epochs: PositiveInt = 50
        resolution: int = Field(224, gt=0, multiple_of=2)
        fit: Literal["resize", "tile"] = "resize"
        """`tile` is the authors' GenImage recipe. It keeps the generator's own pixels."""

    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__(settings, task)
        side = settings.resolution
        if settings.fit == "tile":
            self.test_transforms = T.Tile(side), T.CenterCrop(side)
            self.train_transforms = *self.test_transforms, T.Flip()
        else:
            even_side = T.with_crop_margin(side) // 2 * 2
            self.test_transforms = (T.Resize(even_side, T.BILINEAR, squash=True),)
            self.train_transforms = *self.test_transforms, T.RandomCrop(side), T.Flip()
        self.normalize = Normalize(*IMAGENET)
        self.network = nn.Sequential(
            nn.Conv2d(3, 64, 3, stride=2, padding=1, bias=False),
            nn.BatchNorm2d(64),
            nn.ReLU(inplace=True),
            nn.MaxPool2d(3, stride=2, padding=1),
            stage(64, width=64, blocks=3, stride=1),
            stage(256, width=128, blocks=4, stride=2),
        )
        self.head = nn.Linear(512, 1)
        for module in self.network.modules():
            if isinstance(module, nn.Conv2d):
                nn.init.kaiming_normal_(module.weight, mode="fan_out", nonlinearity="relu")

    def forward(self, pixels: Tensor) -> Tensor:
        relationships = neighbouring_pixel_relationships(self.normalize(pixels))
        maps = self.network(relationships.contiguous(memory_format=torch.channels_last))
        return self.head(maps.mean((2, 3)))

    def loss(self, batch: Batch) -> Tensor:
        return classification_loss(self(batch.inputs), batch.label)

    def score(self, inputs: Tensor, keys: Tensor) -> dict[str, Tensor]:
        return {"score": fake_probability(self(inputs))}

    def lr_factor(self, progress: Progress) -> float:
        return every_ten_epochs(progress, 0.9)
