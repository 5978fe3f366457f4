"""Preparing batches in other processes, ahead of the GPU that will need them."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

from harness.datasets.batches import started_ahead

MOST_WORKERS = 12
BATCHES_AHEAD = 3
# A batch is shared among the workers, so that an epoch's first one does not keep the GPU waiting.
CHUNK = 16


def prefetched[Item, Result](
    work: Callable[[list[Item]], Result], batches: Iterable[list[Item]]
) -> Iterator[list[Result]]:
    """For each batch in turn, the results of its chunks."""
    submitted = (
        [_pool().submit(work, batch[at : at + CHUNK]) for at in range(0, len(batch), CHUNK)]
        for batch in batches
    )
    for futures in started_ahead(submitted, BATCHES_AHEAD):
        yield [future.result() for future in futures]


@cache
def _pool() -> Any:
    """It outlives an epoch, as a DataLoader's workers over a changing dataset would not."""
    from loky import ProcessPoolExecutor, cpu_count

    workers = min(max(cpu_count() - 1, 1), MOST_WORKERS)
    return ProcessPoolExecutor(workers, timeout=300, env={"OMP_NUM_THREADS": "1"})
