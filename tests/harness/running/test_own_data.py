"""From a folder of one's own to a table, by the manual's three commands."""

import re
from pathlib import Path

import pandas as pd
import pytest

from harness.config import Reversal, Transfer, load_config
from tests.toy import REPOSITORY, edit_params, flipbench
from tests.trees import own_folders, put


@pytest.mark.parametrize(
    ("pattern", "kind", "test"),
    [
        ("{content}/{label}/{number}.png", Reversal, "aligned"),
        ("{label}/{content}{number}.png", Transfer, "own"),
    ],
)
def test_three_commands(tiny_clip, monkeypatch, tmp_path, pattern, kind, test):
    own_folders("photos", pattern)
    manual = (REPOSITORY / "docs/own-images.md").read_text()
    init, enter, run = re.search(r"```sh\n(.*?)\n```", manual, re.S)[1].splitlines()
    flipbench(init.removeprefix("flipbench "))
    monkeypatch.chdir(enter.removeprefix("cd "))
    assert str(tmp_path) not in Path("params.yaml").read_text()
    assert isinstance(load_config().profiles["own"].protocols["own"].design, kind)
    toy = {"backbone": tiny_clip, "resolution": 16, "views": 1, "steps": 12}
    edit_params("profiles.own.presets.frozen-clip", toy)
    edit_params("profiles.own.seeds", 1)
    edit_params("methods.rine.profiles.own", {"steps": 2, "width": 16})
    edit_params("methods.probe.profiles.own", {"steps": 12})
    flipbench(run.removeprefix("flipbench "))
    board = pd.read_csv("reports/own/leaderboard.csv").set_index(["method", "test", "metric"])
    assert board["mean"]["unifd", test, "auroc"] > 0.8


def test_too_few_images_make_no_workspace(refusal):
    put("photos/real/a.png")
    put("photos/fake/a.png")
    assert "val gets no real image" in refusal("init study --data photos")
    assert not Path("study").exists()


def test_a_folder_of_real_photographs_gets_a_false_alarm_rate_and_no_auroc(workspace):
    for number in range(4):
        put(f"data/photos/real/{number}.png")
    entry = {"reader": "harness.datasets.readers.folders.Folders", "credit": "mine."}
    edit_params("datasets.photos", entry)
    protocol = {"dataset": "toy", "tests": {"All": ["toy", "photos"]}, "runs": ["unifd"]}
    edit_params("profiles.demo.protocols", {"toy": protocol})
    flipbench("run")
    lines = Path("reports/demo/table1.md").read_text().splitlines()
    header, _, row = ([x.strip() for x in line.split("|")] for line in lines if line[:1] == "|")
    cells = dict(zip(header, row, strict=True))
    assert cells["photos"] == cells["Mean"] == "undefined"
    assert cells["photos, false alarms"] == "0.0 ± 0.0"
