"""DeepfakeBench's preprocessed faces (Yan et al., 2023), and DF40, which has the same form."""

from harness.datasets.readers.deepfakebench.reader import DeepfakeBench

__all__ = ["DeepfakeBench"]
