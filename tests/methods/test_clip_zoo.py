"""RINE, FatFormer, D3 and GenD."""

import math
from itertools import combinations

import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn
from torch.nn import functional as F

from harness.backbones.clip_text import TextTower
from harness.errors import FlipbenchError
from harness.method import Batch, Progress, Task
from methods import d3, rine
from methods.fatformer import FatFormer
from methods.fatformer.adapter import ForgeryAwareAdapter, haar, inverse_haar
from methods.fatformer.prompts import Prompts
from methods.gend import GenD, alignment_and_uniformity
from methods.schedules import three_plateaus
from tests.toy import experiment


def test_supervised_contrastive_loss_by_its_definition():
    z, label = torch.randn(5, 4), torch.tensor([0, 0, 0, 1, 2])
    unit = F.normalize(z, dim=1)
    shares = (unit @ unit.T / 0.07).exp().fill_diagonal_(0)
    shares /= shares.sum(1, keepdim=True)
    expected = [-np.mean([shares[i, p].log() for p in range(3) if p != i]) for i in range(3)]
    assert rine.supervised_contrastive_loss(z, label).tolist() == pytest.approx(
        [*expected, 0, 0], abs=1e-4
    )
    assert rine.supervised_contrastive_loss(z[:1], label[:1]).item() == 0


def test_rine_sums_its_cross_entropy(workspace):
    method = experiment("rine", contrastive_weight=0.0).method.eval()
    taps, label = torch.randn(6, 3, 32), torch.tensor([0, 1] * 3)
    loss = method.loss(Batch(taps, label, label, Progress(0, 1, 0, 1))).mean()
    logits = method.head(taps)[0][:, 0]
    expected = F.binary_cross_entropy_with_logits(logits, label.float(), reduction="sum")
    torch.testing.assert_close(loss, expected)


def test_rines_jpeg_is_the_worst_or_the_best():
    image = Image.new("RGB", (8, 8))
    saved = [rine.WorstOrBestJpeg()(image, np.random.default_rng(n)) for n in range(40)]
    first_steps = {getattr(each, "quantization", [[None]])[0][0] for each in saved}
    assert first_steps == {None, 27, 1}  # Left alone, quality 30 and quality 100.


def test_haar_of_one_cell():
    bands = haar(torch.tensor([[1.0, 2], [4, 8]]).view(1, 2, 2, 1))
    assert bands.flatten().tolist() == [7.5, -4.5, -2.5, 1.5]


@pytest.mark.parametrize("side", [2, 7, 16])
def test_haar_is_orthonormal_on_any_grid(side):
    grid = torch.randn(2, side, side, 3)
    torch.testing.assert_close(haar(grid).norm(), grid.norm())
    torch.testing.assert_close(inverse_haar(haar(grid), side), grid)


def test_the_frequency_branch_leaves_the_class_token_alone():
    adapter, tokens = ForgeryAwareAdapter(16).eval(), torch.randn(2, 10, 16)
    spatial = adapter(tokens)
    adapter.frequency_scale.data.fill_(1)
    assert (adapter(tokens) != spatial).any(2).tolist() == [[False] + [True] * 9] * 2


def test_fatformers_adapters_end_each_third(full_size):
    method = FatFormer(FatFormer.Settings(backbone="ViT-L-14"), Task())
    assert [n for n, block in enumerate(method.tower.blocks, 1) if block.beside_mlp] == [8, 16, 24]
    with pytest.raises(FlipbenchError, match="`adapters` exceeds"):
        FatFormer(FatFormer.Settings(backbone="ViT-L-14", adapt_blocks=2), Task())


def test_shared_prompts_equal_two_whole_prompts(tiny_clip):
    words, tower = "a b c d e f g h", TextTower(tiny_clip)
    context = tower.vocabulary[tower.tokenize([words])[:, 1:-1]]
    expected = tower.encode([f"{words} real.", f"{words} fake."])
    torch.testing.assert_close(Prompts(tiny_clip, 8)(context)[0], expected)


def test_shuffling_moves_whole_tiles():
    pixels = np.random.default_rng(0).integers(256, size=(12, 12, 3), dtype=np.uint8)
    shuffled = np.asarray(d3.ShuffleTiles(4)(Image.fromarray(pixels), np.random.default_rng(0)))

    def tiles(x):
        return [x[i : i + 4, j : j + 4].tobytes() for i in (0, 4, 8) for j in (0, 4, 8)]

    assert tiles(shuffled) != tiles(pixels)
    assert sorted(tiles(shuffled)) == sorted(tiles(pixels))


def test_d3_normalises_over_queries_so_their_bias_cancels():
    head = d3.Head(8).double()
    head(10 * torch.randn(4, 2, 8).double()).sum().backward()
    assert head.query.bias.grad.abs().max() < 1e-12 < head.key.bias.grad.abs().max()


def test_a_flat_curve_never_lowers_d3s_rate():
    assert three_plateaus(Progress(0, 1, 99, 100, (0.9,) * 99), 5, gain=-0.001) == 1
    assert three_plateaus(Progress(0, 1, 6, 100, (0.9, *[0.8] * 5)), 5, gain=-0.001) == 0.1


def test_gends_pair_losses_by_their_definition():
    z, label = F.normalize(torch.randn(5, 4), dim=1), torch.tensor([0, 1, 0, 1, 1])
    squared = {(i, j): float((z[i] - z[j]).square().sum()) for i, j in combinations(range(5), 2)}
    alignment = np.mean([d for (i, j), d in squared.items() if label[i] == label[j]])
    uniformity = math.log(np.mean([math.exp(-2 * d) for d in squared.values()]))
    found = alignment_and_uniformity(z, label)
    assert [float(x) for x in found] == pytest.approx([alignment, uniformity], abs=1e-5)
    assert alignment_and_uniformity(z[:2], label[:2])[0] == 0


@pytest.mark.parametrize(
    ("epoch", "lr"), [(0, 1e-5), (1, 3e-4), (6, 1.55e-4), (11, 3e-4), (21, 3e-4)]
)
def test_gends_schedule(full_size, epoch, lr):
    method = GenD(GenD.Settings(backbone="ViT-B-32"), Task())
    assert 3e-4 * method.lr_factor(Progress(10 * epoch, 300, epoch, 30)) == pytest.approx(lr)


def test_gend_over_a_stored_prefix_tunes_only_later_norms(workspace):
    tower = experiment("gend", adapt_blocks=1).method.tower
    norms = {name: m for name, m in tower.named_modules() if isinstance(m, nn.LayerNorm)}
    tuned = [name for name, norm in norms.items() if norm.weight.requires_grad]
    assert tuned == ["blocks.2.attention_norm", "blocks.2.mlp_norm", "output_norm"]
