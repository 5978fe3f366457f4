"""FatFormer (Liu et al., CVPR 2024)."""

from methods.fatformer.model import FatFormer

__all__ = ["FatFormer"]
