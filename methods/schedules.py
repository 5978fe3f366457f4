"""Learning-rate schedules, as factors that follow from a run's progress alone."""

import math

from harness.method import Progress


def cosine(progress: Progress, floor: float = 0.0) -> float:
    return floor + (1 - floor) * (1 + math.cos(math.pi * progress.step / progress.steps)) / 2


def every_ten_epochs(progress: Progress, factor: float) -> float:
    """The rate falls after the epochs numbered 10, 20, ..., counting from 0."""
    return factor ** (max(progress.epoch - 1, 0) // 10)


def three_plateaus(progress: Progress, patience: int, gain: float = 0.001) -> float:
    """CNNDetection's rule: a tenth of the rate after each plateau, and a stop at the third."""
    plateaus, best, waited = 0, -math.inf, 0
    for accuracy in progress.val_accuracies:
        if accuracy >= best + (2 * gain if plateaus else gain):
            best, waited = accuracy, 0
        elif (waited := waited + 1) == patience:
            plateaus, best, waited = plateaus + 1, -math.inf, 0
    return 0.1**plateaus if plateaus < 3 else 0.0
