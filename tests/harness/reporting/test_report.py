from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp
from sklearn.metrics import f1_score, roc_auc_score

from harness.config import Reversal, Transfer, load_config
from harness.reporting.metrics import metrics
from harness.reporting.table import Table
from harness.running.data import Data
from harness.running.selection import select
from tests.toy import edit_params, flipbench, keep_methods


def test_metrics_by_hand():
    cells = {
        ("dog", 1): [0.9, 0.9, 0.9, 0.9],
        ("cat", 0): [0.1, 0.1, 0.1, 0.6],
        ("cat", 1): [0.8, 0.2, 0.2, 0.5],
        ("dog", 0): [0.7, 0.7, 0.3, 0.3],
    }
    rows = [("test", *cell, score) for cell, scores in cells.items() for score in scores]
    rows += [("val", "dog", 1, 0.1), ("val", "cat", 0, 0.2)]
    scored = pd.DataFrame(rows, columns=["split", "content", "label", "score"])
    sides = {"fake_side": ["dog"], "real_side": ["cat"], "strength": 1}
    design = Reversal(dataset="pets", train=2, val=2, test=16, **sides)
    found = metrics(scored, design)
    assert found["aligned", "accuracy"] == 7 / 8
    assert found["reversed", "accuracy"] == 3 / 8
    assert found["reversed", "f1"] == pytest.approx(2 / 7)
    assert found["reversed", "auroc"] == 6 / 16
    assert found["balanced", "accuracy"] == 10 / 16
    assert found["balanced", "worst_cell_accuracy"] == 1 / 4
    assert (found["val", "accuracy"], found["val", "auroc"]) == (0.5, 0)
    assert found["balanced", "auroc_within:dog"] == 1
    assert found["balanced", "within_content_auroc"] == (1 + 13 / 16) / 2
    # The bins of 0.1, 0.2, 0.3, 0.5, 0.6, 0.7, 0.8 and 0.9.
    misses = 0.3 + 1.6 + 0.6 + 0.5 + 0.6 + 1.4 + 0.2 + 0.4
    assert found["balanced", "calibration_error"] == pytest.approx(misses / 16)
    assert found["balanced", "eps"] == 1 / 2
    assert found["reversed", "error_gap"] == pytest.approx((2.3 + 2.0 - 0.4 - 0.9) / 8)
    assert found["reversed", "error_bound"] == 1
    assert metrics(scored.sample(frac=1, random_state=0), design) == pytest.approx(found)


@given(st.lists(st.sampled_from([0, 0.2, 0.5, 0.7, 1]), min_size=24, max_size=24))
def test_metrics_agree_with_scikit_learn_and_scipy(scores):
    pool = pd.DataFrame({"label": [0, 1] * 12, "content": ["cat"] * 12 + ["dog"] * 12})
    pool = pool.assign(score=scores, split="test")
    sides = {"fake_side": ["dog"], "real_side": ["cat"], "strength": 0.9}
    design = Reversal(dataset="pets", train=2, val=2, test=24, **sides)
    found = metrics(pd.concat([pool, pool.assign(split="val")]), design)
    assert found["val", "auroc"] == pytest.approx(roc_auc_score(pool["label"], scores))
    assert found["val", "f1"] == pytest.approx(f1_score(pool["label"], pool["score"] > 0.5))
    distances = [
        ks_2samp(cell["score"], pool["score"][pool["label"] == label], method="asymp").statistic
        for (label, _), cell in pool.groupby(["label", "content"])
    ]
    assert found["balanced", "eps"] == pytest.approx(max(distances))


