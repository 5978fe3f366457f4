"""The record of how a cell was made."""

import platform
import subprocess
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import Any

import torch

from harness.running.cells import Cell, portable
from harness.training.experiment import Experiment
from harness.training.loop import Epoch, selected

LIBRARIES = (
    "flipbench",
    "torch",
    "torchvision",
    "numpy",
    "scipy",
    "pillow",
    "timm",
    "transformers",
)


def provenance(cell: Cell, experiment: Experiment, history: list[Epoch]) -> dict[str, Any]:
    row, method, device = cell.row, experiment.method, experiment.device
    settings = portable(method.settings.model_dump(mode="json"))
    paper = portable(
        method.Settings.model_validate(row.method.paper_settings).model_dump(mode="json")
    )
    best = selected(history)
    assert best
    return {
        "key": cell.key,
        "fingerprint": row.fingerprint,
        "split": row.split.checksum,
        "code": row.code,
        "class": row.method.class_path,
        "settings": settings,
        "paper_settings": {name: value for name, value in paper.items() if value != settings[name]},
        "contents": list(experiment.task.contents),
        "stored_views": method.frozen and method.frozen.views,
        "trained_parameters": sum(p.numel() for p in method.parameters() if p.requires_grad),
        "selected_epoch": history.index(best),
        "history": {name: [_rounded(vars(e)[name]) for e in history] for name in vars(best)},
        "training_seconds": round(sum(epoch.seconds for epoch in history), 1),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "commit": commit(),
        "versions": {"python": platform.python_version()} | {x: version(x) for x in LIBRARIES},
        "device": torch.cuda.get_device_name() if device.kind == "cuda" else _cpu_name(),
        "precision": device.precision,
        "threads": torch.get_num_threads(),
    }


@cache
def commit() -> str | None:
    """The workspace's commit, if it has one. The hashes say whether the code was that commit's."""
    try:
        return subprocess.check_output(
            ["git", "rev-parse", "HEAD"], text=True, stderr=subprocess.DEVNULL
        ).strip()
    except (OSError, subprocess.CalledProcessError):
        return None


def _cpu_name() -> str:
    return f"CPU ({platform.machine()}, {torch.backends.cpu.get_cpu_capability()})"


def _rounded(value: object) -> object:
    return round(value, 5) if isinstance(value, float) else value
