"""The command's plumbing, on toy models. How fast anything is, is not tested."""

import json

import pytest
import torch

from harness.bench import cpu
from harness.bench.products import products_seconds
from harness.bench.result import as_text
from harness.config import load_config
from harness.running.costs import Sizes
from tests.toy import edit_params, flipbench, keep_methods

pytestmark = pytest.mark.filterwarnings("ignore:This (process|DataLoader)")


def test_every_cpu_key_has_a_ratio_and_both_times(workspace, monkeypatch, capsys):
    keep_methods(*cpu.FROZEN, *cpu.ADAPTED, "prodet", "npr")
    protocols = {cpu.PROTOCOL: load_config().profiles["demo"].protocols["toy"].model_dump()}
    edit_params("profiles.cifake", {"caption": "", "settings_from": "demo", "protocols": protocols})
    monkeypatch.setattr("harness.bench.subjects.Subjects.config", load_config())
    monkeypatch.setattr("harness.bench.subjects.Subjects._untrained", lambda self, name, x: x)
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setattr(cpu, "JOB", Sizes(4, 4, 4))
    monkeypatch.setattr(cpu, "SEEDS", 1)
    monkeypatch.setattr("harness.running.costs.MOST_ROUNDS", 1)

    flipbench("bench --json")
    results = json.loads(capsys.readouterr().out)
    assert list(results) == ["frozen_job", "train_step", "scoring", "whole_table"]
    for result in results.values():
        ratio = result["baseline_seconds"] / result["ours_seconds"]
        assert result["ratio"] == pytest.approx(ratio, rel=0.05, abs=0.01)
    steps, table = results["train_step"], results["whole_table"]
    assert steps["ratio"] == min(steps["methods"][name]["ratio"] for name in cpu.ADAPTED)
    assert set(table["methods"]) == {*cpu.FROZEN, *cpu.ADAPTED, "npr"}
    total = sum(method["ours_seconds"] for method in table["methods"].values())
    assert table["ours_seconds"] == pytest.approx(total, abs=1e-3)
    assert "- gend" in as_text(results)


def test_the_products_are_counted_backward_too_and_nothing_else(monkeypatch):
    monkeypatch.setattr("harness.bench.products.elapsed", lambda work, times: 1)
    x, weight = torch.randn(4, 8), torch.randn(8, 8, requires_grad=True)
    assert products_seconds(lambda: ((x @ weight).relu() @ weight).sum().backward()) == 2 + 3


def test_bad_keys(refusal, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert "did you mean 'scoring'?" in refusal("bench --only score")
    assert "needs a GPU" in refusal("bench --only gpu_train")
