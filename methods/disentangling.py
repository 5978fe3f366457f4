"""What UCF and PFG share: a fingerprint and a content code, trained on pairs of real and fake."""

import math
from copy import deepcopy

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat
from torch import Tensor, nn
from torch.nn import functional as F

from harness.backbones.cnn import channels_last
from harness.backbones.normalize import HALF, Normalize
from harness.method import Batch, Method, Need, Recipe, Task
from methods.blocks import classification_loss
from methods.staged import StagedEncoder, XceptionRecipe

TRIPLET_MARGIN = 3


def adain(u: Tensor, v: Tensor) -> Tensor:
    """`u` with the mean and the spread that `v` has over space."""
    (u_var, u_mean), (v_var, v_mean) = (torch.var_mean(x, (2, 3), keepdim=True) for x in (u, v))
    return (u - u_mean) * ((v_var + 1e-5) / (u_var + 1e-5)).sqrt() + v_mean


def encoder(settings: "DisentanglingRecipe") -> nn.Sequential:
    network = StagedEncoder(settings.cnn)
    adjust = nn.Conv2d(network.shapes(settings.resolution)[-1][0], settings.width, 1)
    return nn.Sequential(network, adjust, nn.BatchNorm2d(settings.width), nn.ReLU())


def projection(width: int) -> nn.Sequential:
    half = width // 2
    return nn.Sequential(
        nn.Conv2d(width, half, 1),
        nn.LeakyReLU(),
        nn.Conv2d(half, half, 1),
        nn.LeakyReLU(),
        nn.Conv2d(half, half, 1),
    )


def head(width: int, classes: int) -> nn.Sequential:
    return nn.Sequential(
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(width // 2, width),
        nn.LeakyReLU(),
        nn.Linear(width, classes),
        nn.Dropout(0.2),
    )


def upsampling(inputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.UpsamplingBilinear2d(scale_factor=2),
        nn.Dropout(0.3),
        nn.Conv2d(inputs, inputs // 2, 3, padding=1),
        nn.ReLU(),
        nn.Conv2d(inputs // 2, inputs // 2, 3, padding=1),
        nn.ReLU(),
    )


class Decoder(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.u1, self.u2, self.u3 = (upsampling(width // divisor) for divisor in (1, 2, 4))
        self.to_image = nn.Sequential(
            nn.Conv2d(width // 8, 3, 1), nn.UpsamplingBilinear2d(scale_factor=4), nn.Tanh()
        )

    def forward(self, f: Tensor, c: Tensor) -> Tensor:
        h, f = self.u1(adain(c, f)), self.u1(f)
        h, f = self.u2(adain(h, f)), self.u2(f)
        return self.to_image(self.u3(adain(h, f)))


def shuffled_within(values: Tensor, groups: Tensor) -> Tensor:
    in_order = groups.argsort(stable=True)
    at_random = (groups + torch.rand(len(groups), device=groups.device) / 2).argsort()
    return values[at_random[in_order.argsort()]]


def partners(values: Tensor) -> Tensor:
    """A batch is its reals, then as many fakes. This swaps the halves."""
    return values.roll(len(values) // 2, 0)


def contrastive_loss(maps: Tensor, groups: Tensor) -> Tensor:
    """The sum of two triplet losses: one anchored on the reals, and one on the fakes."""
    anchors = maps.mean((2, 3)).float()
    positives = shuffled_within(anchors, groups)
    negatives = partners(positives)
    return 2 * F.triplet_margin_loss(anchors, positives, negatives, TRIPLET_MARGIN, eps=0)


class DisentanglingRecipe(XceptionRecipe):
    batch_size: int = Field(32, gt=0, multiple_of=2)
    resolution: int = Field(256, ge=64, multiple_of=32)
    """At 32 px the last map is one pixel, which has no spread for AdaIN."""
    width: int = Field(512, gt=0, multiple_of=8)
    specific_weight: NonNegativeFloat = 0.1
    reconstruction_weight: NonNegativeFloat = 0.3
    contrastive_weight: NonNegativeFloat = 0.05


class Disentangling(Method):
    settings: DisentanglingRecipe

    def __init__(self, settings: DisentanglingRecipe, task: Task) -> None:
        super().__init__(settings, task)
        self.normalize = Normalize(*HALF)
        self.forgery_encoder = encoder(settings)
        self.content_encoder = self.another_encoder()
        self.specific, self.common = projection(settings.width), projection(settings.width)
        self.specific_head = head(settings.width, 1 + len(task.generators))
        self.common_head = head(settings.width, 2)
        self.decoder = Decoder(settings.width).to(memory_format=torch.channels_last)

    def another_encoder(self) -> nn.Sequential:
        """The same pretrained network, under a new last layer."""
        copy = deepcopy(self.forgery_encoder)
        assert isinstance(copy[1], nn.Conv2d)
        copy[1].reset_parameters()
        return copy

    @classmethod
    def needs(cls, settings: Recipe) -> set[Need]:
        return {"generator"}

    def batches(self, label: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
        """Each fake once, with a real that is drawn with replacement."""
        fakes = rng.permutation(np.flatnonzero(label == 1))
        pairs = np.stack([rng.choice(np.flatnonzero(label == 0), len(fakes)), fakes])
        count = math.ceil(pairs.size / self.settings.batch_size)
        return [batch.ravel() for batch in np.array_split(pairs, count, axis=1)]

    def prepared(self, pixels: Tensor) -> Tensor:
        return channels_last(self.normalize(pixels))

    def common_feature(self, pixels: Tensor) -> Tensor:
        """All that scoring needs."""
        return self.common(self.forgery_encoder(self.prepared(pixels)))

    def disentangling_loss(
        self, batch: Batch, x: Tensor, s: Tensor, m: Tensor, c: Tensor
    ) -> Tensor:
        """From the specific feature s, the common feature m and the content c of the images x."""
        assert batch.generator is not None
        settings, f = self.settings, torch.cat([s, m], 1)
        decoded = self.decoder(torch.cat([f, partners(f)]), torch.cat([c, c]))
        # The sum of four means: each half's content under its own and the other's fingerprint.
        reconstruction = 4 * F.l1_loss(decoded.float(), torch.cat([x, x]))
        specific = F.cross_entropy(self.specific_head(s), batch.generator, reduction="none")
        contrastive = contrastive_loss(m, batch.label) + contrastive_loss(s, batch.generator)
        return (
            classification_loss(self.common_head(m), batch.label)
            + settings.specific_weight * specific
            + settings.reconstruction_weight * reconstruction
            + settings.contrastive_weight * contrastive
        )
