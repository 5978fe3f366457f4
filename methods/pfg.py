"""PFG (Lin et al., CVPR 2024): UCF with a branch for the group, a fairness loss and SAM."""

import math
from typing import Literal

import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from scipy.optimize import minimize_scalar
from torch import Tensor
from torch.func import functional_call
from torch.nn import functional as F
from torch.nn.utils import get_total_norm

from harness.features import transforms as T
from harness.method import Batch, Need, Progress, Recipe, Task, TrainingSet
from methods.blocks import classification_loss, fake_probability
from methods.disentangling import Disentangling, DisentanglingRecipe, adain, head, projection
from methods.margin import margin_loss

INNER_LEVEL, OUTER_LEVEL, TAU_1, TAU_2 = 0.9, 0.5, 1e-3, 1e-4
LARGEST_EXPONENT = math.log(torch.finfo(torch.float32).max)


def group_margins(counts: Tensor) -> Tensor:
    return 0.5 * (counts.min() / counts) ** 0.25


def group_risk(losses: Tensor) -> Tensor:
    """The inner level. Its minimum over λ is at one of the losses."""
    return (losses + (losses - losses[:, None]).relu().mean(1) / INNER_LEVEL).min()


def fairness_loss(risks: Tensor, official: bool) -> Tensor:
    """The outer level. The official search rejects every λ at which single precision overflows."""

    def bound(lam: float, risks: Tensor) -> Tensor:
        excess = F.softplus(risks - lam, beta=1 / TAU_1).mean()
        return lam + (TAU_2 * lam**2 / 2 + excess) / OUTER_LEVEL

    fixed = risks.detach().cpu().double()
    worst = float(fixed.max())
    lowest = worst - TAU_1 * LARGEST_EXPONENT if official else float(fixed.min()) - 1
    best = minimize_scalar(lambda lam: float(bound(lam, fixed)), bounds=(lowest, worst))
    return bound(float(best.x), risks)


class PFG(Disentangling):
    class Settings(DisentanglingRecipe):
        lr: PositiveFloat = 5e-4
        weight_decay: NonNegativeFloat = 5e-3
        epochs: PositiveInt = 100
        group_weight: NonNegativeFloat = 0.1
        sam_radius: NonNegativeFloat = 0.05
        outer_search: Literal["official", "exact"] = "official"

    settings: Settings

    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__(settings, task)
        self.test_transforms = (T.Resize(settings.resolution, T.BILINEAR, squash=True),)
        self.train_transforms = self.test_transforms
        self.group_encoder = self.another_encoder()
        self.group = projection(settings.width)
        self.group_head = head(settings.width, len(task.contents))
        self.fused_head = head(settings.width, 2)

    @classmethod
    def needs(cls, settings: Recipe) -> set[Need]:
        return {"generator", "content"}

    def prepare(self, train: TrainingSet) -> None:
        assert train.content is not None
        self.margins = group_margins(train.content.bincount())

    def forward(self, batch: Batch) -> Tensor:
        """The loss that SAM flattens."""
        assert batch.content is not None
        x, groups = self.prepared(batch.inputs), batch.content
        forgery, c, d = self.forgery_encoder(x), self.content_encoder(x), self.group_encoder(x)
        s, m, g = self.specific(forgery), self.common(forgery), self.group(d)
        fused = classification_loss(self.fused_head(adain(g, m)), batch.label)
        risks = torch.stack([group_risk(fused[groups == group]) for group in groups.unique()])
        group_loss = margin_loss(self.group_head(g), groups, self.margins)
        return (
            self.disentangling_loss(batch, x, s, m, adain(d, c)).mean()
            + self.settings.group_weight * group_loss.mean()
            + fairness_loss(risks, official=self.settings.outer_search == "official")
        )

    def loss(self, batch: Batch) -> Tensor:
        """SAM: the loss at the weights moved uphill, with batch norm's statistics left alone."""
        weights = dict(self.named_parameters())
        gradients = torch.autograd.grad(self(batch), list(weights.values()))
        step = self.settings.sam_radius / (get_total_norm(gradients) + 1e-12)
        uphill = {
            name: torch.addcmul(weight, gradient, step)
            for (name, weight), gradient in zip(weights.items(), gradients, strict=True)
        }
        statistics = {name: buffer.clone() for name, buffer in self.named_buffers()}
        return functional_call(self, (uphill, statistics), (batch,))

    def score(self, inputs: Tensor, keys: Tensor) -> dict[str, Tensor]:
        # The head starts by averaging over space, which leaves nothing of g in AdaIN(g, m).
        return {"score": fake_probability(self.fused_head(self.common_feature(inputs)))}

    def optimizer(self) -> torch.optim.Optimizer:
        lr, decay = self.settings.lr, self.settings.weight_decay
        return torch.optim.SGD(self.parameters(), lr, momentum=0.9, weight_decay=decay, fused=True)

    def lr_factor(self, progress: Progress) -> float:
        return 0.9 ** (progress.epoch // 60)
