"""SRM (Luo et al., CVPR 2021): a stream of pixels and a stream of high-frequency noise."""

from copy import deepcopy

import torch
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from harness.backbones.cnn import channels_last
from harness.backbones.normalize import HALF, Normalize
from harness.features import transforms as T
from harness.method import Batch, Method, Task
from methods.blocks import fake_probability
from methods.margin import margin_loss
from methods.staged import StagedEncoder, XceptionRecipe


def kernels() -> Tensor:
    """The three steganalysis filters, as (3, 1, 5, 5)."""
    second_order = torch.tensor([0.0, 1, -2, 1, 0])
    top = torch.tensor([[-1.0, 2, -2, 2, -1], [2, -6, 8, -6, 2], [-2, 8, -12, 8, -2]])
    k1 = -second_order.outer(second_order) / 4
    k2 = torch.cat([top, top[:2].flip(0)]) / 12
    k3 = torch.eye(5)[2].outer(second_order) / 2
    return torch.stack([k1, k2, k3])[:, None]


class HighPass(nn.Module):
    weight: Tensor

    def __init__(self, weight: Tensor, groups: int = 1) -> None:
        super().__init__()
        self.register_buffer("weight", weight, persistent=False)
        self.groups = groups

    def forward(self, x: Tensor) -> Tensor:
        return F.conv2d(x, self.weight, padding=2, groups=self.groups).clamp(-3, 3)


def feature_noise(channels: int) -> nn.Sequential:
    # As in the official code, nearly every channel gets one of the filters three times.
    filters = HighPass(kernels().repeat_interleave(channels, 0), groups=channels)
    mix = nn.Conv2d(3 * channels, channels, 1, bias=False)
    nn.init.kaiming_normal_(mix.weight, a=1)
    return nn.Sequential(filters, mix, nn.BatchNorm2d(channels), nn.ReLU())


class SpatialAttention(nn.Module):
    def __init__(self, encoder: StagedEncoder) -> None:
        super().__init__()
        self.stem = deepcopy(nn.Sequential(encoder.stem1, encoder.stem2))
        self.mix = nn.Conv2d(2, 1, 7, padding=3, bias=False)
        for module in self.modules():
            if isinstance(module, nn.Conv2d):
                nn.init.kaiming_normal_(module.weight, a=1)
            elif isinstance(module, nn.BatchNorm2d):
                module.reset_parameters()

    def forward(self, noise: Tensor) -> Tensor:
        maps = self.stem(noise)
        return self.mix(torch.stack([maps.mean(1), maps.amax(1)], 1)).sigmoid()


def small_linear(inputs: int, outputs: int, bias: bool = True) -> nn.Linear:
    linear = nn.Linear(inputs, outputs, bias)
    nn.init.xavier_normal_(linear.weight, gain=0.02)
    return linear


class CrossModalAttention(nn.Module):
    def __init__(self, channels: int, positions: int) -> None:
        super().__init__()
        self.key_a, self.key_b = (small_linear(channels, channels // 8) for _ in "ab")
        self.shared_key = small_linear(channels // 8, channels // 8)
        self.mix_a, self.mix_b = (small_linear(positions, positions) for _ in "ab")
        self.value_a, self.value_b = (small_linear(channels, channels) for _ in "ab")
        self.gamma = nn.Parameter(torch.zeros(2))

    def forward(self, a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
        tokens_a, tokens_b = a.flatten(2).mT, b.flatten(2).mT
        energy = self.shared_key(self.key_a(tokens_a)) @ self.shared_key(self.key_b(tokens_b)).mT
        from_b = self.mix_a(energy).softmax(-1) @ self.value_b(tokens_b)
        from_a = self.mix_b(energy.mT).softmax(-1) @ self.value_a(tokens_a)
        return a + self.gamma[0] * from_b.mT.view_as(a), b + self.gamma[1] * from_a.mT.view_as(b)


class Fusion(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.mix = nn.Sequential(
            nn.Conv2d(2 * channels, channels, 1, bias=False), nn.BatchNorm2d(channels), nn.ReLU()
        )
        self.mlp = nn.Sequential(
            small_linear(channels, channels // 16, bias=False),
            nn.ReLU(),
            small_linear(channels // 16, channels, bias=False),
        )

    def forward(self, a: Tensor, b: Tensor) -> Tensor:
        fused = self.mix(torch.cat([a, b], 1))
        pooled = fused.mean((2, 3))
        return pooled * (1 + (self.mlp(pooled) + self.mlp(fused.amax((2, 3)))).sigmoid())


class SRM(Method):
    class Settings(XceptionRecipe):
        weight_decay: NonNegativeFloat = 5e-4
        epochs: PositiveInt = 11
        margin: NonNegativeFloat = 0.45

    settings: Settings

    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__(settings, task)
        self.test_transforms = (T.Resize(settings.resolution, squash=True),)
        self.train_transforms = self.test_transforms
        self.normalize = Normalize(*HALF)
        self.rgb = StagedEncoder(settings.cnn)
        self.noise = deepcopy(self.rgb)
        first, second, middle, last = self.rgb.shapes(settings.resolution)
        self.pixel_noise = HighPass(kernels().repeat(1, 3, 1, 1))
        self.first_noise, self.second_noise = feature_noise(first[0]), feature_noise(second[0])
        self.spatial_attention = SpatialAttention(self.rgb)
        self.attended_norm = nn.BatchNorm2d(second[0])
        self.cross_attention = nn.ModuleList(
            CrossModalAttention(middle[0], middle[1] * middle[2]) for _ in range(2)
        )
        self.fusion = Fusion(last[0])
        self.head = nn.Sequential(nn.Dropout(0.5), nn.Linear(last[0], 2))

    def forward(self, pixels: Tensor) -> Tensor:
        x = channels_last(self.normalize(pixels))
        noise = self.pixel_noise(x)
        a = self.rgb.stem1(x)
        b = (self.noise.stem1(noise) + self.first_noise(a)).relu()
        a = self.rgb.stem2(a)
        b = (self.noise.stem2(b) + self.second_noise(a)).relu()
        a = self.attended_norm(a * (1 + self.spatial_attention(self.pixel_noise(noise)))).relu()
        for (first, last), attention in zip(((1, 3), (4, 7)), self.cross_attention, strict=True):
            a, b = attention(self.rgb.through(first, last, a), self.noise.through(first, last, b))
        return self.head(self.fusion(self.rgb.through(8, 12, a), self.noise.through(8, 12, b)))

    def loss(self, batch: Batch) -> Tensor:
        return margin_loss(self(batch.inputs), batch.label, self.settings.margin)

    def score(self, inputs: Tensor, keys: Tensor) -> dict[str, Tensor]:
        return {"score": fake_probability(self(inputs))}
