"""The record of how a cell was made."""

import platform
import subprocess
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import PurePath
from typing import Any

import torch

from harness.device import Device
from harness.running.cells import Cell, is_local, portable
from harness.training.experiment import Experiment
from harness.training.loop import Epoch, selected
from harness.validation import Strict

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


def identity(cell: Cell) -> dict[str, str]:
    """Cells that differ only in their tests share a model, and all of its record but this."""
    return {"key": cell.key, "fingerprint": cell.row.fingerprint, "split": cell.row.split.checksum}


def provenance(cell: Cell, settings: Strict, device: Device) -> dict[str, Any]:
    row = cell.row
    return identity(cell) | {
        "code": row.code,
        "class": row.method.class_path,
        "settings": portable(settings.model_dump(mode="json")),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "commit": commit(),
        "versions": {"python": platform.python_version()} | {x: version(x) for x in LIBRARIES},
        "device": device_name(device),
        "precision": device.precision,
        "threads": torch.get_num_threads(),
    }


def training_provenance(cell: Cell, experiment: Experiment, history: list[Epoch]) -> dict[str, Any]:
    """What a cell that was trained here records as well."""
    method = experiment.method
    settings = method.settings.model_dump(mode="json")
    paper = method.Settings.model_validate(cell.row.method.paper_settings).model_dump(mode="json")
    best = selected(history)
    assert best
    return {
        "paper_settings": {
            name: _without_folder(value) for name, value in paper.items() if value != settings[name]
        },
        "needs": sorted(experiment.needs),
        "contents": list(experiment.task.contents),
        "generators": list(experiment.task.generators),
        "stored_views": method.frozen and method.frozen.views,
        "trained_parameters": sum(p.numel() for p in method.parameters() if p.requires_grad),
        "selected_epoch": history.index(best),
        "history": {
            name: [_rounded(vars(epoch)[name]) for epoch in history]
            for name, value in vars(best).items()
            if value is not None
        },
        "training_seconds": round(sum(epoch.seconds for epoch in history), 1),
    }


def _without_folder(value: Any) -> Any:
    """A setting that was overridden may name a file that this machine lacks."""
    return PurePath(value.partition(":")[2]).name if is_local(value) else value


@cache
def commit() -> str | None:
    """The workspace's commit, if it has one. The hashes say whether the code was that commit's."""
    try:
        return subprocess.check_output(
            ["git", "rev-parse", "HEAD"], text=True, stderr=subprocess.DEVNULL
        ).strip()
    except (OSError, subprocess.CalledProcessError):
        return None


def device_name(device: Device) -> str:
    if device.kind == "cuda":
        return torch.cuda.get_device_name()
    return f"CPU ({platform.machine()}, {torch.backends.cpu.get_cpu_capability()})"


def _rounded(value: object) -> object:
    return round(value, 5) if isinstance(value, float) else value
