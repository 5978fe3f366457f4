from io import BytesIO
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from harness.conformance.task import picture
from harness.datasets.decoding import decode
from harness.protocols.treatments import Degradation, Equalisation
from tests.toy import edit_params, flipbench, keep_methods, predictions
from tests.trees import put, write

SIZE_READER = """
def detect(images):
    return [float(image.size == (16, 16)) for image in images]
"""


@pytest.fixture
def leaky(workspace):
    """Pictures of one kind: reals as large JPEGs, and fakes as small PNGs."""
    for content, number in product(("red", "blue"), range(50)):
        put(f"data/toy/real/{content}/{number}.jpg", 0, (24 + number % 5, 20), content, quality=90)
        put(f"data/toy/fake/{content}/{number}.png", 0, (16, 16), content)
    write("size_reader.py", SIZE_READER)
    edit_params("datasets.toy.reader", "harness.datasets.readers.folders.Folders")
    entry = {"class": "harness.outside.function.Function", "citation": "-", "fidelity": "external"}
    settings = {"function": "python:size_reader.detect"}
    edit_params("methods", {"size": entry | {"settings": settings}})


def balanced_accuracy():
    board = pd.read_csv("reports/demo/leaderboard.csv").set_index(["test", "metric"])
    return board["mean"]["balanced", "accuracy"]


def test_by_default_a_leak_is_equalised_and_the_table_says_so(leaky, capsys):
    flipbench("run")
    assert balanced_accuracy() == 0.5
    note = "every image is cropped to 16 px and saved as JPEG 90, blind to its label"
    assert note in Path("reports/demo/table1.md").read_text()
    assert note in " ".join(capsys.readouterr().out.split())

    flipbench("export out --protocol toy")
    images = [Image.open(path) for path in Path("out").rglob("*.*") if path.suffix != ".csv"]
    assert len({(x.format, x.size, str(x.quantization)) for x in images}) == 1

    edit_params("profiles.demo.protocols.toy.equalise", False)
    flipbench("run")
    assert balanced_accuracy() == 1
    assert "Not equalised" in Path("reports/demo/table1.md").read_text()


def test_a_second_compression_on_the_grid_looks_like_a_first():
    photo = decode(picture("photo", 1)).resize((100, 80))
    jpeg, png = BytesIO(), BytesIO()
    photo.save(jpeg, "JPEG", quality=90)
    photo.save(png, "PNG", icc_profile=b"tells the source")
    real, fake = (Equalisation(48, 90)(file.getvalue()) for file in (jpeg, png))
    real, fake = (np.asarray(decode(encoded).convert("L"), int) for encoded in (real, fake))
    assert np.abs(real - fake).mean() < 0.2
    assert b"iCCP" not in Equalisation(48)(png.getvalue())


@pytest.mark.parametrize("size", [(1, 1), (32, 32), (223, 225), (47, 900), (2000, 1500)])
def test_any_size_comes_out_the_same(size):
    put("a.png", size=size)
    assert decode(Equalisation(48)(Path("a.png").read_bytes())).size == (48, 48)


def test_each_degradation_does_what_it_says():
    noisy = picture("a", 1)
    assert Image.open(BytesIO(Degradation("jpeg", 50)(noisy))).quantization[0][0] == 16
    assert decode(Degradation("resize", 0.5)(noisy)).size == (8, 8)
    before, after = (np.std(decode(x), (0, 1)) for x in (noisy, Degradation("blur", 2)(noisy)))
    assert np.all(after < before / 3)


def test_degradations_add_tests_and_retrain_nothing(workspace):
    keep_methods("npr")
    flipbench("run")
    before, models = predictions("npr"), sorted(Path().rglob("model.safetensors"))
    times = [path.stat().st_mtime_ns for path in models]
    edit_params("profiles.demo.protocols.toy.degradations", {"jpeg": [30], "resize": [0.5]})
    flipbench("run")
    after = predictions("npr")
    assert [x.stat().st_mtime_ns for x in sorted(Path().rglob("model.safetensors"))] == times
    pd.testing.assert_frame_equal(after[before.columns], before, atol=1e-5)
    assert after["score+jpeg30"].notna().equals(after["split"] == "test")
    assert (after["score+jpeg30"] - after["score"]).abs().max() > 1e-3
    tests = set(pd.read_csv("reports/demo/leaderboard.csv")["test"])
    assert {"reversed", "reversed+jpeg30", "balanced+resize0.5"} <= tests
    assert "resize0.5" in Path("reports/demo/table1.md").read_text()
