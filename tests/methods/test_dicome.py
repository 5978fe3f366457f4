import pytest
import torch
from torch import tensor
from torch.distributions import Dirichlet, kl_divergence

from harness.method import Progress, Task
from methods import evidence
from methods.blocks import gaussian_kl
from methods.dicome import DiCoME, alignment_loss, artifact_view
from tests.toy import experiment, trained_count

F_S, F_C = tensor([[3.0, 4, 0]]), tensor([[1.0, 2, 2]])


@pytest.mark.parametrize(("backbone", "count"), [("ViT-L-14", 868_228), ("ViT-B-32", 360_324)])
def test_parameter_count(full_size, backbone, count):
    assert trained_count(DiCoME(DiCoME.Settings(backbone=backbone), Task())) == count


@pytest.mark.parametrize(
    ("first", "second", "conflict", "fused", "fake", "uncertainty"),
    [
        ((8, 0), (8, 0), 0, (48, 0), 0.02, 0.04),
        ((8, 0), (0, 0), 0, (8, 0), 0.1, 0.2),
        ((8, 0), (0, 8), 0.64, (8, 8), 0.5, 0.111111),
        ((3, 1), (0.5, 2), 0.240741, (4.25, 4), 0.487805, 0.195122),
    ],
)
def test_worked_fusion(first, second, conflict, fused, fake, uncertainty):
    views = tensor([[first], [second]], dtype=torch.float64)
    result = evidence.dempster_shafer(*views)
    assert result[0].tolist() == pytest.approx(fused)
    assert evidence.conflict(*views).item() == pytest.approx(conflict, abs=1e-6)
    assert evidence.expected_fake(result).item() == pytest.approx(fake, abs=1e-6)
    assert evidence.uncertainty(result).item() == pytest.approx(uncertainty, abs=1e-6)


def test_worked_artifact_view():
    torch.testing.assert_close(artifact_view(F_S, F_C), tensor([[0.32, -0.24, -2]]))


def test_worked_vae_loss():
    kl = gaussian_kl(tensor([[0.5, -1]]), tensor([[0, -0.5]]))
    assert (alignment_loss(F_S, F_C) + 2 * kl).item() == pytest.approx(1.623197, abs=1e-6)


def test_alignment_does_not_move_the_semantic_feature():
    f_s, f_c = F_S.clone().requires_grad_(), F_C.clone().requires_grad_()
    alignment_loss(f_s, f_c).backward()
    assert f_s.grad is None
    assert f_c.grad.any()


@pytest.mark.parametrize(("epoch", "loss"), [(0, 0.826190), (10, 1.036422), (20, 1.246653)])
def test_worked_evidential_loss(epoch, loss):
    found = evidence.evidential_loss(
        tensor([[4, 1], [0.5, 2], [3, 3]]), tensor([0, 0, 1]), epoch / 20
    )
    assert found.mean().item() == pytest.approx(loss, abs=1e-6)


def test_closed_form_kl_is_torchs():
    e, label = tensor([[7.0, 2.5]]), tensor([1])
    penalty = evidence.evidential_loss(e, label, 1) - evidence.evidential_loss(e, label, 0)
    torch.testing.assert_close(
        penalty[0], kl_divergence(Dirichlet(tensor([8.0, 1])), Dirichlet(torch.ones(2)))
    )


def test_recipe(workspace):
    method = experiment("dicome", lr=1e-4).method
    decayed, spared = method.optimizer().param_groups
    assert (decayed["weight_decay"], spared["weight_decay"]) == (0.01, 0)
    assert any(p is method.heads[0][0].weight for p in spared["params"])
    assert any(p is method.semantic.weight for p in decayed["params"])
    rates = [1e-4 * method.lr_factor(Progress(step, 100, 0, 1)) for step in (0, 50, 100)]
    assert rates == pytest.approx([1e-4, 5.05e-5, 1e-6])


def test_stores_conflict_and_each_views_uncertainty(workspace):
    scores = experiment("dicome").predict("")
    views = scores[["uncertainty_view_1", "uncertainty_view_2"]]
    assert (scores["uncertainty"] <= views.min(axis=1)).all()
    assert scores["conflict"].between(0, 1, inclusive="neither").all()
