"""DiCoME (Kang et al., ICML 2026): a semantic view and an artifact view, fused as evidence."""

from functools import partial, reduce
from typing import Literal

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from harness.backbones.clip import AdaptedClipRecipe, ClipTower
from harness.features import transforms as T
from harness.method import Batch, Method, Progress, Task
from methods import evidence
from methods.blocks import classification_loss, fake_probability, gaussian_kl, gaussian_sample, mlp
from methods.lora import LoRA
from methods.schedules import cosine

FEATURE, LATENT = 64, 32


def artifact_view(f_s: Tensor, f_c: Tensor) -> Tensor:
    """The part of the residual that is orthogonal to the semantic feature."""
    f_r = f_s - f_c
    along = (f_r * f_s).sum(1, keepdim=True) / (f_s.square().sum(1, keepdim=True) + 1e-8)
    return f_r - along * f_s


def alignment_loss(f_s: Tensor, f_c: Tensor) -> Tensor:
    return 1 - F.cosine_similarity(f_s.detach(), f_c).mean()


class BetaVae(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(FEATURE, LATENT), nn.ReLU())
        self.mean = nn.Linear(LATENT, LATENT)
        self.log_variance = nn.Linear(LATENT, LATENT)
        self.decoder = mlp(LATENT, LATENT, FEATURE)
        for layer in self.modules():
            if isinstance(layer, nn.Linear):
                nn.init.xavier_uniform_(layer.weight)
                nn.init.zeros_(layer.bias)

    def forward(self, f_s: Tensor) -> tuple[Tensor, Tensor]:
        """The reconstruction f_c, and the KL term."""
        hidden = self.encoder(f_s)
        mean, log_variance = self.mean(hidden), self.log_variance(hidden)
        f_c = self.decoder(gaussian_sample(mean, log_variance, self.training))
        return f_c, gaussian_kl(mean, log_variance)


class DiCoME(Method):
    class Settings(AdaptedClipRecipe):
        lr: PositiveFloat = 1e-4
        final_lr: NonNegativeFloat = 1e-6
        weight_decay: NonNegativeFloat = 0.01
        batch_size: PositiveInt = 128
        epochs: PositiveInt = 20
        lora_rank: PositiveInt = 8
        lora_alpha: PositiveFloat = 16.0
        lora_dropout: float = Field(0.1, ge=0, lt=1)
        second_view: Literal["artifact", "residual", "semantic", "none"] = "artifact"
        fusion: Literal["dempster-shafer", "mean-evidence", "mean-logits"] = "dempster-shafer"
        vae_weight: NonNegativeFloat = 0.7
        align_weight: NonNegativeFloat = 1.0
        beta: NonNegativeFloat = 2.0

    settings: Settings

    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__(settings, task)
        side = settings.resolution
        # The recipe augments 256 px faces, so the image is first brought to that scale.
        resize = T.Resize(T.with_crop_margin(side))
        self.test_transforms = resize, *T.clip_geometry(side)
        self.train_transforms = (
            resize,
            T.Flip(),
            T.Affine(degrees=10, shift=0.1, scale=(0.9, 1.1)),
            T.Blur(sigma=(0.1 * side / 224, 2 * side / 224), kernel=(3, 7)),
            T.Jitter(factors=(0.8, 1.2)),
            *T.clip_geometry(side),
        )
        self.tower = ClipTower(settings.backbone, side, settings.adapt_blocks)
        lora = partial(
            LoRA, rank=settings.lora_rank, alpha=settings.lora_alpha, dropout=settings.lora_dropout
        )
        self.tower.adapt(("query", "value"), lora)
        self.frozen = self.tower.stored_prefix(settings.views)
        self.semantic = nn.Linear(self.tower.width, FEATURE)
        self.vae = BetaVae() if settings.second_view in ("artifact", "residual") else None
        self.heads = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(FEATURE), mlp(FEATURE, FEATURE, 2))
            for _ in range(1 if settings.second_view == "none" else 2)
        )

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Each view's logits, as (view, batch, 2), and the VAE's loss."""
        settings = self.settings
        f_s = self.semantic(self.tower(inputs)).float()
        views, vae_loss = [f_s] * len(self.heads), f_s.new_zeros(())
        if self.vae is not None:
            f_c, kl = self.vae(f_s)
            views[1] = artifact_view(f_s, f_c) if settings.second_view == "artifact" else f_s - f_c
            vae_loss = settings.align_weight * alignment_loss(f_s, f_c) + settings.beta * kl
        logits = [head(view) for head, view in zip(self.heads, views, strict=True)]
        return torch.stack(logits).float(), vae_loss

    def fuse(self, evidences: Tensor) -> Tensor:
        if self.settings.fusion == "mean-evidence":
            return evidences.mean(0)
        return reduce(evidence.dempster_shafer, evidences.unbind())

    def loss(self, batch: Batch) -> Tensor:
        logits, vae_loss = self(batch.inputs)
        if self.settings.fusion == "mean-logits":
            loss = classification_loss(logits.mean(0), batch.label)
        else:
            annealing = batch.progress.epoch / batch.progress.epochs
            loss = evidence.evidential_loss(self.fuse(F.softplus(logits)), batch.label, annealing)
        return loss + self.settings.vae_weight * vae_loss

    def score(self, inputs: Tensor, keys: Tensor) -> dict[str, Tensor]:
        logits, _ = self(inputs)
        if self.settings.fusion == "mean-logits":
            return {"score": fake_probability(logits.mean(0))}
        evidences = F.softplus(logits.double())
        fused = self.fuse(evidences)
        columns = {
            "score": evidence.expected_fake(fused),
            "uncertainty": evidence.uncertainty(fused),
        }
        if len(evidences) == 2:
            columns["conflict"] = evidence.conflict(*evidences)
            columns["uncertainty_view_1"] = evidence.uncertainty(evidences[0])
            columns["uncertainty_view_2"] = evidence.uncertainty(evidences[1])
        return columns

    def optimizer(self) -> torch.optim.Optimizer:
        trained = [parameter for parameter in self.parameters() if parameter.requires_grad]
        groups = [
            {
                "params": [p for p in trained if p.ndim > 1],
                "weight_decay": self.settings.weight_decay,
            },
            {"params": [p for p in trained if p.ndim == 1], "weight_decay": 0.0},
        ]
        return torch.optim.AdamW(groups, self.settings.lr, fused=True)

    def lr_factor(self, progress: Progress) -> float:
        return cosine(progress, floor=self.settings.final_lr / self.settings.lr)
