import pytest
import torch
from torch import nn

from harness.backbones.clip import ClipTower
from harness.method import Task
from methods.effort import Effort, SingularResidual
from tests.toy import experiment, trained, trained_count


@pytest.mark.parametrize(
    ("backbone", "logits", "count"),
    [
        ("ViT-L-14", 1, 197_729),
        ("ViT-L-14", 2, 198_754),
        ("ViT-B-32", 1, 74_545),
        ("ViT-B-16", 2, 75_314),
    ],
)
def test_parameter_count(full_size, monkeypatch, backbone, logits, count):
    monkeypatch.setattr("methods.effort.smallest_component", lambda w: (w[:, 0], w[0, :1], w[0]))
    assert trained_count(Effort(Effort.Settings(backbone=backbone, logits=logits), Task())) == count


def test_starts_as_plain_clip(workspace, tiny_clip):
    pixels = torch.rand(3, 3, 16, 16)
    adapted = experiment("effort").method.tower(pixels)
    torch.testing.assert_close(adapted, ClipTower(tiny_clip, 16)(pixels))


def test_agrees_with_the_papers_dense_formulas():
    torch.manual_seed(0)
    base = nn.Linear(6, 6).requires_grad_(False)
    layer = SingularResidual(base).requires_grad_(False)
    for parameter in (layer.u, layer.s, layer.v):
        parameter += 0.3 * torch.randn_like(parameter)
    left, values, right = torch.linalg.svd(base.weight)
    weight = left[:, :-1] * values[:-1] @ right[:-1] + layer.s * torch.outer(layer.u, layer.v)
    bases = torch.column_stack([left[:, :-1], layer.u]), torch.column_stack([right[:-1].T, layer.v])

    x = torch.randn(4, 6)
    torch.testing.assert_close(layer(x), x @ weight.T + base.bias)
    orthogonality = sum((basis.T @ basis - torch.eye(6)).square().sum() for basis in bases)
    torch.testing.assert_close(layer.orthogonality_loss(), orthogonality)
    change = (weight.square().sum() - base.weight.square().sum()).abs()
    torch.testing.assert_close(layer.singular_value_loss(), change)


def test_the_orthogonality_penalty_takes_effect(workspace):
    def penalty(weight):
        method = trained("effort", fit="tile", orthogonality_weight=weight).method
        return method.tower.blocks[0].value.orthogonality_loss()

    assert penalty(100.0) < penalty(0.0)
