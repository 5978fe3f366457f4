"""The real dvc.yaml, in a workspace that `flipbench init` made."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd

from harness.config import load_config
from harness.workspace.create import TEMPLATES, template
from tests import toy
from tests.toy import REPOSITORY, edit_params, flipbench, keep_methods, subprocess_environment


def repro():
    """Returns the stages that ran."""
    done = subprocess.run(
        ["dvc", "repro"], env=subprocess_environment(), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return set(re.findall(r"Running stage '(.+)'", done.stdout)) - {"plan"}


def test_only_what_changed_runs_again(tiny_clip, tiny_cnn, monkeypatch, tmp_path):
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path / ".flipbench/dvc"))
    flipbench("init .")
    entry = load_config().methods["example"].model_dump(by_alias=True, exclude_defaults=True)
    toy.write_params(tiny_clip, tiny_cnn)
    keep_methods("unifd", "prodet")
    assert repro() == {"train@unifd", "train@prodet", "occlusion", "report"}

    edit_params("methods.example", entry)
    assert repro() == {"train@example", "occlusion", "report"}
    assert set(pd.read_csv("reports/demo/leaderboard.csv")["method"]) == {"unifd", "example"}
    assert repro() == set()

    example = Path("detectors/example.py")
    example.write_text(example.read_text().replace("T.Flip()", "T.Flip(), T.Flip()"))
    assert repro() == {"train@example", "occlusion", "report"}

    stored = Path("reports/demo/predictions/toy/unifd.parquet")
    stored.unlink()
    assert "train@unifd" in repro()
    assert stored.exists()


def test_init_overwrites_nothing(refusal):
    Path(".gitignore").write_text("mine")
    assert ".gitignore exists" in refusal("init .")
    assert [path.name for path in Path().iterdir()] == [".gitignore"]


def test_the_manual_shows_the_example_which_is_under_40_lines():
    manual = (REPOSITORY / "docs/adding-a-method.md").read_text()
    assert template("example.py") in manual
    assert template("entry.yaml") in manual
    assert template("example.py").count("\n") < 40


def test_the_wheel_holds_every_template(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=REPOSITORY, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        for name in TEMPLATES.values():
            assert wheel.read(f"harness/workspace/template/{name}").decode() == template(name)
