import shutil
import tracemalloc
from pathlib import Path

import pandas as pd
import pytest

from harness.conformance.task import picture
from harness.datasets import batches
from harness.running import predict as predict_module
from tests.toy import flipbench, predictions
from tests.trees import put, write


def predict(method, paths="photos"):
    flipbench(f"predict {paths} --method {method} --out out/scores.csv")
    return pd.read_csv("out/scores.csv").set_index("path")


@pytest.mark.parametrize("method", ["dicome", "pure", "d3", "lgrad"])
def test_scores_are_those_of_the_table(workspace, method):
    flipbench(f"run --method {method} --seed 0")
    stored = predictions(method).set_index("id")
    for name in stored.index:
        colour, label, _ = name.split("/")
        write(f"photos/{name}.PNG", picture(name, int(label), colour))
    shutil.rmtree(".flipbench/packs")
    scores = predict(method)
    assert list(scores) == ["score", "uncertainty"][: 1 + (method == "dicome")]
    for column in scores:
        expected = stored[column].rename(lambda name: f"photos/{name}.PNG")
        assert (scores[column] - expected).abs().max(skipna=False) < 1e-5
    assert not Path(".flipbench/packs").exists()


def test_odd_sizes_bad_files_and_odd_names(workspace, capsys):
    flipbench("run --method unifd --seed 0")
    for number, size in enumerate([(1, 1), (32, 32), (223, 225), (3000, 40)]):
        put(f"photos/{number}.jpg", size=size)
    put("=1+1.png")
    write("photos/empty.png", b"")
    write("photos/.DS_Store", "stray")
    scores = predict("unifd", "photos =1+1.png photos/2.jpg")
    assert list(scores.index) == [*(f"photos/{number}.jpg" for number in range(4)), "./=1+1.png"]
    assert "left out 1 unreadable: photos/empty.png" in capsys.readouterr().err
    alone = predict("unifd", "photos/2.jpg")["score"].item()
    assert alone == pytest.approx(scores["score"]["photos/2.jpg"], abs=1e-5)


def test_memory_does_not_grow_with_the_images(workspace, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_BYTES", 2**19)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "2")
    monkeypatch.setattr(predict_module, "IMAGES_AT_ONCE", 4)
    flipbench("run --method npr --seed 0")
    put("photos/0.bmp", size=(300, 300))
    predict("npr")
    peaks = []
    for count in (20, 200):
        for number in range(1, count):
            shutil.copy("photos/0.bmp", f"photos/{number}.bmp")
        tracemalloc.start()
        assert len(predict("npr")) == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + 180 * Path("photos/0.bmp").stat().st_size / 4


def test_refusals_leave_no_result(workspace, refusal):
    put("a.png")
    command = "predict a.png --method unifd --out"
    assert "make it with `flipbench run" in refusal(f"{command} out.csv")
    flipbench("run --method unifd --seed 0")
    write("list.csv", "path,label\n")
    assert "holds no scores" in refusal(f"{command} list.csv")
    assert "name a .csv file" in refusal(f"{command} a.png")
    assert "gone does not exist" in refusal("predict gone --method unifd --out out.csv")
    (model,) = Path().rglob("model.safetensors")
    model.write_bytes(model.read_bytes()[:-10])
    assert "is damaged" in refusal(f"{command} out.csv")
    assert not Path("out.csv").exists()


def test_a_clone_without_the_model_trains_it_again(workspace):
    put("photos/a.png")
    flipbench("run --method unifd --seed 0")
    before = predict("unifd")
    shutil.rmtree(".flipbench")
    assert predict("unifd").equals(before)
