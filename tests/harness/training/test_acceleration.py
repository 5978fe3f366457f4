import gc
from dataclasses import replace

import pandas as pd
import pytest
import torch

from harness.bench.subjects import Subjects
from harness.device import Device, pick_device
from harness.running.costs import stepping
from harness.running.recovery import within_memory
from harness.training.experiment import Experiment
from tests.toy import experiment, flipbench, predictions, trained

# A 24 GB card, less what its driver and CUDA's own context take.
SMALL_CARD_BYTES = 22 * 2**30


def saved_values(name, device):
    run, saved = experiment(name, device=device), []
    with torch.autograd.graph.saved_tensors_hooks(lambda x: saved.append(x) or x, lambda x: x):
        stepping(run)()
    return sum(x.numel() for x in saved)


@pytest.mark.parametrize("name", ["dicome", "gend", "fatformer"])
def test_recomputing_keeps_fewer_activations_and_changes_no_score(workspace, name):
    recomputing = Device(recompute=True)
    assert saved_values(name, recomputing) < 0.6 * saved_values(name, Device())
    expected = trained(name).predict("")
    assert trained(name, device=recomputing).predict("").equals(expected)


def test_a_cell_that_runs_out_of_memory_recomputes_or_says_what_to_do(
    workspace, monkeypatch, refusal
):
    train, hopeless = Experiment.train, False

    def train_on_a_small_card(run, *arguments):
        if hopeless or not run.device.recompute:
            raise torch.OutOfMemoryError
        return train(run, *arguments)

    monkeypatch.setattr(Experiment, "train", train_on_a_small_card)
    flipbench("run --method dicome --seed 0")
    assert set(predictions("dicome")["seed"]) == {0}
    hopeless = True
    monkeypatch.setattr("harness.running.recovery.say", lambda message: None)
    assert "lower `batch_size`" in refusal("run --method dicome --seed 1")


@pytest.mark.gpu
def test_compiled_blocks_train_like_plain_ones_and_reproducibly(workspace, monkeypatch):
    device, options = pick_device(), {"steps": 8, "lora_dropout": 0.0}
    plain = trained("dicome", device=device, **options).predict("")
    monkeypatch.setattr("harness.training.acceleration.WORTH_COMPILING", 0)
    compiled = trained("dicome", device=device, **options).predict("")
    pd.testing.assert_frame_equal(compiled, plain, atol=0.03)
    assert not compiled.equals(plain)

    with_dropout = trained("dicome", device=device).predict("")
    assert (
        trained("dicome", device=replace(device, recompute=True)).predict("").equals(with_dropout)
    )


@pytest.fixture(scope="module")
def weights_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("weights")


@pytest.fixture
def small_card():
    gc.collect()
    torch.cuda.empty_cache()
    total = torch.cuda.get_device_properties().total_memory
    torch.cuda.set_per_process_memory_fraction(min(SMALL_CARD_BYTES / total, 1.0))
    yield
    torch.cuda.set_per_process_memory_fraction(1.0)


@pytest.mark.gpu
@pytest.mark.parametrize(
    "name", ["dicome", "gend", "effort", "pure", "fatformer", "srm", "recce", "ucf", "pfg"]
)
def test_the_papers_batch_fits_24_gb(small_card, weights_folder, monkeypatch, name):
    # Compiled blocks keep less, and would take minutes here.
    monkeypatch.setattr("harness.training.acceleration.WORTH_COMPILING", float("inf"))
    monkeypatch.setattr("torch.linalg.svd", lambda x: (x, x[0], x))  # Effort's, of random weights.
    changes = {"captioner": "category"} if name == "pure" else {}

    def two_steps(device):
        arguments = Subjects(weights_folder, "paper", device).one_batch(name, test=4, **changes)
        step = stepping(Experiment(*arguments))
        torch.cuda.reset_peak_memory_stats()
        step(), step()
        return torch.cuda.max_memory_allocated()

    assert 2**30 < within_memory(two_steps) <= SMALL_CARD_BYTES
