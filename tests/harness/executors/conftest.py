import sys
from pathlib import Path

import pytest

from tests.toy import edit_params, keep_methods

WATCHED = """
import os, signal, time
from pathlib import Path
import torch
from harness.training import loop
from methods.unifd import UniFD

loop.SAVE_SECONDS = 0

class Watched(UniFD):
    def loss(self, batch):
        step = batch.progress.step
        with open("steps", "a") as log:
            print(step, os.getpid(), torch.get_num_threads(), file=log)
        for name in ("kill", "hold"):
            if step == 10:
                try:
                    os.rename(name, f"{name}-taken")
                except FileNotFoundError:
                    continue
                if name == "kill":
                    os.kill(os.getpid(), signal.SIGKILL)
                while Path("hold-taken").exists():
                    time.sleep(0.05)
        return super().loss(batch)
"""


@pytest.fixture
def watched(workspace, monkeypatch):
    """Adds UniFD again as `watched`. It logs its steps, and at step 10 one of its cells is killed
    if there is a file `kill`, or takes a file `hold` and waits until that is deleted."""
    keep_methods("unifd", "effort")
    Path("watched.py").write_text(WATCHED)
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.delitem(sys.modules, "watched", raising=False)
    monkeypatch.setattr("harness.training.loop.SAVE_SECONDS", 0)
    edit_params(
        "methods.watched", {"extends": "unifd", "class": "watched.Watched", "role": "rival"}
    )

    def steps():
        return [tuple(map(int, line.split())) for line in Path("steps").read_text().splitlines()]

    return steps
