"""LGrad (Tan et al., CVPR 2023)."""

from methods.lgrad.model import LGrad

__all__ = ["LGrad"]
