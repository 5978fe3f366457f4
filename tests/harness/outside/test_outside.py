"""Detectors that were made elsewhere."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

from harness.config import load_config
from methods.rine import Head
from tests.toy import edit_params, flipbench, keep_methods, predictions

GREENNESS = """
import numpy as np

def detect(images):
    return [np.asarray(image)[..., 1].mean() / 180 for image in images]
"""


def register(class_path, **settings):
    entry = {"class": class_path, "citation": "none", "fidelity": "external"}
    edit_params("methods.outsider", entry | {"settings": settings})


def reversed_accuracy():
    flipbench("run --method outsider")
    board = pd.read_csv("reports/demo/leaderboard.csv").set_index(["method", "test", "metric"])
    return board["mean"]["outsider", "reversed", "accuracy"]


@pytest.fixture
def exported(workspace):
    """Lines of path and score, as other code would write them for the exported images."""
    flipbench("export out --protocol toy")
    register("harness.outside.score_file.ScoreFile", scores="file:scores.csv")
    paths = pd.read_csv("out/images.csv").query("split != 'train'")["path"]
    return [(path, np.asarray(Image.open(f"out/{path}"))[..., 1].mean() / 180) for path in paths]


def write_scores(lines, header="path,score", form="{},{}", end="\n", encoding="utf-8"):
    text = end.join([header, *(form.format(*line) for line in lines), ""])
    Path("scores.csv").write_bytes(text.encode(encoding))


def test_an_export_hides_the_test_labels_and_overwrites_nothing(exported, refusal):
    listing = pd.read_csv("out/images.csv").set_index("split")
    assert listing.index.value_counts().to_dict() == {"train": 64, "test": 24, "val": 16}
    assert listing.loc["test", ["label", "content"]].isna().all(axis=None)
    assert all(path.is_file() and len(path.stem) == 20 for path in Path("out/test").iterdir())
    assert sorted(os.listdir("out/train")) == ["0_real", "1_fake"]  # noqa: PTH208
    assert len(list(Path("out/train/1_fake").iterdir())) == 32
    assert "not an empty folder" in refusal("export out --protocol toy")
    assert "did you mean 'toy'" in refusal("export new --protocol toi")


def test_a_score_file_reads_alike_however_it_was_saved(exported):
    write_scores(exported)
    assert reversed_accuracy() == 1
    clean = predictions("outsider")
    commas = [(path, str(score).replace(".", ",")) for path, score in exported]
    windows = [("C:\\out\\" + path.replace("/", "\\"), score) for path, score in exported]
    for lines, options in [
        (commas, {"header": "My scores;\r\n;\r\nPath;SCORE", "form": "{};{}", "end": "\r\n"}),
        (commas, {"form": '{},"{}"', "encoding": "utf-8-sig"}),
        (windows, {"header": "score\tfile\tnote", "form": "{1}\t{0}\t\n"}),
        (exported[::-1] + exported[:1], {"header": "id, score,", "form": " {} , {} ,"}),
    ]:
        write_scores(lines, **options)
        flipbench("run --method outsider")
        pd.testing.assert_frame_equal(predictions("outsider"), clean)


@pytest.mark.parametrize(
    ("damage", "options", "cause"),
    [
        (lambda x: x[1:], {}, "lacks 1 of the 40 images"),
        (lambda x: [], {}, "lacks 40 of the 40 images"),
        (lambda x: [*x, (x[0][0], 0.123)], {}, "line 42 gives an image a second score"),
        (lambda x: [(x[0][0], 3.2), *x[1:]], {}, "line 2 has a score outside"),
        (lambda x: [(x[0][0], "#N/A"), *x[1:]], {}, "line 2: the score '#N/A' is not a number"),
        (lambda x: [(x[0][0], "0,9"), *x[1:]], {}, "line 2 has more cells"),
        (list, {"header": "path,logit"}, "no header with the columns"),
        (list, {"header": "path,score,Score"}, "two columns for 'score'"),
        (list, {"encoding": "utf-16"}, "save it as 'CSV UTF-8'"),
    ],
)
def test_a_faulty_score_file_names_the_cause(exported, refusal, damage, options, cause):
    write_scores(damage(exported), **options)
    assert cause in refusal("run --method outsider")


def test_a_score_file_may_hold_several_seeds(exported, refusal):
    lines = [(path, score, 42) for path, score in exported]
    lines += [(path, 1 - score, 1024) for path, score in exported]
    write_scores(lines, "path,score,seed", "{},{},{}")
    edit_params("methods.outsider.seeds", 2)
    assert reversed_accuracy() == 0.5
    edit_params("methods.outsider.seeds", 3)
    assert "has 2 seed(s)" in refusal("run --method outsider")


def test_a_function_gets_a_block_of_its_own_and_is_keyed_by_its_code(workspace, refusal, capsys):
    keep_methods("unifd")
    Path("greenness.py").write_text(GREENNESS)
    register("harness.outside.function.Function", function="python:greenness.detect")
    assert reversed_accuracy() == 1
    flipbench("conform --method outsider")
    table = Path("reports/demo/table1.md").read_text()
    assert table.index("UniFD") < table.index("Not trained on this split") < table.index("outsider")

    Path("greenness.py").write_text(GREENNESS.replace("180", "190"))
    flipbench("report")
    assert "outsider (out of date)" in capsys.readouterr().out
    edit_params("methods.outsider.fidelity", "adapted")
    assert "give it `fidelity: external`" in refusal("run --method outsider")


def test_a_method_that_trains_is_not_external(workspace, refusal):
    edit_params("methods.unifd.fidelity", "external")
    assert "is not external" in refusal("run --method unifd")


def test_a_transformers_classifier_is_read_at_the_label_that_is_named(workspace, refusal):
    from transformers import ViTConfig, ViTForImageClassification, ViTImageProcessor, pipeline

    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "image_size": 16}
    config = ViTConfig(**sizes, patch_size=8, id2label={0: "AI", 1: "human"}, initializer_range=1.0)
    model = ViTForImageClassification(config)
    model.save_pretrained("vit")
    ViTImageProcessor(size={"height": 16, "width": 16}).save_pretrained("vit")
    register("harness.outside.classifier.Classifier", weights="local-dir:vit", fake_label="AI")
    flipbench("run --method outsider")
    flipbench("export out --protocol toy")
    classify = pipeline("image-classification", "vit")
    answers = classify([str(path) for path in Path("out/test").iterdir()])
    expected = sorted(x["score"] for answer in answers for x in answer if x["label"] == "AI")
    found = predictions("outsider").query("split == 'test'")["score"]
    assert sorted(found) == pytest.approx(expected, abs=1e-4)

    edit_params("methods.outsider.settings.fake_label", "fake")
    assert "choose from AI, human" in refusal("run --method outsider")
    model.vit.save_pretrained("vit")
    assert "has no classifier.bias" in refusal("run --method outsider")


def test_released_heads_load_strictly(workspace, tiny_clip, refusal):
    tower = {"backbone": tiny_clip, "resolution": 16, "weights": "file:head.pth"}
    torch.save({"weight": torch.zeros(1, 24), "bias": torch.ones(1)}, "head.pth")
    register("methods.released.ReleasedUniFD", **tower)
    flipbench("run --method outsider")
    assert predictions("outsider")["score"].tolist() == pytest.approx([0.731059] * 40)
    torch.save({"weight": torch.zeros(1, 768), "bias": torch.ones(1)}, "head.pth")
    assert "(1, 768) for 'weight', and the model needs (1, 24)" in refusal("run --method outsider")
    torch.save(load_config(), "head.pth")
    assert "not a plain PyTorch file" in refusal("run --method outsider")

    names = {"importance": "alpha", "q1": "proj1", "q2": "proj2", "classifier": "head"}
    state = {
        key.replace(module := key.split(".")[0], names[module]): value
        for key, value in Head(3, 32, 8, 4).state_dict().items()
    }
    torch.save(state, "head.pth")
    register("methods.released.ReleasedRINE", **tower, width=8, depth=4)
    flipbench("conform --method outsider")
    register("methods.released.ReleasedRINE", **tower, width=8, depth=2)
    assert "and the model needs nothing" in refusal("run --method outsider")
