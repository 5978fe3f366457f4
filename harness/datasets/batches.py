"""Work on many encoded images: on all cores, in order, and in bounded memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

BATCH_IMAGES = 1024
BATCH_BYTES = 8 * 2**20
BATCHES_WORTH_A_POOL = 4


def map_images(
    work: Callable[[bytes], Result], images: Iterable[tuple[Item, bytes]]
) -> Iterator[tuple[Item, bytes, Result]]:
    from joblib import Parallel, delayed

    batches = _batches(images)
    first = list(islice(batches, BATCHES_WORTH_A_POOL))
    jobs = -1 if len(first) == BATCHES_WORTH_A_POOL else 1
    waiting: deque[list[tuple[Item, bytes]]] = deque()

    def tasks() -> Iterator[object]:
        for batch in chain(first, batches):
            waiting.append(batch)
            yield delayed(_each)(work, [encoded for _, encoded in batch])

    for results in Parallel(jobs, return_as="generator", batch_size=1)(tasks()):
        for (item, encoded), result in zip(waiting.popleft(), results, strict=True):
            yield item, encoded, result


def _each(work: Callable[[bytes], Result], batch: list[bytes]) -> list[Result]:
    return [work(encoded) for encoded in batch]


def _batches(images: Iterable[tuple[Item, bytes]]) -> Iterator[list[tuple[Item, bytes]]]:
    batch, size = [], 0
    for image in images:
        batch.append(image)
        size += len(image[1])
        if len(batch) == BATCH_IMAGES or size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