def test_video_and_frame_auroc_by_hand():
    videos = {("real/1", 0): [0.1, 0.8], ("real/2", 0): [0.3], ("fake/1", 1): [0.2, 0.6, 0.4]}
    rows = [("test", "faces", *video, x) for video, scores in videos.items() for x in scores]
    rows += [("test", "photos", "", 0, score) for score in (0.1, 0.2, 0.3, 0.9)]
    rows += [("val", "", "", 1, 0.9), ("val", "", "", 0, 0.2)]
    scored = pd.DataFrame(rows, columns=["split", "test_set", "video", "label", "score"])
    scored["id"] = scored.index.astype(str)
    design = Transfer(dataset="faces", tests={"All": ["faces", "photos"]})
    found = metrics(scored, design)
    assert found["faces", "frame_auroc"] == pytest.approx(5 / 9)
    assert found["faces", "video_auroc"] == 1 / 2
    assert found["photos", "false_alarm_rate"] == 1 / 4
    assert np.isnan(found["photos", "auroc"])
    assert ("photos", "video_auroc") not in found
    assert pd.Series(metrics(scored.sample(frac=1, random_state=0), design)).equals(
        pd.Series(found)
    )


@pytest.fixture
def store(workspace):
    """Stores predictions that get a given number of the 12 reversed images wrong."""
    keep_methods("unifd")
    edit_params("profiles.demo.seeds", 3)

    def store(seed, wrong=0, constant=None):
        config = load_config()
        (row,) = select(config, Data(config), "demo")
        held_out = row.split.rows.query("split != 'train'")
        scores = held_out["label"].astype(float)
        reverse = held_out.query("split == 'test' and (content == 'red') != (label == 1)")
        scores[reverse.index[:wrong]] = 1 - scores[reverse.index[:wrong]]
        table = held_out[["id", "split"]].assign(seed=seed, score=constant or scores)
        record = {"fingerprint": row.fingerprint, "split": row.split.checksum}
        record |= {"contents": [], "stored_views": 2, "settings": {"resolution": 16}}
        row.predictions.store(seed, table, record | {"paper_settings": {"resolution": 224}})

    return store


def reported():
    flipbench("report")
    board = pd.read_csv("reports/demo/leaderboard.csv").set_index(["test", "metric"])
    return board.loc["reversed", "accuracy"], Path("reports/demo/table1.md").read_text()


def test_mean_spread_and_notes(store):
    for seed, wrong in enumerate((0, 3, 6)):
        store(seed, wrong)
    line, table = reported()
    assert line[["mean", "std", "seeds"]].tolist() == [0.75, 0.25, 3]
    assert line["ci_low"] == pytest.approx(0.75 - 4.302653 * 0.25 / np.sqrt(3), abs=1e-6)
    assert "75.0 ± 25.0" in table
    assert "2 stored augmentation views" in table
    assert "resolution 16 (224)" in table
    assert r"75.0 $\pm$ 25.0" in Path("reports/demo/table1.tex").read_text()


def test_a_missing_seed_is_a_hole(store):
    store(0)
    store(2)
    line, table = reported()
    assert np.isnan(line["mean"])
    assert line["seeds"] == 2
    assert "missing" in table
    assert "2 of 3" in table


def test_changed_settings_are_flagged_and_never_mixed(store):
    for seed in range(3):
        store(seed)
    edit_params("methods.unifd.settings.patience", 1)
    assert "UniFD (out of date)" in reported()[1]
    store(0)
    assert "1 of 3" in reported()[1]


def test_a_collapsed_seed_is_flagged(store):
    for seed, constant in enumerate((None, 0.4, None)):
        store(seed, constant=constant)
    assert "UniFD (collapsed)" in reported()[1]


def test_damaged_predictions_are_refused(store, refusal):
    store(0)
    Path("reports/demo/predictions/toy/unifd.parquet").write_bytes(b"PAR1")
    assert "unifd.parquet is damaged" in refusal("report")


def test_text_stays_text():
    table = Table("t", "100 % <b>", ["Method", "x"], [[r"[A]|B_c & \input{x} *y*", "1e3"]], ["$5"])
    assert r"\[A\]\|B_c \& \\input{x} \*y\*" in table.markdown()
    assert r"100 % \<b\>" in table.markdown()
    assert r"{[}A]\textbar{}B\_c \& \textbackslash{}input\{x\} {*}y{*} & 1e3 \\" in table.latex()
    assert r"\$5" in table.latex()
