"""The measurement on a GPU: DiCoME's training at its paper's settings, loading included."""

import gc
import warnings
from dataclasses import replace

import torch

from harness.bench.plain.experiment import PlainExperiment
from harness.bench.products import products_seconds
from harness.bench.result import Result, compared
from harness.bench.subjects import Subjects
from harness.running.costs import Work, elapsed, stepping
from harness.training.experiment import Experiment

OFFICIAL_WORKERS, MANY_WORKERS = 2, 16
STEPS = 25


def gpu_train(subjects: Subjects, scale: int) -> Result:
    """Empty on a GPU that is too small for the baseline, which keeps all its activations."""
    arguments = subjects.one_batch("dicome", test=4)
    images, steps = arguments[1].batch_size, min(STEPS * scale, 150)

    def timed(step: Work, ahead: int) -> tuple[float, float]:
        """Once the batches that were loaded ahead are used up: seconds a step, and peak GiB."""
        gc.collect()
        torch.cuda.reset_peak_memory_stats()
        elapsed(step, ahead + 2)
        return elapsed(step, steps), round(torch.cuda.max_memory_allocated() / 2**30, 1)

    def baseline(workers: int) -> tuple[float, float]:
        # The official code does not ask for determinism, which has a price.
        torch.use_deterministic_algorithms(False)
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "This DataLoader will create")
                plain = PlainExperiment(*arguments, workers=workers)
                return timed(stepping(plain), ahead=2 * workers)
        finally:
            torch.use_deterministic_algorithms(True)

    try:
        plain, plain_gib = baseline(OFFICIAL_WORKERS)
    except torch.OutOfMemoryError:
        return {}
    well_fed, _ = baseline(MANY_WORKERS)
    step = stepping(Experiment(*arguments))
    first = elapsed(step)
    ours, gib = timed(step, ahead=4)
    products = products_seconds(step)
    del step
    recomputing = replace(subjects, device=replace(subjects.device, recompute=True))
    small, small_gib = timed(stepping(Experiment(*recomputing.one_batch("dicome", test=4))), 4)
    return compared(
        plain,
        ours,
        products,
        images_per_second=round(images / ours),
        ratio_with_16_workers=round(well_fed / ours, 2),
        first_step_seconds=round(first, 1),
        baseline_peak_gib=plain_gib,
        peak_gib=gib,
        recomputing={"images_per_second": round(images / small), "peak_gib": small_gib},
    )
