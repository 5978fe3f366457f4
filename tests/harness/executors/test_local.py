from pathlib import Path

import pandas as pd
import pytest

from harness.config import load_config
from harness.executors.job import jobs_of
from harness.executors.local import environments, visible_gpus
from harness.running.data import Data
from harness.running.runner import Order, pending
from harness.running.selection import select
from tests.toy import computed_afresh_in_this_process, flipbench, predictions, start, wait_until


def test_two_workers_lose_only_a_killed_epoch_and_score_like_one(watched):
    Path("kill").touch()
    errors = (process := start("run --workers 2")).communicate()[1]
    assert process.returncode == 1
    assert "FAILED: its worker was killed" in errors
    assert "1 of 6 cells failed" in errors
    assert "Traceback" not in errors
    assert len(set(predictions("watched")["seed"])) == 1

    flipbench("run")
    assert len(watched()) == 12 + 11 + 4  # One whole cell, one until its death, and its last epoch.
    assert predictions("watched").equals(predictions("unifd"))
    in_parallel = pd.concat(map(predictions, ("unifd", "effort")))
    assert in_parallel.equals(computed_afresh_in_this_process("unifd", "effort"))


def test_two_runs_share_the_cells_and_compute_each_once(watched):
    Path("hold").touch()
    first = start("run --method watched")
    wait_until(Path("hold-taken").exists)
    second = start("run --method watched")
    assert any("waiting for another process" in line for line in second.stderr)
    assert set(predictions("watched")["seed"]) == {1}
    Path("hold-taken").unlink()
    assert [(x.communicate(), x.returncode)[1] for x in (first, second)] == [0, 0]
    assert sorted(step for step, _, _ in watched()) == sorted([*range(12)] * 2)
    assert set(predictions("watched")["seed"]) == {0, 1}


def test_a_job_refuses_code_that_changed_after_it_was_submitted(watched, monkeypatch):
    monkeypatch.setattr("harness.progress._shared", False)
    data = Data(config := load_config())
    cell = pending(select(config, data, "demo", methods=["watched"]))[0]
    (job,) = jobs_of([Order(cell, data.present(cell.row.split))], Path.cwd())
    Path("watched.py").write_text(Path("watched.py").read_text().replace("== 10", "== 9"))
    outcome = job()
    assert outcome.failed
    assert "its code or weights have changed" in outcome.message
    assert not cell.row.predictions.path.exists()


@pytest.mark.parametrize(
    ("named", "expected"), [(None, ["0", "1", "0"]), ("5,GPU-a1", ["5", "GPU-a1", "5"])]
)
def test_workers_are_dealt_the_visible_gpus_and_a_share_of_the_cores(monkeypatch, named, expected):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 2)
    monkeypatch.setattr("loky.cpu_count", lambda only_physical_cores=False: 12)
    monkeypatch.delenv("OMP_NUM_THREADS")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if named:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", named)
    dealt = environments(3, visible_gpus())
    assert [environment["CUDA_VISIBLE_DEVICES"] for environment in dealt] == expected
    assert {environment["OMP_NUM_THREADS"] for environment in dealt} == {"4"}
