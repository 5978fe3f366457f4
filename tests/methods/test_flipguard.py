import numpy as np
import pytest
import torch
from PIL import Image
from scipy.fft import dctn

from harness.method import Task, TrainingSet
from methods.flipguard import Flipguard
from methods.flipguard.lean import described
from methods.flipguard.model import balancing_weights
from methods.traces import BesidePatches, spectrum
from tests.toy import edit_params, experiment, trained


class Planted:
    """Stored vectors in which the forgery and the content each move features of their own."""

    def __init__(self, method, label, content):
        self.device = experiment("flipguard").device
        width = method.traces.width
        stored = torch.randn(len(label), width + method.lean.prompts.shape[1])
        stored[:, :100] += 0.3 * (2 * label[:, None] - 1)
        stored[:, 100:200] += 0.4 * (2 * content[:, None] - 1)
        stored[:, width:] = 0.1 * stored[:, width:] + method.lean.prompts[content] / 10
        self.stored = stored

    def features(self, frozen, transforms):
        return self.stored.numpy()


def accuracies(rare, **changes):
    """Aligned and reversed, after training with so many counter-examples of each label."""
    settings = experiment("flipguard", spectrum_share=1.0, penalty=1e-2, **changes).method.settings
    method = Flipguard(settings, Task(contents=("blue", "red")))
    method.lean.prompts.copy_(10 * torch.eye(*method.lean.prompts.shape))
    label = torch.arange(400) % 2
    content = torch.where(torch.arange(400) < 2 * rare, 1 - label, label)
    method.prepare(TrainingSet(Planted(method, label, content), label, content))
    scores = (method.score(Planted(method, label, x).stored, None) for x in (label, 1 - label))
    return [((each["score"] > 0.5) == label).float().mean().item() for each in scores]


def test_the_guard_measures_the_shortcut_on_a_few_counter_examples(workspace):
    assert accuracies(10, guard=False, balance=False)[1] < 0.85
    assert min(accuracies(10, balance=False)) > 0.95


def test_without_counter_examples_it_removes_the_shortcut_and_does_not_invert_it(workspace):
    assert accuracies(0, guard=False)[1] < 0.6
    assert min(accuracies(0)) > 0.85


def test_the_guard_leaves_an_unbiased_training_set_alone(workspace):
    assert accuracies(100) == pytest.approx(accuracies(100, guard=False), abs=0.02)


@pytest.mark.parametrize("strength", [0.5, 1.0])
def test_it_applies_at_any_strength(workspace, strength):
    edit_params("profiles.demo.protocols.toy.strength", strength)
    run = trained("flipguard")
    assert run.history[-1].val_accuracy == 1


def test_one_content_value_leaves_the_head_alone(workspace):
    run = trained("flipguard", alter_rows=lambda rows: rows.assign(content="unknown"))
    assert run.method.mix.tolist() == pytest.approx([1, 0], abs=1e-6)
    assert run.history[-1].val_accuracy == 1


def test_labels_weigh_the_same_though_a_cell_is_empty():
    side, label = torch.tensor([0, 0, 0, 1, 1, 1]), torch.tensor([0, 0, 0, 0, 1, 1])
    assert balancing_weights(side, label).tolist() == pytest.approx([0.5, 0.5, 0.5, 1.5, 1.5, 1.5])


def test_the_mosaic_holds_the_images_own_pixels_from_corner_to_corner():
    pixels = np.random.default_rng(0).integers(256, size=(50, 300, 3), dtype=np.uint8)
    mosaic = np.asarray(BesidePatches(16)(Image.fromarray(pixels), None))[:, 16:]
    assert np.array_equal(mosaic[:8, :8], pixels[:8, :8])
    assert np.array_equal(mosaic[8:, 8:], pixels[-8:, -8:])


def test_the_spectrum_of_a_grey_patch_is_its_dct():
    grey = torch.rand(8, 8)
    found = spectrum(grey.expand(1, 3, 8, 8)).view(6, 64)
    expected = np.log1p(np.abs(dctn(255 * grey.double().numpy(), norm="ortho"))).ravel()
    np.testing.assert_allclose(found[0], expected, atol=1e-5)
    np.testing.assert_allclose(found[1:3], 0, atol=1e-5)


def test_contents_are_put_into_words():
    assert described("n01443537") == "goldfish"
    assert described("fire_engine") == "fire engine"
    assert described("n00000000") == "n00000000"
