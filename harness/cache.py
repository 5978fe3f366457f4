"""The work folder: results that are keyed by all of their inputs, and so made only once."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock


def root() -> Path:
    return Path(os.environ.get("FLIPBENCH_CACHE") or ".flipbench").expanduser()


def location(kind: str, key: str) -> Path:
    return root() / kind / key[:24]


def lock(path: Path) -> FileLock:
    """Guards `path` against other processes, without leaving a lock file beside it."""
    return FileLock(root() / "locks" / f"{path.parent.name}-{path.name}.lock")


def folder(kind: str, key: str, fill: Callable[[Path], None]) -> Path:
    """The folder for `key`. If it is missing, `fill` writes it, and it appears only when whole."""
    finished = location(kind, key)
    if finished.exists():
        return finished
    with lock(finished):
        if not finished.exists():
            partial = finished.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            fill(partial)
            partial.rename(finished)
    return finished
