"""Features with more of the forgery than of the content: early blocks, and a patch spectrum."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from PIL import Image
from pydantic import Field, PositiveInt
from scipy.fft import dct
from torch import Tensor, nn

from harness.backbones.clip import ClipRecipe, ClipTower
from harness.features import transforms as T
from harness.features.images import Frozen, ImageSet

PATCH = 8
SPECTRUM_WIDTH = 2 * 3 * PATCH**2
YCBCR = ((0.299, 0.587, 0.114), (-0.168736, -0.331264, 0.5), (0.5, -0.418688, -0.081312))


class TraceRecipe(ClipRecipe):
    views: PositiveInt = Field(1, le=1)
    depth: float = Field(2 / 3, gt=0, le=1)
    """The share of the tower's blocks that is read, from the first on."""
    spectrum_share: float = Field(2 / 3, ge=0, le=1)
    """Of the features' variance. The blocks have the rest."""


@dataclass(frozen=True)
class BesidePatches:
    """CLIP's view and, to its right, as large a mosaic of patches that were never resampled."""

    side: int

    def __call__(self, image: Image.Image, rng: Generator) -> Image.Image:
        resized = T.CenterCrop(self.side)(T.Resize(self.side)(image, rng), rng)
        pixels = np.asarray(T.Tile(PATCH)(image, rng))
        rows, columns = (self._spread_over(length) for length in pixels.shape[:2])
        return Image.fromarray(np.hstack([np.asarray(resized), pixels[np.ix_(rows, columns)]]))

    def _spread_over(self, length: int) -> np.ndarray:
        starts = np.linspace(0, length - PATCH, math.ceil(self.side / PATCH)).round().astype(int)
        return (starts[:, None] + np.arange(PATCH)).ravel()[: self.side]


def spectrum(mosaic: Tensor) -> Tensor:
    """The typical and the mean strength of each DCT frequency in each YCbCr channel, as logs."""
    # In double precision, because the fine frequencies are a thousandth of the coarse ones.
    levels = 255 * mosaic.double()
    basis = levels.new_tensor(dct(np.eye(PATCH), axis=0, norm="ortho"))
    channels = torch.einsum("oc,nchw->nohw", levels.new_tensor(YCBCR), levels)
    patches = channels.unfold(2, PATCH, PATCH).unfold(3, PATCH, PATCH).flatten(2, 3)
    coefficients = patches.flatten(3) @ torch.kron(basis, basis).T
    typical, mean = coefficients.abs().log1p().mean(2), coefficients.square().mean(2).log1p()
    return torch.cat([typical, mean], 1).flatten(1).float()


class Traces(nn.Module):
    """One stored vector serves every setting: the spectrum, each block's tap, the embedding."""

    mean: Tensor
    scale: Tensor

    def __init__(self, settings: TraceRecipe) -> None:
        super().__init__()
        self.tower = ClipTower(settings.backbone, settings.resolution)
        self.transforms = (BesidePatches(settings.resolution),)
        self.frozen = Frozen(f"traces of {self.tower.identity}", self._compute, "traces")
        self.spectrum_share = settings.spectrum_share
        blocks = max(1, round(settings.depth * len(self.tower.blocks)))
        self.width = SPECTRUM_WIDTH + blocks * self.tower.width
        self.register_buffer("mean", torch.zeros(self.width))
        self.register_buffer("scale", torch.ones(self.width))

    def fit(self, images: ImageSet) -> Tensor:
        """Takes the statistics of these images, and returns their stored vectors."""
        stored = images.device.put(np.array(images.features(self.frozen, self.transforms)))
        features = stored[:, : self.width]
        share = torch.full_like(self.scale, self.spectrum_share / SPECTRUM_WIDTH)
        share[SPECTRUM_WIDTH:] = (1 - self.spectrum_share) / (self.width - SPECTRUM_WIDTH)
        self.mean.copy_(features.mean(0))
        self.scale.copy_((share * self.width).sqrt() / (features.std(0) + 1e-6))
        return stored

    def forward(self, stored: Tensor) -> Tensor:
        """Centred, with a variance of 1 on average."""
        return (stored[:, : self.width] - self.mean) * self.scale

    def embedding(self, stored: Tensor) -> Tensor:
        return stored[:, -self.tower.embedding_width :]

    def _compute(self, pixels: Tensor) -> dict[str, Tensor]:
        resized, mosaic = pixels.chunk(2, dim=3)
        clip = self.tower.features(resized)
        parts = spectrum(mosaic), clip["taps"].flatten(1).float(), clip["embedding"].float()
        return {"traces": torch.cat(parts, 1)}
