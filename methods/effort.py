"""Effort (Yan et al., ICML 2025): train the smallest singular components of CLIP's attention."""

import hashlib
from pathlib import Path
from typing import Literal

import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from safetensors.torch import load_file, save
from torch import Tensor, nn

from harness import cache
from harness.backbones.clip import AdaptedClipRecipe, ClipTower
from harness.backbones.transformer import ATTENTION
from harness.features import transforms as T
from harness.method import Batch, Method, Task
from methods.blocks import classification_loss, fake_probability, logit_head


def smallest_component(weight: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """(u, s, v) from an SVD in double precision, which is stored because it takes a while."""

    def fill(folder: Path) -> None:
        left, values, right = torch.linalg.svd(weight.double())
        component = {"u": left[:, -1], "s": values[-1:], "v": right[-1]}
        (folder / "svd").write_bytes(
            save({k: x.float().contiguous() for k, x in component.items()})
        )

    stored = load_file(
        cache.folder("svd", hashlib.sha256(weight.numpy().data).hexdigest(), fill) / "svd"
    )
    return stored["u"], stored["s"], stored["v"]


class SingularResidual(nn.Module):
    """W = W_r + s u vᵀ. With W_r = W0 - s0 u0 v0ᵀ, the frozen matrix is never copied."""

    u0: Tensor
    s0: Tensor
    v0: Tensor

    def __init__(self, base: nn.Linear) -> None:
        super().__init__()
        self.base = base
        component = smallest_component(base.weight)
        for name, initial in zip(("u0", "s0", "v0"), component, strict=True):
            self.register_buffer(name, initial, persistent=False)
        self.u, self.s, self.v = (nn.Parameter(initial.clone()) for initial in component)

    def forward(self, x: Tensor) -> Tensor:
        down = torch.stack([self.v, self.v0], dim=1)
        up = torch.stack([self.s * self.u, -self.s0 * self.u0])
        return self.base(x) + x @ down @ up

    def orthogonality_loss(self) -> Tensor:
        """‖ÛᵀÛ - I‖² + ‖V̂ᵀV̂ - I‖², in a form that needs only the trained component."""

        def term(x: Tensor, x0: Tensor) -> Tensor:
            return (x @ x - 1) ** 2 + 2 * (x @ x - (x @ x0) ** 2)

        return term(self.u, self.u0) + term(self.v, self.v0)

    def singular_value_loss(self) -> Tensor:
        """|‖W‖² - ‖W0‖²|."""
        u, s, v = self.u, self.s, self.v
        cross = u @ self.base.weight @ v - self.s0 * (u @ self.u0) * (v @ self.v0)
        return (2 * s * cross + s**2 * (u @ u) * (v @ v) - self.s0**2).abs().squeeze()


class Effort(Method):
    class Settings(AdaptedClipRecipe):
        lr: PositiveFloat = 2e-4
        batch_size: PositiveInt = 48
        steps: PositiveInt | None = 18_000
        fit: Literal["tile", "resize"] = "tile"
        logits: Literal[1, 2] = 1
        """The general-image recipe has one, and the face recipe two."""
        orthogonality_weight: NonNegativeFloat = 0.0
        singular_value_weight: NonNegativeFloat = 0.0
        """The paper has these two penalties. The released training code has neither."""

    settings: Settings

    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__(settings, task)
        side = settings.resolution
        if settings.fit == "tile":
            tile = T.Tile(T.with_crop_margin(side))
            self.train_transforms = tile, T.RandomCrop(side), T.Flip()
            self.test_transforms = tile, T.CenterCrop(side)
        else:
            self.test_transforms = T.clip_geometry(side)
            self.train_transforms = *self.test_transforms, T.Flip()
        self.tower = ClipTower(settings.backbone, side, settings.adapt_blocks)
        self.tower.adapt(ATTENTION, SingularResidual)
        self.frozen = self.tower.stored_prefix(settings.views)
        width = self.tower.width
        self.head = logit_head(width) if settings.logits == 1 else nn.Linear(width, 2)

    def loss(self, batch: Batch) -> Tensor:
        loss = classification_loss(self.head(self.tower(batch.inputs)), batch.label)
        residuals = [module for module in self.modules() if isinstance(module, SingularResidual)]
        for weight, penalty in (
            (self.settings.orthogonality_weight, SingularResidual.orthogonality_loss),
            (self.settings.singular_value_weight, SingularResidual.singular_value_loss),
        ):
            if weight:
                with torch.autocast(loss.device.type, enabled=False):
                    loss = loss + weight * torch.stack(list(map(penalty, residuals))).mean()
        return loss

    def score(self, inputs: Tensor, keys: Tensor) -> dict[str, Tensor]:
        return {"score": fake_probability(self.head(self.tower(inputs)))}
