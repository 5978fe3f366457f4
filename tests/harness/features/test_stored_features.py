from dataclasses import replace

import numpy as np
import pytest
import torch

from harness.backbones.clip import ClipTower
from harness.conformance.task import picture
from harness.device import Device
from harness.errors import FlipbenchError
from harness.features import transforms as T
from harness.features.feed import Feed
from harness.features.images import Frozen, ImageSet
from tests.toy import edit_params, experiment, flipbench


def test_frozen_features_are_computed_once_for_all_seeds_and_methods(workspace, monkeypatch):
    seen, original = [], ClipTower.features

    def features(tower, pixels):
        seen.append(len(pixels))
        return original(tower, pixels)

    features.__module__ = original.__module__
    monkeypatch.setattr(ClipTower, "features", features)
    edit_params("methods.slower", {"extends": "unifd", "settings": {"lr": 1e-3}})
    flipbench("run --method unifd --method slower")
    assert sum(seen) == 2 * 64 + 16 + 24


def test_any_change_of_input_is_computed_afresh():
    calls = []

    def mean(pixels):
        calls.append(1)
        return {"mean": pixels.mean((2, 3))}

    frozen, resize = Frozen("weights", mean, "mean"), (T.Resize(8),)
    images = ImageSet(["a", "b"], picture, Device())
    for _ in range(2):
        images.features(frozen, resize)
        images.features(frozen, resize, view=1)
        images.features(frozen, (T.Resize(4),))
        images.features(replace(frozen, identity="other weights"), resize)
        ImageSet(["a", "c"], picture, Device()).features(frozen, resize)
        assert len(calls) == 5


def test_stored_views_match_their_pixels_and_take_turns(workspace):
    run = experiment("unifd", views=3)
    feed = Feed(run.method, run.images(run.rows[:10]), training=True)
    turns = np.stack([feed.views(seed=0, epoch=epoch) for epoch in range(3)])
    assert (np.sort(turns, axis=0).T == [0, 1, 2]).all()
    rows = np.array([7, 2, 5, 0])
    live = run.method.tower.features(feed.images.pixels(rows, feed.transforms, turns[0, rows]))[
        "embedding"
    ]
    torch.testing.assert_close(feed.inputs(rows, turns[0, rows]), live)
    assert not torch.equal(feed.inputs(rows, 0), feed.inputs(rows, 1))


def test_features_that_their_key_cannot_describe_are_refused(workspace):
    images, tower = ImageSet(["a"], picture, Device()), experiment("dicome").method.tower
    with pytest.raises(FlipbenchError, match="use dataclasses"):
        images.features(tower.stored("pooled"), (lambda image, rng: image,))
    with pytest.raises(FlipbenchError, match="a tower that trains"):
        images.features(tower.stored("pooled"), ())
