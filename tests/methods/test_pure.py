import math
import warnings

import numpy as np
import pytest
import torch
from scipy.stats import multivariate_normal
from sklearn.mixture import GaussianMixture
from torch.nn import functional as F

from harness.backbones.clip import ClipTower
from harness.errors import FlipbenchError
from harness.training.loop import selected
from methods.pure.mixture import PrototypeMixture, bridge, fair_weights
from methods.pure.prompts import contrastive_loss
from tests.toy import trained


def started_mixture(shared=False):
    """Two categories of unequal size, each in three overlapping clumps."""
    torch.manual_seed(0)
    category = (torch.arange(150) % 3 == 0).long()
    s = torch.randn(150, 4) + 2 * torch.randint(3, (150, 1)) + category[:, None]
    mixture = PrototypeMixture((2, 3, 4), 128, fairness=0, variance_floor=1e-3, shared=shared)
    mixture.remember(s, category)
    mixture.fit(em_steps=0)
    return mixture, s, category


def test_mixture_agrees_with_scikit_learn_without_fairness():
    mixture, s, category = started_mixture()
    start = {name: value.double().numpy() for name, value in mixture.state_dict().items()}
    mixture.fit(em_steps=5)
    for c in range(2):
        own = s[category == c].double().numpy()
        reference = GaussianMixture(
            3,
            covariance_type="diag",
            reg_covar=1e-3,
            max_iter=5,
            tol=0,
            weights_init=np.full(3, 1 / 3),
            means_init=start["means"][c],
            precisions_init=1 / start["variances"][c],
        )
        with warnings.catch_warnings(action="ignore"):
            reference.fit(own)
        aligned = reference.predict_proba(own) @ reference.means_
        assert mixture.weights[c].numpy() == pytest.approx(reference.weights_, abs=1e-5)
        assert mixture.means[c].numpy() == pytest.approx(reference.means_, abs=1e-5)
        assert mixture.variances[c].numpy() == pytest.approx(reference.covariances_, abs=1e-5)
        assert mixture.align(s, category)[category == c].numpy() == pytest.approx(aligned, abs=1e-4)


def test_blind_alignment_is_over_all_prototypes():
    mixture, s, _ = started_mixture()
    mixture.fit(em_steps=3)
    means, variances = mixture.means.flatten(0, 1).numpy(), mixture.variances.flatten(0, 1).numpy()
    densities = [multivariate_normal(m, v).pdf(s) for m, v in zip(means, variances, strict=True)]
    joint = np.stack(densities, 1) * mixture.weights.flatten().numpy()
    expected = joint / joint.sum(1, keepdims=True) @ means
    assert mixture.align(s).numpy() == pytest.approx(expected, abs=1e-4)
    assert mixture.align(s * 1e4).isfinite().all()


def test_categories_start_together_and_part_unless_shared():
    for shared in (True, False):
        mixture, _, _ = started_mixture(shared)
        assert torch.equal(*mixture.means)
        mixture.fit(em_steps=2)
        assert torch.equal(*mixture.means) == shared
        assert not torch.equal(*mixture.weights)


def test_fair_step_lowers_an_overused_prototype():
    # Usage is (0.8, 0.2) and (0.4, 0.6), so the mean usage is (0.6, 0.4).
    weights = fair_weights(torch.tensor([[8.0, 2], [20, 30]]), fairness=0.5)
    first = 8 * math.exp(-0.1) / (8 * math.exp(-0.1) + 2 * math.exp(0.1))
    assert weights[0].tolist() == pytest.approx([first, 1 - first])
    assert weights[1, 0] > 0.4


def test_bank_keeps_the_most_recent_of_each_category():
    mixture = PrototypeMixture((2, 1, 1), 3, fairness=0, variance_floor=1)
    for value in range(1, 6):
        mixture.remember(torch.tensor([[float(value)]]), torch.tensor([int(value == 2)]))
    assert mixture.bank[mixture.filled].flatten().tolist() == [5, 4, 3, 2]


def test_bridge_has_the_aligned_value_and_the_gradient_of_s():
    s, aligned, upstream = torch.randn(3, 5, 4)
    s.requires_grad_()
    output = bridge(s, aligned)
    output.backward(upstream)
    assert torch.equal(output, aligned)
    assert torch.equal(s.grad, upstream)


def test_contrastive_loss_is_infonce_with_equal_prompts_as_positives():
    logits, diagonal = torch.randn(3, 3), torch.arange(3)
    infonce = (F.cross_entropy(logits, diagonal) + F.cross_entropy(logits.T, diagonal)) / 2
    torch.testing.assert_close(contrastive_loss(logits, diagonal), infonce)
    ids = torch.tensor([7, 7, 1])
    perfect = 100.0 * (ids[:, None] == ids)
    assert contrastive_loss(perfect, ids).item() == pytest.approx(2 / 3 * math.log(2))


def test_a_checkpoint_from_the_warm_up_is_never_selected(workspace):
    run = trained("pure")
    assert [epoch.selectable for epoch in run.history] == [False, True, True]
    assert selected(run.history).steps > 4
    with pytest.raises(FlipbenchError, match="warm-up; raise `steps`"):
        trained("pure", steps=4)


@pytest.mark.parametrize(
    "option",
    [
        {"tuning": "full"},
        {"reconstruct": "feature"},
        {"prototypes": "shared"},
        {"training_responsibilities": "blind"},
        {"adapt_blocks": 1},
        {"fairness": 5.0},
    ],
    ids=str,
)
def test_each_option_changes_the_scores_and_spares_the_shared_weights(workspace, tiny_clip, option):
    pixels = torch.rand(2, 3, 16, 16)
    before = ClipTower(tiny_clip, 16)(pixels)
    plain, changed = trained("pure").predict(""), trained("pure", **option).predict("")
    assert not plain["score"].equals(changed["score"])
    assert torch.equal(ClipTower(tiny_clip, 16)(pixels), before)
