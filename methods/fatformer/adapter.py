"""The forgery-aware adapter: a bottleneck on every token, and attention among wavelet bands."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from harness.backbones.linear import Linear, linear

DROPOUT, HEADS, GROUPS, BOTTLENECK = 0.1, 8, 128, 64


def _butterfly(cells: Tensor) -> Tensor:
    """Orthonormal and symmetric on axis 1, and so its own inverse."""
    a, b, c, d = cells.unbind(1)
    return torch.stack([a + b + c + d, a + b - c - d, a - b + c - d, a - b - c + d], 1) / 2


def haar(grid: Tensor) -> Tensor:
    """From (batch, side, side, width) to (batch, 4, positions, width). Pads an odd side."""
    odd = grid.shape[1] % 2
    cells = F.pad(grid, (0, 0, 0, odd, 0, odd)).unflatten(2, (-1, 2)).unflatten(1, (-1, 2))
    return _butterfly(cells.permute(0, 2, 4, 1, 3, 5).flatten(3, 4).flatten(1, 2))


def inverse_haar(bands: Tensor, side: int) -> Tensor:
    half = math.isqrt(bands.shape[2])
    cells = _butterfly(bands).unflatten(2, (half, half)).unflatten(1, (2, 2))
    return cells.permute(0, 3, 1, 4, 2, 5).flatten(3, 4).flatten(1, 2)[:, :side, :side]


class Attend(nn.Module):
    """LN(query + MHA(query, memory, memory))."""

    def __init__(self, width: int, heads: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.attention = nn.MultiheadAttention(width, heads, batch_first=True)
        self.dropout = nn.Dropout(dropout)
        self.norm = nn.LayerNorm(width)

    def forward(self, query: Tensor, memory: Tensor) -> Tensor:
        # The module's own forward pass would multiply with the slower library.
        mha = self.attention
        weights, biases = mha.in_proj_weight.chunk(3), mha.in_proj_bias.chunk(3)
        q, k, v = (
            projected.unflatten(-1, (mha.num_heads, -1)).transpose(1, 2)
            for projected in map(linear, (query, memory, memory), weights, biases)
        )
        heads = F.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2)
        attended = linear(heads, mha.out_proj.weight, mha.out_proj.bias)
        return self.norm(query + self.dropout(attended))


class FeedForward(nn.Module):
    def __init__(self, width: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            Linear(width, 4 * width),
            nn.ReLU(),
            nn.Dropout(dropout),
            Linear(4 * width, width),
            nn.Dropout(dropout),
        )
        self.norm = nn.LayerNorm(width)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.norm(tokens + self.layers(tokens))


class FrequencyExtractor(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.GroupNorm(math.gcd(GROUPS, width), width)
        self.across_bands = Attend(width, HEADS, DROPOUT)
        self.within_bands = Attend(width, HEADS, DROPOUT)
        self.feed_forward = FeedForward(width, DROPOUT)

    def forward(self, patches: Tensor) -> Tensor:
        side = math.isqrt(patches.shape[1])
        bands = haar(patches.unflatten(1, (side, side)))
        bands = self.norm(bands.movedim(-1, 1)).movedim(1, -1)
        by_position = bands.transpose(1, 2).flatten(0, 1)
        by_position = self.across_bands(by_position, by_position)
        by_band = by_position.unflatten(0, (len(patches), -1)).transpose(1, 2).flatten(0, 1)
        by_band = self.feed_forward(self.within_bands(by_band, by_band))
        return inverse_haar(by_band.view_as(bands), side).flatten(1, 2)


class ForgeryAwareAdapter(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.spatial = nn.Sequential(
            nn.Linear(width, BOTTLENECK),
            nn.ReLU(),
            nn.Dropout(DROPOUT),
            nn.Linear(BOTTLENECK, width),
        )
        self.frequency = FrequencyExtractor(width)
        self.frequency_scale = nn.Parameter(torch.zeros(()))

    def forward(self, tokens: Tensor) -> Tensor:
        frequency = F.pad(self.frequency(tokens[:, 1:]), (0, 0, 1, 0))  # The class token gets 0.
        return 0.1 * self.spatial(tokens) + self.frequency_scale * frequency
