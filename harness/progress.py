"""Progress on standard error, with an estimate of the time left."""

import io
import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

LOG_INTERVAL_SECONDS = 15

_shared = False


class _Lines(io.TextIOBase):
    """For a log, turns each redrawing of a bar into a line of its own."""

    def write(self, text: str) -> int:
        if text.strip():
            print(text.strip(), file=sys.stderr, flush=True)
        return len(text)


def share_the_terminal() -> None:
    """Several processes cannot each redraw a bar, so this one writes lines from now on."""
    global _shared
    _shared = True


def progress_bar(label: str, unit: str, items: Iterable[Any] | None = None, **options: Any) -> tqdm:
    if _shared or not sys.stderr.isatty():
        options |= dict.fromkeys(("delay", "mininterval", "maxinterval"), LOG_INTERVAL_SECONDS)
        options |= {"file": _Lines(), "ncols": 0, "position": 0}
    return tqdm(items, desc=label, unit=unit, leave=False, smoothing=0, **options)


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)
