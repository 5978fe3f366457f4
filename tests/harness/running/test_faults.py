"""A full disk or a truncated file in the work folder costs only the unfinished work."""

import errno
import os
import shutil
from pathlib import Path

import pytest

from harness.features.images import ImageSet
from harness.training.experiment import Experiment
from tests.toy import flipbench, keep_methods, predictions


@pytest.fixture
def finished(workspace):
    keep_methods("unifd", "effort")
    flipbench("run --seed 0")
    scores = {name: predictions(name) for name in ("unifd", "effort")}
    shutil.rmtree("reports")
    return scores


@pytest.mark.parametrize(
    "pattern",
    [
        "packs/*/images.bin",
        "packs/*/samples.parquet",
        "features/*/embedding.npy",
        "features/*/sizes.json",
        "svd/*/svd",
        "cells/*/model.safetensors",
        "cells/*/scores-*.parquet",
    ],
)
def test_a_truncated_file_is_named_and_made_again(finished, capsys, pattern):
    if not pattern.startswith("cells"):
        shutil.rmtree(".flipbench/cells")
    path = min(Path(".flipbench").glob(pattern))
    os.truncate(path, path.stat().st_size // 2)
    capsys.readouterr()
    flipbench("run --seed 0")
    (message,) = [line for line in capsys.readouterr().err.splitlines() if "truncated" in line]
    assert str(path.parent) in message
    assert all(predictions(name).equals(scores) for name, scores in finished.items())


def test_a_truncated_state_restarts_its_cell(finished, capsys, monkeypatch):
    shutil.rmtree(".flipbench/cells")
    with monkeypatch.context() as patch:
        patch.setattr("harness.training.loop.SAVE_SECONDS", 0)
        patch.setattr("harness.running.worker.provenance", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            flipbench("run --seed 0")
    (state,) = Path(".flipbench").glob("cells/*/state.safetensors")
    os.truncate(state, 100)
    flipbench("run --seed 0")
    assert f"{state} is truncated" in capsys.readouterr().err
    assert predictions("unifd").equals(finished["unifd"])


@pytest.mark.parametrize("failing", [(ImageSet, "computed"), (Experiment, "predict")])
def test_a_full_disk_is_said_in_one_line_and_leaves_no_debris(finished, refusal, failing):
    def write_to_a_full_disk(*arguments):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    shutil.rmtree(".flipbench/cells")
    shutil.rmtree(".flipbench/features")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(*failing, write_to_a_full_disk)
        assert "the disk is full; finished work is kept" in refusal("run --seed 0")
    assert not list(Path(".flipbench").rglob("*.partial"))
    flipbench("run --seed 0")
    assert predictions("unifd").equals(finished["unifd"])
