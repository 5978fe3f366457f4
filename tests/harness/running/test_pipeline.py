"""The real dvc.yaml, on a toy workspace."""

import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd

from tests.toy import REPOSITORY, edit_params, keep_methods, subprocess_environment


def repro():
    """Returns the stages that ran."""
    done = subprocess.run(
        ["dvc", "repro"], env=subprocess_environment(), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return set(re.findall(r"Running stage '(.+)'", done.stdout)) - {"plan"}


def test_only_what_changed_runs_again(workspace, monkeypatch, tmp_path):
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path / ".flipbench/dvc"))
    subprocess.run(["git", "init", "--quiet"], check=True)
    Path(".dvc").mkdir()
    for name in ("dvc.yaml", ".dvc/config", ".dvcignore", ".gitignore"):
        shutil.copy(REPOSITORY / name, name)
    example = re.search(
        r"```python\n(.*?)```", (REPOSITORY / "docs/adding-a-method.md").read_text(), re.S
    )[1]
    Path("probe.py").write_text(example)
    keep_methods("unifd")
    entry = {"class": "probe.Probe", "citation": "none", "fidelity": "adapted"}
    edit_params("methods.probe", entry | {"preset": "frozen-clip"})

    assert repro() == {"train@unifd", "train@probe", "report"}
    assert set(pd.read_csv("reports/demo/leaderboard.csv")["method"]) == {"unifd", "probe"}
    assert repro() == set()

    Path("probe.py").write_text(example.replace("T.Flip()", "T.Flip(), T.Flip()"))
    assert repro() == {"train@probe", "report"}

    stored = Path("reports/demo/predictions/toy/unifd.parquet")
    stored.unlink()
    assert "train@unifd" in repro()
    assert stored.exists()
