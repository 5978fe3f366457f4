"""Work on many encoded images: on all cores, in order, and in bounded memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

BATCH_IMAGES = 1024
BATCH_BYTES = 8 * 2**20
BATCHES_WORTH_A_POOL = 4


def map_images[Item, Result](
    work: Callable[[bytes], Result], images: Iterable[tuple[Item, bytes]]
) -> Iterator[tuple[Item, bytes, Result]]:
    batches = _batches(images)
    first = list(islice(batches, BATCHES_WORTH_A_POOL))
    if len(first) < BATCHES_WORTH_A_POOL:
        yield from ((item, encoded, work(encoded)) for item, encoded in chain(*first))
        return
    # Unlike multiprocessing, loky neither forks a process with threads nor runs `__main__` again.
    from loky import cpu_count, get_reusable_executor

    pool = get_reusable_executor(workers := cpu_count())
    submitted = (
        (batch, pool.submit(_each, work, [encoded for _, encoded in batch]))
        for batch in chain(first, batches)
    )
    for batch, future in started_ahead(submitted, 2 * workers):
        yield from ((*image, result) for image, result in zip(batch, future.result(), strict=True))


def started_ahead[Item](jobs: Iterator[Item], count: int) -> Iterator[Item]:
    """Yields each job once the next `count` have been drawn, which is what starts them."""
    waiting = deque(islice(jobs, count))
    while waiting:
        waiting.extend(islice(jobs, 1))
        yield waiting.popleft()


def _each[Result](work: Callable[[bytes], Result], batch: list[bytes]) -> list[Result]:
    return [work(encoded) for encoded in batch]


def _batches[Item](images: Iterable[tuple[Item, bytes]]) -> Iterator[list[tuple[Item, bytes]]]:
    batch, size = [], 0
    for image in images:
        batch.append(image)
        size += len(image[1])
        if len(batch) == BATCH_IMAGES or size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
