"""The CLIP image tower of every method: any resolution, taps, adapters and a stored prefix."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from harness.backbones.clip_checkpoint import VIT_L_14, frozen, load_clip
from harness.backbones.linear import constant, linear
from harness.backbones.normalize import Normalize
from harness.backbones.transformer import Block
from harness.errors import FlipbenchError
from harness.features.images import Frozen
from harness.method import Recipe


class ClipRecipe(Recipe):
    backbone: str = VIT_L_14
    resolution: PositiveInt = 224
    views: PositiveInt = 4
    """Stored augmentation views of a training image, where a frozen stage is stored."""


class AdaptedClipRecipe(ClipRecipe):
    adapt_blocks: PositiveInt | None = None
    """Train only this many last blocks, over a stored prefix. None trains them all."""


class ClipTower(nn.Module):
    """Frozen until adapted. Called on a method's inputs, it gives the pooled feature."""

    def __init__(
        self,
        backbone: str,
        resolution: int,
        adapt_blocks: int | None = None,
        statistics: tuple[Sequence[float], Sequence[float]] | None = None,
    ) -> None:
        """`statistics` replace the mean and standard deviation that CLIP normalises pixels with."""
        super().__init__()
        clip = load_clip(backbone)
        vision = clip.model["vision_cfg"]
        self.patch_size: int = vision["patch_size"]
        self.width: int = vision["width"]
        self.embedding_width: int = clip.model["embed_dim"]
        layers = vision["layers"]
        if resolution % self.patch_size:
            raise FlipbenchError(
                f"`resolution` is {resolution}; make it a multiple of the patch, {self.patch_size}"
            )
        if (adapt_blocks or 0) > layers:
            raise FlipbenchError(f"`adapt_blocks` is {adapt_blocks}; the backbone has {layers}")
        self.prefix_blocks = layers - (adapt_blocks or layers)

        preprocess = clip.config["preprocess_cfg"]
        statistics = statistics or (preprocess["mean"], preprocess["std"])
        self.identity = f"{clip.identity} at {resolution} px, normalised by {statistics}"
        self.normalize = Normalize(*statistics)
        self.patch_weight = frozen(constant(clip.tensors["visual.conv1.weight"].flatten(1)))
        self.class_token = clip.parameter("visual.class_embedding")
        positions = clip.tensors["visual.positional_embedding"]
        self.positions = frozen(_resampled(positions, resolution // self.patch_size))
        self.input_norm = clip.layer_norm("visual.ln_pre")
        heads = self.width // vision.get("head_width", 64)
        self.blocks = nn.ModuleList(
            Block(clip, f"visual.transformer.resblocks.{index}", heads) for index in range(layers)
        )
        self.output_norm = clip.layer_norm("visual.ln_post")
        self.projection = clip.parameter("visual.proj")

    def forward(self, inputs: Tensor) -> Tensor:
        tokens = inputs if self.prefix_blocks else self._tokens(inputs)
        return self._finish(tokens, self.prefix_blocks)[0]

    def all_tokens(self, inputs: Tensor) -> Tensor:
        """The class token, which is the pooled feature, and then every patch in the same way."""
        tokens = inputs if self.prefix_blocks else self._tokens(inputs)
        for block in self.adapted_blocks:
            tokens, _ = block(tokens)
        return self.output_norm(tokens)

    def project(self, pooled: Tensor) -> Tensor:
        """The pooled feature as an embedding, in the space that is shared with text."""
        return pooled @ self.projection

    @property
    def adapted_blocks(self) -> nn.ModuleList:
        return nn.ModuleList(list(self.blocks)[self.prefix_blocks :])

    def adapt(self, projections: Iterable[str], wrap: Callable[[nn.Linear], nn.Module]) -> None:
        for name in projections:
            for block in self.adapted_blocks:
                setattr(block, name, wrap(getattr(block, name)))

    def stored_prefix(self, views: int) -> Frozen | None:
        """The frozen stage of a method that adapts the tower: the blocks that it leaves."""
        if not self.prefix_blocks:
            return None
        identity = f"{self.identity}, first {self.prefix_blocks} blocks"
        return Frozen(identity, self._prefix, "tokens", views)

    def stored(self, output: Literal["embedding", "pooled", "taps"], views: int = 1) -> Frozen:
        """The frozen stage of a method that leaves the tower as it is."""
        return Frozen(self.identity, self.features, output, views)

    def features(self, pixels: Tensor) -> dict[str, Tensor]:
        # Every method shares these, so they must be plain CLIP's.
        if any(parameter.requires_grad for parameter in self.parameters()):
            raise FlipbenchError("a tower that trains has no stored features; use `stored_prefix`")
        pooled, taps = self._finish(self._tokens(pixels), 0)
        return {"embedding": self.project(pooled), "pooled": pooled, "taps": torch.stack(taps, 1)}

    def _tokens(self, pixels: Tensor) -> Tensor:
        size = self.patch_size
        grid = self.normalize(pixels).unfold(2, size, size).unfold(3, size, size)
        patches = linear(grid.permute(0, 2, 3, 1, 4, 5).flatten(3).flatten(1, 2), self.patch_weight)
        tokens = torch.cat([self.class_token.expand(len(pixels), 1, -1), patches], dim=1)
        return self.input_norm(tokens + self.positions)

    def _prefix(self, pixels: Tensor) -> dict[str, Tensor]:
        tokens = self._tokens(pixels)
        for block in list(self.blocks)[: self.prefix_blocks]:
            tokens, _ = block(tokens)
        return {"tokens": tokens}

    def _finish(self, tokens: Tensor, first_block: int) -> tuple[Tensor, list[Tensor]]:
        taps = []
        for block in list(self.blocks)[first_block:]:
            # Nothing reads the last block's patch tokens.
            tokens, tap = block(tokens, class_only=block is self.blocks[-1])
            taps.append(tap)
        return self.output_norm(tokens[:, 0]), taps


def _resampled(positions: Tensor, grid: int) -> Tensor:
    """Position embeddings for another grid, interpolated as open_clip does it."""
    native = math.isqrt(len(positions) - 1)
    if grid == native:
        return positions
    square = positions[1:].T.reshape(1, -1, native, native)
    square = F.interpolate(square, (grid, grid), mode="bicubic", antialias=True)
    return torch.cat([positions[:1], square.flatten(2)[0].T])
