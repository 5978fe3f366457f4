"""The decision rule that selection and every table share."""

import numpy as np


def called_fake(scores: np.ndarray) -> np.ndarray:
    return scores > 0.5
