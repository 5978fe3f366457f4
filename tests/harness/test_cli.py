import json
import subprocess
import sys
from pathlib import Path

import pytest

from harness.config import load_config
from harness.registry import resolve
from tests.toy import REGISTRY, edit_params, flipbench, keep_methods, subprocess_environment


def test_methods_lists_the_registry(workspace, capsys):
    flipbench("methods --json")
    listing = {entry["name"]: entry for entry in json.loads(capsys.readouterr().out)}
    assert list(listing) == REGISTRY
    assert listing["pure-k2"]["fidelity"] == "reconstruction"
    assert listing["pure-k2"]["role"] == "ablation"


def test_a_variant_overrides_its_parent_which_overrides_the_preset(workspace):
    edit_params("methods.unifd.settings", {"steps": 7, "lr": 0.5})
    edit_params("methods.child", {"extends": "unifd", "settings": {"lr": 0.2}})
    config = load_config()
    parent, child = (resolve(config, name).settings(config, "demo") for name in ("unifd", "child"))
    assert (parent["views"], parent["steps"], parent["lr"]) == (2, 7, 0.03)
    assert child == parent | {"lr": 0.2}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run --method purre", "unknown method 'purre'; did you mean 'pure'?"),
        ("run --profile big", "unknown profile 'big'; choose from demo"),
        ("run --protocol other", "has no protocol 'other'; choose from toy"),
        ("run --seed 2", "seeds 0 to 1"),
        ("report", "make them with `flipbench run --profile demo`"),
        ("pilot --method pure --set lr", "write NAME=VALUE"),
        ("pilot --method pure --set rate=1", "unknown setting 'rate'"),
    ],
)
def test_bad_commands(workspace, refusal, command, message):
    assert message in refusal(command)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("methods.pure.settings.fairnes", 1, "unknown setting 'fairnes'; did you mean 'fairness'?"),
        ("methods.pure.settings.k", 0, "k: Input should be greater than 0 (found 0)"),
        ("methods.pure.settings.lr", "0,001", "lr: Input should be a valid number"),
        ("methods.pure.setings", {}, "unknown key 'methods.pure.setings'"),
        ("methods.pure.class", "methods.purer.PURE", "no module 'methods.purer'"),
        ("methods.pure.class", "methods.pure.Pure", "(it has: PURE)"),
        ("methods.pure.extends", "pure-k2", "extends itself"),
        ("methods.pure.preset", "adapted", "did you mean 'adapted-clip'?"),
        ("methods.pure.profiles.dmeo", {}, "unknown profile 'dmeo'"),
        ("methods.new", {"title": "New"}, "has no `class`"),
        ("methods.a b;c", {"extends": "pure"}, "should match pattern"),
        ("profiles.demo.protocols.toy.dataset", "toys", "unknown dataset 'toys'"),
        ("profiles.demo.protocols.toy.train", 1000, "train needs 375 fake images of 'red'"),
        ("profiles.demo.protocols.toy.strength", 95, "less than or equal to 1"),
        ("profiles.demo.protocols.toy.real_side", ["red"], "'red' is listed twice"),
    ],
)
def test_bad_params_are_refused_before_any_training(workspace, refusal, path, value, message):
    edit_params(path, value)
    assert message in refusal("run")
    assert not Path(".flipbench/cells").exists()


def test_a_missing_dataset_names_its_variable(workspace, refusal, monkeypatch):
    monkeypatch.setenv("FLIPBENCH_DATA_TOY", "nowhere")
    assert "FLIPBENCH_DATA_TOY names nowhere, which does not exist" in refusal("run")


def test_missing_or_broken_params(refusal):
    assert "no params.yaml here" in refusal("methods")
    Path("params.yaml").write_text("methods:\n  a: {}\n  a: {}\n")
    assert 'duplicate key "a"' in refusal("methods")


def test_listing_reporting_checking_and_a_finished_run_do_without_torch(workspace):
    keep_methods("unifd")
    flipbench("run --method unifd")
    Path("stand_in.py").write_text(
        "from harness.datasets.reader import Reader\nclass Toy(Reader):\n def read(*_): 1 / 0"
    )
    edit_params("datasets.toy.reader", "stand_in.Toy")
    script = """
import sys
from harness.cli import main
for command in ("methods", "report", "run --method unifd", "check"):
    assert main(command.split()) == 0
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True, env=subprocess_environment())
