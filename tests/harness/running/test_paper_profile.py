"""The paper profile's own datasets and protocols, on generated trees, with toy sizes and models."""

from pathlib import Path

import pandas as pd
import pytest
from ruamel.yaml import YAML

from harness.config import load_config
from harness.datasets.readers.genimage import synsets
from harness.protocols.manifest import read_split
from harness.protocols.reversal import quotas
from tests import trees
from tests.toy import REPOSITORY, edit_params, flipbench

PARAMS = YAML(typ="safe").load(REPOSITORY / "params.yaml")
PROTOCOLS = PARAMS["profiles"]["paper"]["protocols"]
TESTS = PROTOCOLS["ffpp-transfer"]["tests"]


@pytest.fixture(autouse=True)
def paper(workspace):
    small = {"train": 60, "val": 8, "test": 16}
    protocols = {name: protocol | small for name, protocol in PROTOCOLS.items()}
    protocols["cifake-ten-full"]["train"] = 30
    protocols["ffpp-transfer"] = PROTOCOLS["ffpp-transfer"] | {"frames": 2}
    edit_params("datasets", PARAMS["datasets"])
    toy = YAML(typ="safe").load(Path("params.yaml"))["profiles"]["demo"]
    edit_params("profiles", {"demo": toy | {"protocols": protocols, "seeds": 1}})
    trees.cifake("data/cifake")


def board():
    return pd.read_csv("reports/demo/leaderboard.csv").set_index(["protocol", "test", "metric"])


def test_every_protocol_runs_end_to_end():
    glide = PROTOCOLS["glide-29"]
    classes = [synsets().index(name) for name in glide["fake_side"] + glide["real_side"]]
    trees.genimage("data/genimage", ["glide/imagenet_glide"], [*classes, 0], count=5)
    trees.aiface("data/aiface", videos=12)
    trees.deepfakebench("data/deepfakebench", TESTS["Cross-manipulation"])
    trees.wilddeepfake("data/wilddeepfake")
    flipbench("run --method unifd")
    means = board()["mean"]
    for name in PROTOCOLS.keys() - {"ffpp-transfer"}:
        assert 0 <= means[name, "reversed", "accuracy"] <= 1
        assert read_split(name).rows.groupby("unit")["split"].nunique().max() == 1
    for name in (*TESTS["Cross-dataset"], *TESTS["Cross-manipulation"]):
        assert means["ffpp-transfer", name, "video_auroc"] > 0.9
        assert means["ffpp-transfer", name, "frame_auroc"] > 0.9
    assert [name for name in PROTOCOLS if read_split(name).equalisation("(training)")] == [
        "glide-29"
    ]
    table = Path("reports/demo/table1.md").read_text()
    assert (table.count("video-level"), table.count("frame-level")) == (2, 2)
    assert (table.count("Mean |"), table.count("Mean acc.")) == (4, 1)


def test_prodet_trains_on_ffpp_and_the_content_control_does_not_apply():
    trees.deepfakebench("data/deepfakebench")
    edit_params("methods.prodet.settings.steps", 2)
    flipbench("run --protocol ffpp-transfer --method prodet --method control-content")
    assert set(board()["method"]) == {"prodet"}
    assert "puts no content on sides" in Path("reports/demo/table1.md").read_text()


def test_it_runs_on_what_is_there_and_a_later_test_set_retrains_nothing(capsys, refusal):
    trees.deepfakebench("data/deepfakebench")
    flipbench("run --method unifd")
    said = capsys.readouterr().err
    assert "glide-29 cannot run" in said
    assert "github.com/GenImage-Dataset/GenImage, then set FLIPBENCH_DATA_GENIMAGE" in said
    assert "FLIPBENCH_DATA_WILDDEEPFAKE" in said
    assert "No data, and so no mean: wilddeepfake." in Path("reports/demo/table1.md").read_text()
    assert "FLIPBENCH_DATA_AIFACE" in refusal("run --method unifd --protocol dfd-tone")

    models = set(Path().rglob("model.safetensors"))
    trees.wilddeepfake("data/wilddeepfake")
    flipbench("run --method unifd")
    assert ("ffpp-transfer", "wilddeepfake", "video_auroc") in board().index
    assert set(Path().rglob("model.safetensors")) == models


def test_glide_asks_for_at_most_160_images_of_a_class_and_label(monkeypatch):
    monkeypatch.chdir(REPOSITORY)
    wanted = pd.Series(quotas(load_config().profiles["paper"].protocols["glide-29"].design))
    per_class = wanted.groupby(level=[1, 2]).sum()
    assert (len(per_class), per_class.max()) == (2 * 29, 159)
