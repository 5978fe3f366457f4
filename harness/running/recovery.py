"""Going on after the GPU's memory runs out, or a file in a cell's folder is cut short."""

import gc
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pyarrow.parquet as pq
import torch
from pyarrow import ArrowInvalid
from safetensors import SafetensorError

from harness.device import Device, pick_device
from harness.errors import FlipbenchError
from harness.progress import say
from harness.training import checkpoint

READERS = {".safetensors": checkpoint.load_record, ".parquet": pq.read_metadata}


def within_memory[Result](work: Callable[[Device], Result]) -> Result:
    """If the GPU's memory runs out, does the work again with activation checkpointing."""
    from torch._dynamo.exc import BackendCompilerFailed

    device = pick_device()
    try:
        with suppress(torch.OutOfMemoryError):
            return work(device)
        say("the GPU's memory ran out; going on with activation checkpointing")
        gc.collect()
        return work(replace(device, recompute=True))
    except torch.OutOfMemoryError as error:
        raise FlipbenchError(
            "the GPU's memory ran out again; free it, or lower `batch_size` or `resolution`"
        ) from error
    except BackendCompilerFailed as error:
        raise FlipbenchError(
            f"torch.compile failed ({str(error).splitlines()[0]}); install a C compiler and "
            "Python's headers, or set TORCH_COMPILE_DISABLE=1 to train more slowly without it"
        ) from error


def discard_damaged(folder: Path) -> None:
    """The caller holds the folder's lock."""
    for path in folder.glob("*"):
        if path.suffix == ".tmp":  # Left by a process that was killed.
            path.unlink()
        elif read := READERS.get(path.suffix):
            try:
                read(path)
            except (SafetensorError, ArrowInvalid):
                say(f"{path} is truncated or damaged; making it again")
                path.unlink()
