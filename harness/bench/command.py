"""Running the measurements that this machine can make, in a folder that is then deleted."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import torch

from harness.bench import cpu, gpu
from harness.bench.result import as_text
from harness.bench.subjects import Subjects
from harness.device import Device, pick_device
from harness.errors import FlipbenchError, unknown
from harness.progress import say
from harness.running.provenance import device_name

ON_GPU = "gpu_train"
MEASUREMENTS = {
    "frozen_job": cpu.frozen_job,
    "train_step": cpu.train_step,
    "scoring": cpu.scoring_batch,
    "whole_table": cpu.whole_table,
    ON_GPU: gpu.gpu_train,
}


def bench(only: Sequence[str], scale: int, as_json: bool) -> str:
    for key in set(only) - set(MEASUREMENTS):
        raise unknown("measurement", key, MEASUREMENTS)
    best = pick_device()
    possible = [key for key in MEASUREMENTS if key != ON_GPU or best == Device("cuda", "bf16")]
    if set(only) - set(possible):
        raise FlipbenchError(f"{ON_GPU} needs a GPU with bf16, and this machine has none")
    results = {}
    with TemporaryDirectory() as folder, patch.dict(os.environ, FLIPBENCH_CACHE=folder):
        for key in (key for key in possible if key in only or not only):
            profile, device = ("paper", best) if key == ON_GPU else ("cifake", Device())
            say(f"timing {key}")
            if result := MEASUREMENTS[key](Subjects(Path(folder), profile, device), scale):
                machine = {"device": device_name(device), "threads": torch.get_num_threads()}
                results[key] = result | machine
            else:
                say(f"{key} is left out, because the baseline does not fit this GPU's memory")
    return json.dumps(results, indent=2) if as_json else as_text(results)
