from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
import torch
from sklearn.metrics import log_loss

from harness.errors import FlipbenchError
from harness.training import checkpoint
from harness.training.loop import Epoch, Trainer, selected
from tests.toy import experiment, trained, trained_count


@pytest.mark.parametrize("name", ["npr", "unifd", "effort", "dicome", "pure"])
def test_a_resumed_run_repeats_one_epoch_and_ends_the_same(workspace, monkeypatch, name):
    whole = trained(name, steps=14)
    steps, step = [], Trainer.step
    monkeypatch.setattr("harness.training.loop.SAVE_SECONDS", 0)

    def step_until_interrupted(trainer, batch):
        steps.append(batch.progress.step)
        if len(steps) == 11:
            raise KeyboardInterrupt
        return step(trainer, batch)

    monkeypatch.setattr(Trainer, "step", step_until_interrupted)
    with pytest.raises(KeyboardInterrupt):
        trained(name, steps=14)
    resumed = trained(name, steps=14)

    assert steps == [*range(11), *range(8, 14)]
    assert [replace(e, seconds=0) for e in resumed.history] == [
        replace(e, seconds=0) for e in whole.history
    ]
    pd.testing.assert_frame_equal(resumed.predict(""), whole.predict(""), check_exact=True)


def test_selection_is_by_accuracy_then_log_loss():
    outcomes = [(1.0, 0.1, False), (0.9, 0.5, True), (0.9, 0.3, True), (0.8, 0.2, True)]
    history = [Epoch(step, 0, *outcome, 0) for step, outcome in enumerate(outcomes)]
    assert selected(history) is history[2]


def test_the_selected_weights_are_the_ones_scored(workspace):
    def wrong_validation_labels(rows):
        return rows.assign(label=rows["label"] ^ (rows["split"] == "val"))

    run = trained("unifd", steps=24, alter_rows=wrong_validation_labels)
    assert selected(run.history) is not run.history[-1]
    val = run.predict("").merge(run.rows, on=["id", "split"]).query("split == 'val'")
    expected = pytest.approx(selected(run.history).val_log_loss)
    assert log_loss(val["label"], val["score"]) == expected


def test_a_nan_loss_fails_the_cell(workspace):
    run = experiment("unifd")
    torch.nn.init.constant_(run.method.head.bias, torch.nan)
    with pytest.raises(FlipbenchError, match="loss became nan in epoch 1"):
        run.train(Path("state"), "")


def test_a_checkpoint_holds_only_what_trains(workspace):
    method = experiment("dicome").method
    assert sum(x.numel() for x in checkpoint.trained_state(method).values()) == trained_count(
        method
    )


def test_a_checkpoint_of_other_settings_is_refused(workspace):
    state = checkpoint.trained_state(experiment("dicome-single-view").method)
    with pytest.raises(FlipbenchError, match="does not fit this method at 'heads"):
        checkpoint.load_trained_state(experiment("dicome").method, state)
