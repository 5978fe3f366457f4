"""PURE (Wu et al., IJCAI 2026), reconstructed from the paper's text."""

from methods.pure.model import PURE

__all__ = ["PURE"]
