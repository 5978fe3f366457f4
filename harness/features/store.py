"""Arrays on disk that are written and read a batch at a time, in bounded memory."""

import mmap
from collections.abc import Iterable
from pathlib import Path

import numpy as np


def write_arrays(folder: Path, length: int, batches: Iterable[dict[str, np.ndarray]]) -> None:
    """One .npy file a name. Written through a map, a full disk would kill the process."""
    for batch in batches:
        for name, rows in batch.items():
            with (folder / f"{name}.npy").open("ab") as file:
                if not file.tell():
                    shape = length, *rows.shape[1:]
                    header = {"descr": rows.dtype.str, "fortran_order": False, "shape": shape}
                    np.lib.format.write_array_header_1_0(file, header)
                file.write(rows.tobytes())


def release(array: np.ndarray) -> None:
    """Stops the pages that were read from a mapped array counting as this process's memory."""
    if isinstance(array.base, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
        array.base.madvise(mmap.MADV_DONTNEED)
