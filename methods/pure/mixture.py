"""PURE's prototypes: a Gaussian mixture over s for each content category, fitted by fair EM.

Shapes: C categories, K prototypes, D dimensions, M places in a category's bank.
"""

import torch
from scipy.cluster.vq import kmeans2
from torch import Tensor, nn

TINY = 1e-10


def bridge(s: Tensor, aligned: Tensor) -> Tensor:
    """Has the value of `aligned`, and passes its gradient to `s` unchanged."""
    return aligned.detach() + (s - s.detach())


def fair_weights(counts: Tensor, fairness: float) -> Tensor:
    """Mixture weights from summed responsibilities (C, K), less where a category over-uses one."""
    usage = counts / counts.sum(1, keepdim=True)
    weights = counts * torch.exp(-fairness * (usage - usage.mean(0)))
    return weights / weights.sum(1, keepdim=True)


class PrototypeMixture(nn.Module):
    """All of its state is in buffers, so that it is part of a checkpoint."""

    weights: Tensor
    means: Tensor
    variances: Tensor
    bank: Tensor
    filled: Tensor
    started: Tensor

    def __init__(
        self,
        shape: tuple[int, int, int],
        bank_size: int,
        fairness: float,
        variance_floor: float,
        shared: bool = False,
    ) -> None:
        super().__init__()
        categories, prototypes, width = shape
        self.fairness, self.variance_floor, self.shared = fairness, variance_floor, shared
        self.register_buffer("weights", torch.full((categories, prototypes), 1 / prototypes))
        self.register_buffer("means", torch.zeros(shape))
        self.register_buffer("variances", torch.ones(shape))
        self.register_buffer("bank", torch.zeros(categories, bank_size, width))
        self.register_buffer("filled", torch.zeros(categories, bank_size, dtype=torch.bool))
        self.register_buffer("started", torch.tensor(False))

    @torch.no_grad()
    def remember(self, s: Tensor, category: Tensor) -> None:
        size = self.bank.shape[1]
        for c in category.unique().tolist():
            new = s[category == c]
            self.bank[c] = torch.cat([new, self.bank[c]])[:size]
            self.filled[c, : int(self.filled[c].sum()) + len(new)] = True

    @torch.no_grad()
    def fit(self, em_steps: int) -> None:
        if not self.started:
            self._start()
        # Double precision, because the variances are differences of moments. Autocast leaves it.
        bank = self.bank.double()
        for _ in range(em_steps):
            responsibility = self._log_joint(bank).softmax(2) * self.filled[..., None]
            counts = responsibility.sum(1)
            self.weights.copy_(fair_weights(counts + TINY, self.fairness))
            moments = counts[..., None], responsibility.mT @ bank, responsibility.mT @ bank.square()
            mass, first, second = (
                (m.sum(0, keepdim=True) for m in moments) if self.shared else moments
            )
            means = first / (mass + TINY)
            variances = second / (mass + TINY) - means.square() + self.variance_floor
            # A prototype that nothing was assigned to stays where it is.
            used = mass > 1e-6
            self.means.copy_(torch.where(used, means, self.means))
            self.variances.copy_(torch.where(used, variances, self.variances))

    @torch.no_grad()
    def align(self, s: Tensor, category: Tensor | None = None) -> Tensor:
        """The responsibility-weighted mean of the category's prototypes, or blind, of all C x K."""
        log_joint = self._log_joint(s.double()[None]).transpose(0, 1)
        if category is not None:
            others = category[:, None] != torch.arange(len(self.means), device=s.device)
            log_joint = log_joint.masked_fill(others[..., None], -torch.inf)
        return (log_joint.flatten(1).softmax(1) @ self.means.flatten(0, 1).double()).to(s.dtype)

    def _start(self) -> None:
        """One k-means over all categories, so that k names the same prototype in each."""
        pooled = self.bank[self.filled].double()
        seed = int(torch.randint(2**31, ()))
        centres, _ = kmeans2(pooled.cpu().numpy(), self.means.shape[1], minit="++", rng=seed)
        self.means.copy_(torch.from_numpy(centres))
        self.variances.copy_(pooled.var(0) + self.variance_floor)
        self.started.fill_(True)

    def _log_joint(self, s: Tensor) -> Tensor:
        """log pi_ck N(s; mu_ck, Sigma_ck) up to a constant: (C or 1, N, D) to (C, N, K)."""
        means, precisions = self.means.double(), 1 / self.variances.double()
        offset = (means.square() * precisions - precisions.log()).sum(2)[:, None]
        distance = s.square() @ precisions.mT - 2 * s @ (means * precisions).mT + offset
        return self.weights.double().log()[:, None] - distance / 2
