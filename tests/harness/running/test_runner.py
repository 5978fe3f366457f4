import json
import shutil
import signal
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from safetensors.torch import load_file, save_file

from harness.training.experiment import Experiment
from tests.toy import edit_params, flipbench, keep_methods, predictions, subprocess_environment


@pytest.fixture
def training(workspace, monkeypatch):
    """Runs a command, and returns the cells that it trained."""
    keep_methods("unifd", "effort")
    cells, train = [], Experiment.train
    monkeypatch.setattr(Experiment, "train", lambda *args: cells.append(args[2]) or train(*args))

    def training(command):
        cells.clear()
        flipbench(command)
        return [cell.removeprefix("toy ") for cell in cells]

    return training


def test_protocols_on_the_same_images_share_one_audit(training, capsys):
    again = {"dataset": "toy", "fake_side": ["blue"], "real_side": ["red"], "strength": 0.5}
    edit_params("profiles.demo.protocols.again", again | {"train": 16, "val": 8, "test": 8})
    assert len(training("run --method unifd --seed 0")) == 2
    assert capsys.readouterr().err.count("surplus copies") == 1


def test_no_cell_is_computed_twice(training):
    assert training("run --method unifd --seed 1") == ["unifd seed 1"]
    assert training("run") == ["unifd seed 0", "effort seed 0", "effort seed 1"]
    original = predictions("unifd")
    assert list(original) == ["id", "seed", "split", "score"]

    edit_params("methods.unifd.settings.patience", 1)
    assert training("run") == ["unifd seed 0", "unifd seed 1"]
    edit_params("methods.unifd.settings", {})
    assert training("run") == []
    assert predictions("unifd").equals(original)

    shutil.rmtree(".flipbench")
    assert training("run") == []
    assert not Path(".flipbench/packs").exists()


def test_a_new_design_retrains(training):
    training("run --method unifd")
    edit_params("profiles.demo.protocols.toy.split_seed", 1)
    assert len(training("run --method unifd")) == 2


def test_weights_count_by_their_contents_and_not_their_place(training, tiny_clip):
    training("run --method unifd")
    folder = Path(shutil.copytree(tiny_clip.removeprefix("local-dir:"), "moved"))
    edit_params("profiles.demo.presets.frozen-clip.backbone", "local-dir:moved")
    assert training("run --method unifd") == []

    before, weights = predictions("unifd"), folder / "open_clip_model.safetensors"
    save_file({name: 1.1 * x for name, x in load_file(weights).items()}, weights)
    assert len(training("run --method unifd")) == 2
    assert not predictions("unifd").equals(before)


def test_stored_files_carry_a_format_and_no_path(training, tmp_path):
    training("run")
    record = json.loads(Path("reports/demo/predictions/toy/unifd.json").read_text())
    assert record["format"] == 1
    assert record["seeds"]["1"]["settings"]["patience"] == 5
    assert record["seeds"]["1"]["paper_settings"]["resolution"] == 224
    for path in (*Path("reports").rglob("*.*"), *Path("splits").iterdir()):
        assert str(tmp_path.parent).encode() not in path.read_bytes()


def test_a_failing_replacement_leaves_the_stored_predictions(training, refusal):
    training("run --method unifd")
    before = predictions("unifd")
    edit_params("methods.unifd.settings.resolution", 18)
    assert "toy unifd seed 0: `resolution` is 18" in refusal("run --method unifd")
    assert predictions("unifd").equals(before)


def test_a_pilot_scores_no_test_image_and_its_winner_is_not_trained_again(training):
    assert training("pilot --method unifd --set lr=1e-2") == ["unifd seed 0"]
    training("pilot --method unifd --set lr=1e-1")
    assert list(Path().rglob("scores.parquet")) == []
    assert pd.read_csv("reports/demo/pilots.csv")["trial"].tolist() == ["lr=0.01", "lr=0.1"]
    edit_params("methods.unifd.profiles.demo.lr", 0.01)
    assert training("run --method unifd") == ["unifd seed 1"]


FRAGILE = """
import os, signal
from pathlib import Path
from harness.training import loop
from methods.unifd import UniFD

loop.SAVE_SECONDS = 0

class Fragile(UniFD):
    def loss(self, batch):
        if batch.progress.step == 10 and not Path("killed").exists():
            Path("killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return super().loss(batch)
"""


def test_a_killed_process_resumes_to_the_same_scores(workspace):
    Path("fragile.py").write_text(FRAGILE)
    edit_params("methods.fragile", {"extends": "unifd", "class": "fragile.Fragile"})
    command = ["flipbench", "run", "--method", "fragile"]
    assert subprocess.run(command, env=subprocess_environment()).returncode == -signal.SIGKILL
    assert len(list(Path(".flipbench/cells").glob("*/state.safetensors"))) == 1
    flipbench("run --method fragile --method unifd --seed 0")
    assert predictions("fragile").equals(predictions("unifd"))
