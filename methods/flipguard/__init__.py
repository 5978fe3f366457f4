"""flipguard: a head on content-poor traces, less the part of its score that content explains."""

from methods.flipguard.model import Flipguard

__all__ = ["Flipguard"]
