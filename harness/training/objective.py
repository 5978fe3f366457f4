"""From a method's per-sample losses to the number that is minimised."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from harness.errors import FlipbenchError
from harness.method import Batch, Recipe, TrainingSet

GROUPS = 4


class MeanLoss(nn.Module):
    def forward(self, losses: Tensor, batch: Batch) -> Tensor:
        return losses.float().mean()


class GroupLoss(nn.Module):
    """GroupDRO (Sagawa et al., ICLR 2020). With a step of zero it is group reweighting."""

    shares: Tensor
    log_weights: Tensor

    def __init__(self, group: Tensor, step: float) -> None:
        super().__init__()
        self.step = step
        self.register_buffer("shares", F.one_hot(group, GROUPS).float().mean(0), persistent=False)
        self.register_buffer("log_weights", torch.zeros_like(self.shares))

    def forward(self, losses: Tensor, batch: Batch) -> Tensor:
        assert batch.group is not None
        if losses.shape != batch.group.shape:
            raise FlipbenchError(
                "`robustness` needs a loss for each image, and this method has none; "
                "remove the setting"
            )
        # Dividing by a group's share of the training set, not of the batch, stays unbiased when
        # a batch has no image of a rare group.
        members = F.one_hot(batch.group, GROUPS)
        group_losses = (members * losses.float()[:, None]).mean(0) / self.shares
        self.log_weights += self.step * group_losses.detach()
        return self.log_weights.softmax(0) @ group_losses


def objective(settings: Recipe, train: TrainingSet) -> nn.Module:
    if settings.robustness == "none":
        return MeanLoss()
    assert train.group is not None
    return GroupLoss(train.group, settings.groupdro_step * (settings.robustness == "groupdro"))
