"""RECCE (Cao et al., CVPR 2022): reconstruct real images, and classify by what the decoder saw."""

import torch
from pydantic import Field, NonNegativeFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from harness.backbones.cnn import channels_last
from harness.backbones.linear import Linear
from harness.backbones.normalize import HALF, Normalize
from harness.features import transforms as T
from harness.method import Batch, Method, Progress, Task
from methods.blocks import classification_loss, fake_probability
from methods.staged import StagedEncoder, XceptionRecipe

DROPOUT, FLOOD = 0.2, 0.04


def separable(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, inputs, 3, padding=1, groups=inputs, bias=False),
        nn.Conv2d(inputs, outputs, 1, bias=False),
        nn.BatchNorm2d(outputs),
    )


def upsampling(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Upsample(scale_factor=2), separable(inputs, outputs), nn.ReLU())


def unbiased_mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        Linear(inputs, hidden, bias=False), nn.ReLU(), Linear(hidden, outputs, bias=False)
    )


def resized_like(maps: Tensor, other: Tensor) -> Tensor:
    return F.interpolate(maps, other.shape[2:], mode="bilinear", align_corners=True)


class DecoderStage(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.up = upsampling(inputs, outputs)
        rounds = (nn.Sequential(nn.ReLU(), separable(outputs, outputs)) for _ in range(3))
        self.residual = nn.Sequential(*rounds)

    def forward(self, maps: Tensor) -> Tensor:
        maps = self.up(maps)
        return maps + self.residual(maps)


class Aggregation(nn.Module):
    """Each position of the encoder attends to the patch of a decoder's map that lies under it."""

    def __init__(self, encoder: int, decoder: int, width: int) -> None:
        super().__init__()
        self.embed = unbiased_mlp(decoder, width, width)
        self.attention = nn.Linear(2 * width, 1, bias=False)
        self.richness = nn.Linear(encoder, width, bias=False)

    def forward(self, a: Tensor, q: Tensor, decoded: Tensor) -> Tensor:
        """`a` and `q` have their channels last."""
        scale = decoded.shape[2] // a.shape[1]
        patches = decoded.unfold(2, scale, scale).unfold(3, scale, scale).flatten(4)
        u = self.embed(patches.movedim(1, -1))
        alpha = self.attention(torch.cat([q[..., None, :].expand_as(u), u], -1)).relu().softmax(-2)
        return (alpha * u).sum(-2) * (1 - self.richness(a).sigmoid())


class GraphReasoning(nn.Module):
    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.query = unbiased_mlp(channels, width, width)
        self.coarse = Aggregation(channels, width, width)
        self.fine = Aggregation(channels, width // 2, width)
        self.output = unbiased_mlp(3 * width, channels, channels).append(nn.Dropout(DROPOUT))

    def forward(self, a: Tensor, d1: Tensor, d2: Tensor) -> Tensor:
        a = a.movedim(1, -1)
        q = self.query(a)
        gathered = torch.cat([self.coarse(a, q, d1), self.fine(a, q, d2), q], -1)
        return self.output(gathered.sigmoid()).movedim(-1, 1)


def metric_loss(maps: Tensor, real: Tensor) -> Tensor:
    """Draws real images together and apart from fakes. Pairs of fakes are free."""
    unit = F.normalize(maps.mean((2, 3)).float(), dim=1)
    closeness = (1 + (unit @ unit.T).float()) / 2
    both_real = (real[:, None] & real).fill_diagonal_(False)
    mixed = real[:, None] != real
    together, apart = ((closeness * x).sum() / (x.sum() + 1e-6) for x in (both_real, mixed))
    return 1 - together + apart


class RECCE(Method):
    class Settings(XceptionRecipe):
        weight_decay: NonNegativeFloat = 1e-5
        steps: PositiveInt | None = 90_000
        resolution: int = Field(299, ge=32)
        width: int = Field(256, gt=0, multiple_of=4)
        reconstruction_weight: NonNegativeFloat = 0.1
        metric_weight: NonNegativeFloat = 0.1

    settings: Settings

    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__(settings, task)
        self.test_transforms = (T.Resize(settings.resolution, T.BILINEAR, squash=True),)
        self.train_transforms = *self.test_transforms, T.Flip()
        self.normalize = Normalize(*HALF)
        self.encoder = StagedEncoder(settings.cnn)
        *_, channels, features = (shape[0] for shape in self.encoder.shapes(settings.resolution))
        width = settings.width
        self.dropout = nn.Dropout(DROPOUT)
        self.decoder1 = DecoderStage(channels, width)
        self.decoder2 = DecoderStage(width, width // 2)
        self.to_image = nn.Sequential(
            upsampling(width // 2, width // 4), nn.Conv2d(width // 4, 3, 1, bias=False), nn.Tanh()
        )
        self.graph = GraphReasoning(channels, width)
        self.gate = nn.Sequential(
            nn.Conv2d(3, 3, 3, padding=1, bias=False),
            nn.ReLU(),
            nn.Conv2d(3, 1, 1, bias=False),
            nn.Sigmoid(),
        )
        self.gated = nn.Sequential(
            nn.Conv2d(channels, channels, 1, bias=False), nn.BatchNorm2d(channels), nn.ReLU()
        )
        self.head = nn.Linear(features, 1)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, tuple[Tensor, ...]]:
        """The logit, the error of the reconstruction, and the maps of the metric loss."""
        x = noisy = channels_last(self.normalize(pixels))
        if self.training:
            chosen = torch.rand_like(x[:, :1, :1, :1]) < 0.5
            noisy = (x + 1e-6 * chosen * torch.randn_like(x)).clamp(-1, 1)
        e = self.encoder(noisy, last=4)
        d1 = self.decoder1(self.dropout(e))
        d2 = self.decoder2(d1)
        error = (resized_like(self.to_image(d2), x) - x).abs()
        a = self.encoder.through(5, 7, e)
        v = self.encoder.through(8, 8, a + self.graph(a, d1, d2))
        v = self.gate(resized_like(error, v)) * self.gated(v) + self.dropout(v)
        pooled = self.encoder.through(9, 12, v).relu().mean((2, 3))
        return self.head(self.dropout(pooled)), error, (e, d1, d2)

    def loss(self, batch: Batch) -> Tensor:
        logits, error, maps = self(batch.inputs)
        real = batch.label == 0
        flooded = (classification_loss(logits, batch.label).mean() - FLOOD).abs() + FLOOD
        reconstruction = (error.mean((1, 2, 3)) * real).sum() / real.sum().clamp(min=1)
        return (
            flooded
            + self.settings.reconstruction_weight * reconstruction
            + self.settings.metric_weight * sum(metric_loss(each, real) for each in maps)
        )

    def score(self, inputs: Tensor, keys: Tensor) -> dict[str, Tensor]:
        return {"score": fake_probability(self(inputs)[0])}

    def lr_factor(self, progress: Progress) -> float:
        """Halved after each quarter of the budget."""
        return 0.5 ** (4 * progress.step // progress.steps)
