import re
from pathlib import Path

import pytest

from harness.running.costs import Costs, Sizes
from tests.toy import edit_params, flipbench, keep_methods


@pytest.fixture
def dry_run(workspace, capsys):
    keep_methods("unifd", "prodet", "control-content")

    def dry_run(options=""):
        capsys.readouterr()
        flipbench(f"run --dry-run {options}")
        return capsys.readouterr().out.splitlines()

    return dry_run


def test_it_lists_the_cells_and_stores_nothing(dry_run):
    unifd, prodet, control, total = dry_run()
    assert re.fullmatch(r"toy unifd, seed 0, 1: not stored \(about \d+ s\)", unifd)
    assert "not applicable" in prodet
    assert "no training" in control
    assert total.startswith("6 cells would run, in about")
    assert not any(Path(name).exists() for name in ("splits", "reports", ".flipbench/cells"))


def test_it_says_why(dry_run):
    flipbench("run --method unifd --seed 0")
    assert dry_run("--method unifd --seed 0") == ["No cell would run: all are stored and current."]
    edit_params("methods.unifd.settings.patience", 1)
    flipbench("pilot --method unifd --seed 1")
    assert dry_run()[0].startswith(
        "toy unifd, seed 0: `patience` changed; seed 1: not stored, but its model is trained"
    )
    edit_params("methods.unifd.settings", {})
    edit_params("profiles.demo.protocols.toy.split_seed", 1)
    assert dry_run()[0].startswith("toy unifd, seed 0: the split changed")


def test_the_estimate_follows_the_budget(dry_run, monkeypatch):
    monkeypatch.setattr("harness.running.costs.elapsed", lambda work: 1.0)
    edit_params("methods.unifd.settings.steps", 12_000)
    # Two seeds of 12,000 steps, and of 3,000 validations that each take as long as a step.
    assert "(about 8.3 h)" in dry_run("--method unifd")[0]


def test_features_are_counted_once_for_all_seeds():
    sizes = Sizes(train=100, val=10, test=20)
    counts = {"batch_size": 50, "steps": 6, "views": 2, "seeds": 5}
    assert Costs(step=0, score=0, store=1).seconds(sizes, **counts) == 2 * 100 + 10 + 20
    assert Costs(step=0, score=1, store=0).seconds(sizes, **counts) == 5 * (3 * 10 + 10 + 20)
