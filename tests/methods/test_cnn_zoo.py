"""SRM, RECCE, UCF, PFG and LGrad."""

import math
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import tensor
from torch.nn import functional as F

from harness.backbones.cnn import timm_network
from harness.errors import FlipbenchError
from methods import pfg, srm
from methods.disentangling import adain, contrastive_loss, shuffled_within
from methods.lgrad.model import GradientImages, as_image
from methods.lgrad.stylegan import Discriminator
from methods.margin import margin_loss
from methods.recce import metric_loss
from methods.staged import StagedEncoder
from tests.toy import edit_params, experiment, flipbench, keep_methods, trained


@pytest.mark.parametrize("name", ["legacy_xception", "resnet18", "resnet50"])
def test_the_stages_make_up_timms_network(name):
    torch.manual_seed(0)
    staged = StagedEncoder(f"untrained:{name}").eval()
    torch.manual_seed(0)
    network, x = timm_network(f"untrained:{name}").eval(), torch.randn(2, 3, 64, 64)
    torch.testing.assert_close(staged(x).relu(), network.forward_features(x))
    assert sum(map(torch.numel, staged.parameters())) == sum(map(torch.numel, network.parameters()))


@pytest.mark.parametrize(("side", "middle", "last"), [(32, 2, 1), (256, 16, 8), (299, 19, 10)])
def test_xceptions_maps(side, middle, last):
    shapes = StagedEncoder("untrained:legacy_xception").shapes(side)
    assert shapes[2:] == [(728, middle, middle), (2048, last, last)]


def test_other_encoders_are_refused():
    with pytest.raises(FlipbenchError, match="legacy_xception or a ResNet"):
        StagedEncoder("untrained:test_efficientnet")


def test_srm_filters():
    k1, k2, k3 = srm.kernels()[:, 0]
    assert (4 * k1[1:4, 1:4]).tolist() == [[-1, 2, -1], [2, -4, 2], [-1, 2, -1]]
    assert (12 * k2[2]).round().tolist() == [-2, 8, -12, 8, -2]
    assert torch.equal(k2, k2.T)
    assert (2 * k3[2]).tolist() == [0, 1, -2, 1, 0]
    assert k3.count_nonzero() == 3


def test_srm_has_7650_fixed_values_of_which_one_filter_bank_is_used_twice(workspace):
    method = experiment("srm", cnn="untrained:legacy_xception").method
    filters = [m.weight.numel() for m in method.modules() if isinstance(m, srm.HighPass)]
    assert sum(filters) + method.pixel_noise.weight.numel() == 7650


def test_margin_loss():
    loss = margin_loss(tensor([[0.0, 0.5]]), tensor([1]), 0.45)
    assert loss.item() == pytest.approx(math.log1p(math.exp(-1.5)), abs=1e-5)


def test_recces_metric_loss_ignores_pairs_of_fakes():
    maps = tensor([[1.0, 0], [0, 1], [1, 0], [-1, 0]])[..., None, None]
    # The reals have closeness 0.5. With the fakes they have 1, 0, 0.5 and 0.5.
    assert metric_loss(maps, tensor([True, True, False, False])).item() == pytest.approx(1, 1e-5)
    assert metric_loss(maps, tensor([False] * 4)).item() == 1


def test_adain_takes_the_unbiased_spread_and_the_mean():
    u, v = torch.randn(2, 3, 2, 2), 3 * torch.randn(2, 3, 2, 2)
    torch.testing.assert_close(adain(u, v).mean((2, 3)), v.mean((2, 3)))
    torch.testing.assert_close(adain(u, v).std((2, 3)), v.std((2, 3)), atol=1e-2, rtol=0)


def test_shuffles_stay_within_groups():
    groups = tensor([0] * 10 + [2, 1] * 5)
    moved = shuffled_within(torch.arange(20), groups)
    assert torch.equal(groups[moved], groups)
    assert sorted(moved.tolist()) == list(range(20)) != moved.tolist()


def test_ucfs_contrastive_loss_sums_two_triplets():
    maps = tensor([0.0, 1.0]).view(2, 1, 1, 1)
    assert contrastive_loss(maps, tensor([0, 1])).item() == 2 * (0 - 1 + 3)


