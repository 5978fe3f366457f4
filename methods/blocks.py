"""Small parts that several detectors share."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


def logit_head(width: int) -> nn.Linear:
    """One logit, with weights from N(0, 0.02²) as in CNNDetection and its descendants."""
    head = nn.Linear(width, 1)
    nn.init.normal_(head.weight, std=0.02)
    return head


def classification_loss(logits: Tensor, label: Tensor) -> Tensor:
    """Each image's cross-entropy, on one logit (fake) or two (real, fake)."""
    log_odds = _log_odds(logits).float()
    return F.binary_cross_entropy_with_logits(log_odds, label.float(), reduction="none")


def fake_probability(logits: Tensor) -> Tensor:
    # In single precision confident scores would round to 1 and tie.
    return _log_odds(logits.double()).sigmoid()


def _log_odds(logits: Tensor) -> Tensor:
    return logits[:, 0] if logits.shape[1] == 1 else logits[:, 1] - logits[:, 0]


def gaussian_sample(mean: Tensor, log_variance: Tensor, training: bool) -> Tensor:
    """A sample in training, and the mean at test."""
    return mean + torch.randn_like(mean) * (log_variance / 2).exp() if training else mean


def gaussian_kl(mean: Tensor, log_variance: Tensor) -> Tensor:
    """KL to N(0, I), summed over dimensions and averaged over the batch."""
    return (mean.square() + log_variance.exp() - 1 - log_variance).sum(1).mean() / 2
