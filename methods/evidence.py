"""Subjective logic for two classes. Evidence has the shape (batch, 2), real first."""

import torch
from torch import Tensor


def strength(evidence: Tensor) -> Tensor:
    return evidence.sum(1) + 2


def uncertainty(evidence: Tensor) -> Tensor:
    return 2 / strength(evidence)


def expected_fake(evidence: Tensor) -> Tensor:
    return (evidence[:, 1] + 1) / strength(evidence)


def conflict(first: Tensor, second: Tensor) -> Tensor:
    return (first * second.flip(1)).sum(1) / (strength(first) * strength(second))


def dempster_shafer(first: Tensor, second: Tensor) -> Tensor:
    """Dempster's rule in closed form, which needs no division by 1 - conflict."""
    return first + second + first * second / 2


def evidential_loss(evidence: Tensor, label: Tensor, annealing: float) -> Tensor:
    """Expected cross-entropy under the Dirichlet, plus a KL penalty on misleading evidence."""
    alpha = evidence + 1
    is_fake = label.bool()
    right = torch.where(is_fake, alpha[:, 1], alpha[:, 0])
    wrong = torch.where(is_fake, alpha[:, 0], alpha[:, 1])
    cross_entropy = strength(evidence).digamma() - right.digamma()
    kl = wrong.log() + 1 / wrong - 1  # KL(Dir(1, a) || Dir(1, 1)) in closed form.
    return cross_entropy + annealing * kl
