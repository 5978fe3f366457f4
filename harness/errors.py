"""The error that the command line prints as one line, without a traceback."""

import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class FlipbenchError(Exception):
    """A fault that the user can fix. The message names the cause and the fix."""


class MissingData(FlipbenchError):
    """This machine has no copy of a dataset. A profile goes on without it, if it can."""


class NotApplicable(FlipbenchError):
    """The method is not defined on this split. The table gives the message as the reason."""


@contextmanager
def explained() -> Iterator[None]:
    """Turns the faults of the file system that a user can fix into one line."""
    try:
        yield
    except (PermissionError, NotADirectoryError, FileExistsError) as error:
        raise FlipbenchError(f"cannot use {error.filename}: {error.strerror}") from error
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise FlipbenchError(
            "the disk is full; finished work is kept, so free some space or move the work folder "
            "and name it in FLIPBENCH_CACHE, then repeat the command"
        ) from error


def unknown(kind: str, name: str, known: Iterable[str]) -> FlipbenchError:
    names = sorted(known)
    close = get_close_matches(name, names, n=1)
    fix = f"did you mean '{close[0]}'?" if close else f"choose from {', '.join(names)}"
    return FlipbenchError(f"unknown {kind} '{name}'; {fix}")
