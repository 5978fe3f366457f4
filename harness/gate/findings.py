"""What one part of the gate has to say."""

from typing import NamedTuple


class Findings(NamedTuple):
    markdown: str
    fix: str | None
    """None if the part passes."""
