"""The error that the command line prints as one line, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class FlipbenchError(Exception):
    """A fault that the user can fix. The message names the cause and the fix."""


class MissingData(FlipbenchError):
    """This machine has no copy of a dataset. A profile goes on without it, if it can."""


class NotApplicable(FlipbenchError):
    """The method is not defined on this split. The table gives the message as the reason."""


def unknown(kind: str, name: str, known: Iterable[str]) -> FlipbenchError:
    names = sorted(known)
    close = get_close_matches(name, names, n=1)
    fix = f"did you mean '{close[0]}'?" if close else f"choose from {', '.join(names)}"
    return FlipbenchError(f"unknown {kind} '{name}'; {fix}")
