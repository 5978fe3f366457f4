"""The work folder: results that are keyed by all of their inputs, and so made only once."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from harness.progress import say

SIZES = "sizes.json"
PATIENCE_SECONDS = 5


def root() -> Path:
    return Path(os.environ.get("FLIPBENCH_CACHE") or ".flipbench").expanduser()


def location(kind: str, key: str) -> Path:
    return root() / kind / key[:24]


@contextmanager
def lock(path: Path) -> Iterator[None]:
    """Guards `path` against other processes. A process that dies lets go of it."""
    guard = _guard(path)
    try:
        guard.acquire(timeout=PATIENCE_SECONDS)
    except Timeout:
        say(f"waiting for another process, which is writing {path}")
        guard.acquire()
    try:
        yield
    finally:
        guard.release()


def is_locked(path: Path) -> bool:
    try:
        with _guard(path).acquire(blocking=False):
            return False
    except Timeout:
        return True


def folder(kind: str, key: str, fill: Callable[[Path], None]) -> Path:
    """The folder for `key`. If it is missing, `fill` writes it, and it appears only when whole."""
    finished = location(kind, key)
    if _is_whole(finished):
        return finished
    with lock(finished):
        if not _is_whole(finished):
            if (finished / SIZES).exists():
                say(f"{finished} has a truncated or missing file; making it again")
            shutil.rmtree(finished, ignore_errors=True)
            partial = finished.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            try:
                fill(partial)
                (partial / SIZES).write_text(json.dumps(_sizes(partial)))
                partial.rename(finished)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    return finished


def _guard(path: Path) -> FileLock:
    return FileLock(root() / "locks" / f"{path.parent.name}-{path.name}.lock")


def _sizes(folder: Path) -> dict[str, int]:
    return {path.name: path.stat().st_size for path in folder.iterdir() if path.name != SIZES}


def _is_whole(folder: Path) -> bool:
    try:
        return json.loads((folder / SIZES).read_bytes()).items() <= _sizes(folder).items()
    except (FileNotFoundError, ValueError):
        return False
