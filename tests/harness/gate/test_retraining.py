"""Each command is a process of its own, since the tests edit a method's source."""

import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from tests.toy import REPOSITORY, edit_params, flipbench, keep_methods, subprocess_environment

LOSS = "return loss + self.settings.vae_weight * vae_loss"
SOURCE = (REPOSITORY / "methods/dicome.py").read_text()


def command(text):
    arguments = ["flipbench", *text.split()]
    done = subprocess.run(arguments, env=subprocess_environment(), capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def with_loss(line):
    assert LOSS in SOURCE
    Path("my_dicome.py").write_text(SOURCE.replace(LOSS, line))


def test_a_bug_in_a_loss_fails_and_a_refactor_passes(workspace):
    keep_methods("dicome", "prodet")
    edit_params("methods.dicome.class", "my_dicome.DiCoME")
    with_loss(LOSS)
    assert command("run")[0] == 0
    stored = Path("reports/demo/predictions/toy/dicome.parquet")
    before = stored.read_bytes()

    with_loss("return torch.add(loss, vae_loss, alpha=self.settings.vae_weight)")
    status, said = command("check --retrain")
    assert status == 0
    assert "- `toy` `dicome`" in said
    assert "1 retrained cells are within their tolerances" in said

    with_loss("return loss + vae_loss")
    status, said = command("check --retrain")
    assert status == 1
    assert "| toy dicome seed 0 | first_train_loss |" in " ".join(said.split())
    assert "`flipbench accept --profile demo --method dicome`" in said
    assert stored.read_bytes() == before

    assert command("accept --method dicome")[0] == 0
    assert command("check --retrain --seed 1")[0] == 0
    assert not list(Path(".flipbench").glob("retrain-*"))


@pytest.fixture
def generated(workspace):
    keep_methods("unifd")
    edit_params("datasets.toy.reader", "tests.toy.Generated")
    flipbench("accept")
    return Path("reports/demo/expected.csv")


def test_expected_numbers_serve_a_fresh_clone(generated, capsys):
    numbers = pd.read_csv(generated)
    for folder in ("reports", "splits", ".flipbench"):
        shutil.rmtree(folder)
    generated.parent.mkdir(parents=True)
    numbers.to_csv(generated, index=False)
    flipbench("check --retrain")
    assert not Path("splits").exists()

    numbers.loc[numbers["number"] == "first_val_loss", "value"] += 0.05
    numbers.to_csv(generated, index=False)
    assert command("check --retrain")[0] == 1
    rounding = "method,number,largest_difference\nunifd,first_val_loss,0.02\n"
    generated.with_name("rounding.csv").write_text(rounding)
    flipbench("check --retrain")

    numbers.query("seed == 1").to_csv(generated, index=False)
    assert command("check --retrain")[0] == 1


def test_accept_trains_a_named_method_again(generated, capsys):
    capsys.readouterr()
    flipbench("accept")
    assert "seed" not in capsys.readouterr().err
    models = {path: path.stat().st_mtime_ns for path in Path(".flipbench").glob("cells/*/model*")}
    flipbench("accept --method unifd")
    assert len(models) == 2
    assert all(path.stat().st_mtime_ns > made for path, made in models.items())


def test_calibration_measures_unchanged_cells_only(generated, refusal):
    assert command("calibrate")[0] == 0
    rounding = pd.read_csv(generated.with_name("rounding.csv")).set_index("number")
    assert len(rounding) == 6
    assert rounding.loc["first_train_loss", "largest_difference"] < 1e-4
    edit_params("methods.unifd.settings.lr", 0.5)
    edit_params("methods.unifd.profiles", {})
    assert "not stored and current" in refusal("calibrate")
    assert "add --retrain" in refusal("check --method unifd")
