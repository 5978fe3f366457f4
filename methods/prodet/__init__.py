"""ProDet (Cheng et al., NeurIPS 2024)."""

from methods.prodet.model import ProDet

__all__ = ["ProDet"]
