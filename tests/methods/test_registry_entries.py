"""What must hold for every entry of the registry."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from harness.config import load_config
from harness.device import Device, pick_device
from harness.features.feed import Feed
from harness.method import Method
from harness.registry import import_class, registry
from harness.training import checkpoint
from tests.toy import REGISTRY, REPOSITORY, experiment, trained

DETECTORS = ["npr", "unifd", "effort", "dicome", "pure"]


@pytest.mark.parametrize("name", REGISTRY)
def test_learns_a_separable_task_and_round_trips(workspace, name):
    run = experiment(name, steps=48)
    initial = {k: v.clone() for k, v in run.method.named_parameters() if v.requires_grad}
    run.train(Path("state"), name)
    scores = run.predict(name)

    pool = scores[scores["split"] == "test"].merge(run.rows, on="id")
    assert np.mean((pool["score"] > 0.5) == pool["label"]) > 0.8
    final = dict(run.method.named_parameters())
    assert [key for key, value in initial.items() if torch.equal(value, final[key])] == []

    checkpoint.save(Path("model"), {}, model=checkpoint.trained_state(run.method))
    fresh = experiment(name, steps=48)
    checkpoint.load_trained_state(fresh.method, checkpoint.load(Path("model"), "model"))
    pd.testing.assert_frame_equal(fresh.predict(name), scores, check_exact=True)


@pytest.mark.parametrize("name", DETECTORS)
def test_score_does_not_depend_on_the_batch(workspace, name):
    run = trained(name)
    feed = Feed(run.method.eval(), run.images(run.rows[:9]))
    inputs, keys = feed.inputs(np.arange(9)), torch.tensor(feed.images.keys)
    with torch.no_grad():
        together = run.method.score(inputs, keys)["score"]
        alone = [run.method.score(inputs[[i]], keys[[i]])["score"] for i in range(9)]
    torch.testing.assert_close(torch.cat(alone), together, atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", DETECTORS)
def test_scores_follow_the_seed_and_ignore_test_labels_and_contents(workspace, name):
    def scramble(rows):
        rng, test = np.random.default_rng(0), rows["split"] == "test"
        rows.loc[test, "label"] = rng.permutation(rows["label"][test])
        rows.loc[test, "content"] = rng.choice(["red", "blue", "unseen"], test.sum())
        return rows.sample(frac=1, random_state=0)

    scores = trained(name).predict(name)
    again = trained(name, alter_rows=scramble).predict(name)
    pd.testing.assert_frame_equal(again, scores, check_exact=True)
    assert not np.allclose(trained(name, seed=1).predict(name)["score"], scores["score"])


@pytest.mark.parametrize("name", DETECTORS)
def test_trains_in_mixed_precision(workspace, name):
    run = trained(name, device=Device("cpu", "bf16"))
    assert run.history[-1].train_loss < run.history[0].train_loss


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("name", DETECTORS)
def test_is_deterministic_on_cuda(workspace, name):
    first, second = (trained(name, device=pick_device()).predict(name) for _ in range(2))
    pd.testing.assert_frame_equal(first, second, check_exact=True)


def test_every_profile_gives_every_entry_valid_and_distinct_settings(monkeypatch):
    monkeypatch.chdir(REPOSITORY)
    config = load_config()
    for profile in config.profiles:
        resolved = {
            repr(import_class(entry.class_path, Method).Settings(**entry.settings(config, profile)))
            for entry in registry(config)
        }
        assert len(resolved) == len(REGISTRY)
