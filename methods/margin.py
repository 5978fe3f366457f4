"""The additive-margin loss of SRM and PFG."""

from torch import Tensor
from torch.nn import functional as F

SCALE = 30


def margin_loss(logits: Tensor, target: Tensor, margin: Tensor | float) -> Tensor:
    """Each image's cross-entropy, once its class has lost `margin`: one number, or one a class."""
    one_hot = F.one_hot(target, logits.shape[1]).float()
    return F.cross_entropy(SCALE * (logits.float() - margin * one_hot), one_hot, reduction="none")
