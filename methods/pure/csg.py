"""PURE's causal semantic generative model: x splits into a semantic s and a nuisance v."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from methods.blocks import gaussian_kl, gaussian_sample, mlp

# At the usual 0, the noise in s would drown its mean for much of a short run.
INITIAL_LOG_VARIANCE = -4.0


class GaussianEncoder(nn.Module):
    def __init__(self, inputs: int, hidden: int, outputs: int) -> None:
        super().__init__()
        self.network = mlp(inputs, hidden, 2 * outputs)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The latent, and its KL to N(0, I)."""
        mean, log_variance = self.network(x).float().chunk(2, dim=1)
        log_variance = log_variance + INITIAL_LOG_VARIANCE
        return gaussian_sample(mean, log_variance, self.training), gaussian_kl(mean, log_variance)


class ImageDecoder(nn.Module):
    """Four transposed convolutions, each of which doubles the side."""

    def __init__(self, latent: int, side: int) -> None:
        super().__init__()
        self.side = side
        grid, channels = math.ceil(side / 16), (64, 32, 16, 8, 3)
        self.layers = nn.Sequential(
            nn.Linear(latent, channels[0] * grid**2), nn.Unflatten(1, (channels[0], grid, grid))
        )
        for inputs, outputs in pairwise(channels):
            self.layers.extend([nn.ReLU(), nn.ConvTranspose2d(inputs, outputs, 4, 2, padding=1)])

    def forward(self, latent: Tensor) -> Tensor:
        return self.layers(latent)[..., : self.side, : self.side].sigmoid()


class Csg(nn.Module):
    def __init__(
        self, semantic: GaussianEncoder, nuisance: GaussianEncoder, decoder: nn.Module, beta: float
    ) -> None:
        super().__init__()
        self.semantic, self.nuisance, self.decoder, self.beta = semantic, nuisance, decoder, beta

    def forward(self, x: Tensor) -> Tensor:
        return self.semantic(x)[0]

    def disentangle(self, x: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        """s, and L_dis: the error in reconstructing `target` from (s, v), plus both KL terms."""
        (s, kl_s), (v, kl_v) = self.semantic(x), self.nuisance(x)
        reconstruction = self.decoder(torch.cat([s, v], dim=1))
        return s, F.mse_loss(reconstruction.float(), target.float()) + self.beta * (kl_s + kl_v)
