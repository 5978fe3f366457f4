from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from harness.conformance.task import landmarks
from harness.errors import NotApplicable
from methods.prodet import blending, masks
from methods.prodet.model import ATTRIBUTES, bridged, nearest_faces
from tests.toy import edit_params, flipbench, keep_methods

POINTS = np.reshape(landmarks("face"), (81, 2))


@pytest.mark.parametrize("seed", range(8))
def test_blends_change_the_face_and_nothing_far_from_it(seed, monkeypatch):
    monkeypatch.setattr(blending, "ALL_FOUR", ())
    rng = np.random.default_rng(seed)
    real, donor, fake = rng.integers(256, size=(3, 128, 128, 3)).astype(np.float32)
    back, *blends, deepfake = blending.quadruple(real, donor, fake, 0.25 + POINTS / 2, rng)
    assert np.array_equal(deepfake, fake)
    for blend in blends:
        changed = (blend != back).any(2)
        assert changed[48:80, 48:80].mean() > 0.5
        assert changed.sum() == changed[16:112, 16:112].sum()


def test_the_four_images_share_their_augmentation():
    grey = np.full((32, 32, 3), 128, np.float32)
    for seed in range(8):
        rng = np.random.default_rng(seed)
        back, _, cross_blend, _ = blending.quadruple(grey, grey, grey, POINTS, rng).astype(int)
        assert np.abs(back - cross_blend)[8:24, 8:24].max() <= 2


def test_a_face_outside_the_frame_gives_an_empty_mask():
    rng = np.random.default_rng(0)
    assert not masks.feathered(masks.hull_mask(POINTS + 2, 32, rng), rng).any()


def test_bridging_mixes_each_stage_with_the_next():
    targets = bridged(torch.tensor(ATTRIBUTES)[:, None], torch.full((3, 1), 0.25))
    assert targets[4:].tolist() == [[0.25, 0, 0], [1, 0.25, 0], [1, 1, 0.25]]


def test_donors_are_the_nearest_faces_of_other_videos():
    points, reals = torch.arange(6.0).view(6, 1, 1), torch.arange(6)
    unit = torch.tensor([0, 0, 1, 2, 3, 4])
    assert nearest_faces(points, unit, reals[:1], reals).tolist() == [[2, 3, 4]]
    with pytest.raises(NotApplicable, match="other videos"):
        nearest_faces(points, unit // 4, reals[:1], reals)


def test_it_trains_where_there_are_landmarks_and_says_why_not_elsewhere(workspace, capsys):
    keep_methods("prodet")
    flipbench("run")
    table = Path("reports/demo/table1.md").read_text()
    assert "not applicable |" in table
    assert "Not applicable, because it needs facial landmarks" in table
    capsys.readouterr()
    flipbench("run")
    assert "seed" not in capsys.readouterr().err

    edit_params("datasets.faces", {"reader": "tests.toy.Faces", "credit": "made up."})
    edit_params("profiles.demo.protocols.toy.dataset", "faces")
    edit_params("methods.prodet.profiles.demo.steps", 160)
    flipbench("run")
    assert "applicable" not in Path("reports/demo/table1.md").read_text()
    board = pd.read_csv("reports/demo/leaderboard.csv").set_index(["test", "metric"])
    assert board["mean"]["balanced", "auroc"] > 0.9
