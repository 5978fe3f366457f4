"""A profile whose predictions are made up, so that every figure of its report is known."""

import numpy as np
import pytest

from harness.config import load_config
from harness.running.data import Data
from harness.running.selection import select
from tests import toy
from tests.toy import edit_params, flipbench, keep_methods

HOSTILE = r"=1+1 <img src=x onerror=alert(1)> $\frac$ & _50%"
# Of the 40 reversed images, how many each method gets wrong with seed 0.
WRONG = {
    "unifd": 20, "effort": 9, "dicome": 20, "pure": 8, "probe": 22, "reweight": 10,
    "control-content": 0, "pure-no-gmm": 22, "pure-no-csg": 0, "pure-k2": 8, "pure-k4": 12,
}  # fmt: skip


def store(row, seed):
    rows, name = row.split.rows.query("split != 'train'"), row.method.name
    rare = rows["content"].isin(row.split.fake_side) != (rows["label"] == 1)
    reverse = rows[rare & (rows["split"] == "test")].sort_values("sha256")
    wrong = rows.index.isin(
        reverse.index[: WRONG[name] + seed + 4 * ("other" in row.split.protocol)]
    )
    table = rows[["id", "split"]].assign(
        seed=seed, score=np.where(rows["label"] != wrong, 0.9, 0.1)
    )
    if name == "dicome":
        table = table.assign(uncertainty=np.linspace(0, 0.1, len(rows)) + wrong, conflict=0.5)
    record = {"fingerprint": row.fingerprint, "split": row.split.checksum, "code": row.code}
    record |= {"settings": {"k": 3} | row.settings, "commit": "c0ffee"}
    row.predictions.store(seed, table, record)


@pytest.fixture(scope="package")
def published_folder(tmp_path_factory, tiny_clip, tiny_cnn):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("published"))
        patch.delenv("FLIPBENCH_CACHE", raising=False)
        toy.write_params(tiny_clip, tiny_cnn)
        keep_methods(*WRONG)
        edit_params("methods.unifd.title", HOSTILE)
        edit_params("datasets.cifake", {"reader": "tests.toy.Toy", "credit": "made up."})
        base = {"dataset": "cifake", "fake_side": ["red"], "real_side": ["blue"], "strength": 0.75}
        base |= {"train": 32, "val": 16, "test": 80}
        varied = base | {"varies": "toy", "runs": ["frozen-clip"]}
        protocols = {
            "toy": base | {"runs": ["detector", "rival", "control", "ablation"]},
            "other": base | {"split_seed": 1, "skips": ["reweight"]},
            "weak": varied | {"strength": 0.5},
            "other-sides": varied | {"fake_side": ["blue"], "real_side": ["red"]},
        }
        edit_params("profiles.demo.protocols", protocols)
        edit_params("profiles.demo.seeds", 3)
        edit_params("profiles.demo.ablation_seeds", 3)
        for row in select(config := load_config(), Data(config), "demo"):
            for seed in row.seeds:
                store(row, seed)
        flipbench("report --quiet")
    return folder


@pytest.fixture
def published(published_folder, in_empty_folder, monkeypatch):
    """The report's folder. Tests only read it."""
    monkeypatch.chdir(published_folder)
    return published_folder / "reports/demo"


@pytest.fixture
def hostile_title():
    return HOSTILE
