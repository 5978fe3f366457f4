"""DFR (Kirichenko et al., ICLR 2023): the mean of sparse heads, each fit on equal-sized groups."""

import torch
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor
from torch.nn import functional as F

from harness.method import Batch, Need, Recipe, Task, TrainingSet
from methods.probe import LinearProbe


def balanced_subset(group: Tensor) -> Tensor:
    """A mask with all of the smallest group, and as many of each other group at random."""
    size = int(group.bincount().min())
    chosen = torch.zeros(len(group))
    for members in (torch.where(group == each)[0] for each in group.unique()):
        chosen[members[torch.randperm(len(members))[:size]]] = 1
    return chosen


class DFR(LinearProbe):
    class Settings(LinearProbe.Settings):
        weight_decay: NonNegativeFloat = 0.0
        l1: NonNegativeFloat = 1e-2
        heads: PositiveInt = 10

    settings: Settings

    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__(settings, task, settings.heads)

    @classmethod
    def needs(cls, settings: Recipe) -> set[Need]:
        return {"group"}

    def prepare(self, train: TrainingSet) -> None:
        super().prepare(train)
        assert train.group is not None
        subsets = [balanced_subset(train.group.cpu()) for _ in range(self.settings.heads)]
        chosen = torch.stack(subsets, 1).to(train.group.device)
        self.sample_weights = chosen / chosen.mean(0)

    def loss(self, batch: Batch) -> Tensor:
        logits = self(batch.inputs).float()
        labels = batch.label[:, None].float().expand_as(logits)
        fit = F.binary_cross_entropy_with_logits(logits, labels, self.sample_weights[batch.rows])
        return fit + self.settings.l1 * self.head.weight.abs().sum(1).mean()
