"""The time of a piece of work's matrix products alone, which no tuning of the rest can beat."""

from collections import Counter
from functools import partial
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from harness.running.costs import Work, elapsed

PRODUCTS = ("mm", "addmm", "bmm", "baddbmm", "convolution", "_linear_pointwise", "_scaled_dot")
REPEATS = 5


class _Recorder(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.counts: Counter[str] = Counter()
        self.examples: dict[str, Work] = {}

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        call = partial(func, *args, **(kwargs or {}))
        if func.__name__.startswith(PRODUCTS):
            shapes = [(x.shape, x.dtype, x.is_contiguous()) for x in args if torch.is_tensor(x)]
            self.counts[key := f"{func} {shapes}"] += 1
            self.examples.setdefault(key, call)
        return call()


def products_seconds(work: Work) -> float:
    """Linear layers, convolutions and fused attention: each distinct call at its best time."""
    with torch.compiler.set_stance("force_eager"), _Recorder() as recorder:
        work()
    with torch.no_grad():
        return sum(
            count * min(elapsed(recorder.examples[key], REPEATS) for _ in range(3))
            for key, count in recorder.counts.items()
        )