def test_an_epoch_pairs_each_fake_with_a_real(workspace):
    label = np.array([0] * 5 + [1] * 30)
    batches = experiment("ucf").method.batches(label, np.random.default_rng(0))
    assert sorted(row for batch in batches for row in batch if label[row]) == list(range(5, 35))
    for batch in batches:
        assert label[batch].tolist() == [0] * (len(batch) // 2) + [1] * (len(batch) // 2)


def test_pfgs_worked_margins():
    counts = tensor([2475, 25443, 1468, 4163, 8013, 31281, 1111, 2185])
    expected = [0.4093, 0.2286, 0.4664, 0.3594, 0.3051, 0.2171, 0.5, 0.4222]
    assert pfg.group_margins(counts).tolist() == pytest.approx(expected, abs=1e-4)


def test_pfgs_worked_inner_level():
    assert pfg.group_risk(tensor([0.1, 0.2, 0.4, 0.8, 1.6])).item() == pytest.approx(0.6778, 1e-4)


@pytest.mark.parametrize(
    ("official", "value", "gradient"),
    [(True, 1.056, [0, 0, 0, 0.5]), (False, 0.9, [0, 0, 0.5, 0.5])],
)
def test_pfgs_worked_outer_level(official, value, gradient):
    risks = tensor([0.2, 0.4, 0.7, 1.1], requires_grad=True)
    loss = pfg.fairness_loss(risks, official)
    loss.backward()
    assert loss.item() == pytest.approx(value, abs=1e-3)
    assert risks.grad.tolist() == pytest.approx(gradient, abs=1e-3)


def test_sam_takes_the_gradient_uphill_and_counts_a_batch_once(workspace):
    trainer = experiment("pfg").trainer()
    method, batch = trainer.method, next(trainer.batches(trainer._progress()))
    weights = list(method.parameters())
    torch.manual_seed(0)
    found = torch.autograd.grad(method.loss(batch), weights)
    assert method.forgery_encoder[2].num_batches_tracked == 1

    torch.manual_seed(0)
    first = torch.autograd.grad(method(batch), weights)
    norm = torch.cat([gradient.flatten() for gradient in first]).norm()
    for weight, gradient in zip(weights, first, strict=True):
        weight.data += 0.05 * gradient / norm
    expected = torch.autograd.grad(method(batch), weights)
    assert distance(found, expected) < 0.05 * distance(found, first)


def distance(first, second):
    return math.hypot(*(float((a - b).norm()) for a, b in zip(first, second, strict=True)))


def test_a_gradient_image_spans_all_channels_at_once():
    gradients = tensor([[-1.0, 0, 3], [2, 2, 2]]).view(2, 3, 1, 1)
    assert as_image(gradients).flatten(1).tolist() == [[0, 64, 255], [0, 0, 0]]


def test_stylegans_discriminator_loads_from_the_authors_layout():
    network = Discriminator()
    state = {
        key.replace("from_rgb", "input0").replace("layers.", "layer"): value
        for key, value in network.state_dict().items()
    }
    unused = dict.fromkeys(("lod", "input3.weight", "layer1.blur.kernel"), torch.zeros(1))
    torch.save(state | unused, "d.pth")
    pixels = F.interpolate(torch.rand(1, 3, 8, 8), 256).requires_grad_()
    expected = as_image(torch.autograd.grad(network(pixels), pixels)[0])
    assert torch.equal(GradientImages("file:d.pth").compute(pixels.detach())["gradient"], expected)


def test_lgrad_keeps_its_gradient_network_out_of_checkpoints(workspace):
    lgrad, cnnspot = (trained(name).method.state_dict().keys() for name in ("lgrad", "cnnspot"))
    assert lgrad == cnnspot


def test_the_table_names_lgrads_network(workspace, refusal):
    keep_methods("lgrad")
    edit_params("methods.lgrad.profiles.demo.gradient_network", "untrained:test_efficientnet")
    flipbench("run --seed 0")
    assert "| LGrad (untrained:test_efficientnet)" in Path("reports/demo/table1.md").read_text()
    edit_params("methods.lgrad.profiles.demo", {})
    assert "stylegan-bedrooms-discriminator.pth, which does not exist" in refusal("run")
