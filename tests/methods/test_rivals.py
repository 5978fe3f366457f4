"""The simple rivals and the controls."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
import torch
from open_clip import CLIP
from safetensors.torch import save_file

from harness.files import write_text
from harness.method import Batch, Progress
from harness.training import labels
from harness.training.objective import GroupLoss
from methods.dfr import balanced_subset
from tests.toy import edit_params, experiment, flipbench, keep_methods, trained

GROUP = torch.tensor([0, 0, 0, 0, 1, 2, 3, 3])
BATCH = Batch(GROUP, GROUP % 2, GROUP, Progress(0, 1, 0, 1), group=GROUP)


def table_row(title):
    line = re.search(rf"^\| {title} .*", Path("reports/demo/table1.md").read_text(), re.M)[0]
    return [cell.strip() for cell in line.strip("|").split("|")]


def test_reweighting_is_the_mean_over_groups():
    assert GroupLoss(GROUP, step=0)(GROUP.float(), BATCH).item() == pytest.approx(1.5)


def test_groupdro_weighs_groups_by_their_past_losses():
    objective, losses = GroupLoss(GROUP, step=0.5), torch.arange(4.0)
    objective(GROUP.float(), BATCH)
    torch.testing.assert_close(objective(GROUP.float(), BATCH), losses.softmax(0) @ losses)


def test_dfr_draws_equal_groups():
    assert GROUP[balanced_subset(GROUP).bool()].tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("name", ["npr", "dicome"])
def test_robustness_is_an_option_of_any_per_sample_loss(workspace, name):
    plain, robust = (trained(name, robustness=x) for x in ("none", "groupdro"))
    assert plain.history[0].val_worst_cell is None
    assert robust.history[0].val_worst_cell is not None
    assert not plain.predict(name).equals(robust.predict(name))


def test_robustness_is_refused_without_a_per_sample_loss(workspace, refusal):
    edit_params("methods.recce.settings", {"robustness": "reweight"})
    assert "needs a loss for each image" in refusal("run --method recce")


def test_rows_say_whether_they_used_content_labels_and_when_they_cannot(workspace):
    keep_methods("probe", "reweight", "groupdro", "dfr")
    flipbench("run")
    titles = "Linear probe", "Group reweighting", "GroupDRO", "DFR"
    assert [table_row(title)[-2] for title in titles] == ["no", "yes", "yes", "yes"]
    assert Path("reports/demo/table1.md").read_text().count("worst validation cell") == 3

    edit_params("profiles.demo.protocols.toy.strength", 1.0)
    flipbench("run")
    assert [table_row(title)[1] == "not applicable" for title in titles] == [False, *[True] * 3]
    assert set(pd.read_csv("reports/demo/leaderboard.csv")["method"]) == {"probe"}


def test_the_controls_invert_and_sit_at_chance(workspace):
    keep_methods("probe", "control-content", "control-shuffled")
    edit_params("profiles.demo.seeds", 8)
    flipbench("run")
    board = pd.read_csv("reports/demo/leaderboard.csv").query("metric == 'accuracy'")
    accuracy = board.set_index(["method", "test"])["mean"]
    assert accuracy["control-content"][["val", "aligned", "reversed"]].tolist() == [0.75, 1, 0]
    assert accuracy["control-shuffled", "balanced"] == pytest.approx(0.5, abs=0.15)
    table = Path("reports/demo/table1.md").read_text()
    assert table.index("Linear probe") < table.index("**Controls**") < table.index("Content only")


def test_shuffled_labels_say_nothing_about_truth_or_content(workspace):
    rows = experiment("probe").part("train")
    dealt = labels.shuffled(rows, seed=0)["label"]
    assert set(dealt.groupby([rows["label"], rows["content"]]).mean()) == {0.5}
    assert not dealt.equals(labels.shuffled(rows, seed=1)["label"])


def test_the_probe_takes_timm_and_open_clip_backbones(workspace, tiny_cnn, refusal):
    vision = '{"image_size": 32, "layers": [1, 1, 1, 1], "width": 8, "patch_size": null}'
    text = '{"context_length": 4, "vocab_size": 8, "width": 8, "heads": 1, "layers": 1}'
    model = f'{{"embed_dim": 16, "vision_cfg": {vision}, "text_cfg": {text}}}'
    write_text(Path("rn/open_clip_config.json"), f'{{"model_cfg": {model}}}')
    save_file(CLIP(**json.loads(model)).state_dict(), "rn/open_clip_model.safetensors")
    for library, backbone in (("timm", tiny_cnn), ("open_clip", "local-dir:rn")):
        settings = f"--set library={library} --set backbone={backbone}"
        flipbench(f"conform --method probe {settings} --set resolution=32")
    assert "does not take images of 64 px" in refusal(
        f"pilot --method probe {settings} --set resolution=64"
    )
