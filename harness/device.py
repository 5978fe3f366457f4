"""Where to compute, in which precision, and reproducibly."""

import os
import random
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor


@dataclass(frozen=True)
class Device:
    kind: Literal["cpu", "cuda"] = "cpu"
    precision: Literal["fp32", "bf16"] = "fp32"
    recompute: bool = False
    """Activation checkpointing: the same numbers from less memory, in more time."""

    def put(self, values: np.ndarray | Tensor) -> Tensor:
        tensor = torch.as_tensor(values)
        if self.kind == "cuda" and tensor.is_cpu:
            # A copy from ordinary memory would first wait for all that the GPU has queued.
            return tensor.pin_memory().to(self.kind, non_blocking=True)
        return tensor.to(self.kind)

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.kind, torch.bfloat16, enabled=self.precision == "bf16")


def pick_device() -> Device:
    """CUDA if there is one. bf16 only where the hardware has it: emulated, it is far slower."""
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS is deterministic with it.
    torch.use_deterministic_algorithms(True)
    torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    if not torch.cuda.is_available():
        return Device()
    native = torch.cuda.is_bf16_supported(including_emulation=False)
    return Device("cuda", "bf16" if native else "fp32")


def seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)
    torch.manual_seed(seed)
