"""The two fits of flipguard, both in closed form. The loop only calibrates their score."""

import torch
from pydantic import Field, PositiveFloat, PositiveInt
from sklearn.linear_model import Ridge
from torch import Tensor, nn
from torch.nn import functional as F

from harness.method import Batch, Method, Need, Recipe, Task, TrainingSet
from methods.blocks import classification_loss, fake_probability
from methods.flipguard.lean import ContentLean
from methods.traces import TraceRecipe, Traces


def ridge(x: Tensor, sign: Tensor, weight: Tensor, penalty: float) -> tuple[Tensor, float]:
    """The coefficients and the intercept."""
    fit = Ridge(penalty).fit(*(each.cpu().numpy() for each in (x, sign, weight)))
    return x.new_tensor(fit.coef_), float(fit.intercept_)


def balancing_weights(side: Tensor, label: Tensor) -> Tensor:
    """Both labels weigh the same, and within a label so do the sides that it has."""
    counts = (2 * side + label).bincount(minlength=4).view(2, 2)
    weight = 1 / (counts[side, label] * (counts > 0).sum(0)[label])
    return weight / weight.mean()


def assumed_mix(forgery: Tensor, lean: Tensor, sign: Tensor, power: float, limit: float) -> Tensor:
    """The better the lean predicts the label, the more of the head's margin is put down to it."""
    correlation = F.cosine_similarity(lean - lean.mean(), sign - sign.mean(), dim=0).clamp(min=0)
    margin = (forgery[sign > 0].mean() - forgery[sign < 0].mean()).clamp(min=0) / 2
    return torch.stack([torch.ones_like(margin), -margin * (correlation**power).clamp(max=limit)])


class Flipguard(Method):
    class Settings(TraceRecipe):
        lr: PositiveFloat = 0.05
        batch_size: PositiveInt = 256
        steps: PositiveInt | None = 60
        penalty: PositiveFloat = 2.5e-4
        """The ridge's, for each image and feature."""
        folds: int = Field(5, ge=2)
        balance: bool = True
        guard: bool = True
        assumed_power: PositiveFloat = 3
        assumed_limit: float = Field(0.75, ge=0, le=1)
        """At 1, a flawless lean would cancel the whole margin of an aligned image."""
        assumed_images: PositiveFloat = 3
        """With this many images in the rarest cell, the measured mix counts for half."""

    settings: Settings
    head: Tensor
    intercept: Tensor
    mix: Tensor
    offset: Tensor

    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__(settings, task)
        self.traces, self.lean = Traces(settings), ContentLean(settings.backbone, task.contents)
        self.train_transforms = self.test_transforms = self.traces.transforms
        self.frozen = self.traces.frozen
        self.register_buffer("head", torch.zeros(self.traces.width))
        self.register_buffer("intercept", torch.zeros(()))
        self.register_buffer("mix", torch.tensor([1.0, 0.0]))
        self.register_buffer("offset", torch.zeros(()))
        self.log_sharpness = nn.Parameter(torch.ones(()))

    @classmethod
    def needs(cls, settings: Recipe) -> set[Need]:
        return {"content"}

    def prepare(self, train: TrainingSet) -> None:
        assert train.content is not None
        stored, sign = self.traces.fit(train.images), 2 * train.label.float() - 1
        embedding = self.traces.embedding(stored)
        self.lean.fit(embedding, train.content, sign)
        side = (self.lean.by_content[train.content] > 0).long()
        self.weight = balancing_weights(side, train.label)

        plain = balancing_weights(torch.zeros_like(side), train.label)
        weight = self.weight if self.settings.balance else plain
        forgery, lean = self._fit_head(self.traces(stored), sign, weight), self.lean(embedding)

        signals = torch.stack([forgery, lean], 1)
        if self.settings.guard:
            measured, _ = ridge(signals, sign, self.weight, 1.0)
            power, limit = self.settings.assumed_power, self.settings.assumed_limit
            assumed = assumed_mix(forgery, lean, sign, power, limit)
            rarest = int((2 * side + train.label).bincount(minlength=4).min())
            trust = rarest / (rarest + self.settings.assumed_images)
            self.mix.copy_(assumed.lerp(measured, trust))
        self.offset.copy_((self.weight * (signals @ self.mix)).mean())
        self.held_out = signals @ self.mix - self.offset

    def _fit_head(self, x: Tensor, sign: Tensor, weight: Tensor) -> Tensor:
        """Keeps the mean of the folds' heads, and returns each image's score by the one without it.

        With more features than images, a head's scores on its own images hide the shortcut.
        """
        fold = (torch.randperm(len(x)) % self.settings.folds).to(x.device)
        held_out, heads, intercepts = torch.empty_like(sign), [], []
        for held in (fold == each for each in fold.unique()):
            seen = x[~held]
            penalty = self.settings.penalty * seen.numel()
            head, intercept = ridge(seen, sign[~held], weight[~held], penalty)
            held_out[held] = x[held] @ head + intercept
            heads.append(head)
            intercepts.append(intercept)
        self.head.copy_(torch.stack(heads).mean(0))
        self.intercept.fill_(sum(intercepts) / len(intercepts))
        return held_out

    def loss(self, batch: Batch) -> Tensor:
        logits = self._logits(self.held_out[batch.rows])
        return self.weight[batch.rows] * classification_loss(logits, batch.label)

    def score(self, inputs: Tensor, keys: Tensor) -> dict[str, Tensor]:
        # bf16 would round CLIP's logits, and two signals that nearly cancel.
        with torch.autocast(inputs.device.type, enabled=False):
            forgery = self.traces(inputs) @ self.head + self.intercept
            signals = torch.stack([forgery, self.lean(self.traces.embedding(inputs))], 1)
            return {"score": fake_probability(self._logits(signals @ self.mix - self.offset))}

    def _logits(self, guarded: Tensor) -> Tensor:
        return self.log_sharpness.exp() * guarded[:, None]
