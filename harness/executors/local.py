"""Cells on this machine: in this process, or in workers that each have a GPU or some cores."""

import os
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from harness import cache
from harness.executors.job import failure, jobs_of, spread
from harness.running.runner import Order, Outcome, free_first, fulfil

KILLED = "its worker was killed, which often means that memory ran out"
# A worker whose parent was killed ends after so long without a job.
IDLE_SECONDS = 30


def on_this_machine(orders: list[Order], workers: int | None = None) -> Iterator[Outcome]:
    """By default there is one worker a GPU."""
    gpus = visible_gpus()
    if (workers := workers or len(gpus)) > 1:
        return _in_workers(spread(orders), environments(workers, gpus))
    return (fulfil(orders[position]) for position in free_first(orders))


def visible_gpus() -> list[str]:
    import torch

    count, named = torch.cuda.device_count(), os.environ.get("CUDA_VISIBLE_DEVICES")
    return named.split(",")[:count] if named else list(map(str, range(count)))


def environments(workers: int, gpus: list[str]) -> list[dict[str, str]]:
    from loky import cpu_count

    threads = max(cpu_count(only_physical_cores=True) // workers, 1)
    shared = {
        "OMP_NUM_THREADS": os.environ.get("OMP_NUM_THREADS") or str(threads),
        "LOKY_MAX_CPU_COUNT": str(max(cpu_count() // workers, 1)),
    }
    return [
        shared | {"CUDA_VISIBLE_DEVICES": gpus[worker % len(gpus)] if gpus else ""}
        for worker in range(workers)
    ]


def _in_workers(orders: list[Order], environments: list[dict[str, str]]) -> Iterator[Outcome]:
    from loky import ProcessPoolExecutor

    # A pool each, because a pool fails as a whole when one of its processes is killed.
    def new_pool(worker: int) -> Any:
        return ProcessPoolExecutor(1, timeout=IDLE_SECONDS, env=environments[worker])

    def give_next(worker: int) -> None:
        if (position := next(positions, None)) is not None:
            running[pools[worker].submit(jobs[position])] = worker, orders[position]

    running: dict[Future[Outcome], tuple[int, Order]] = {}
    pools, positions = list(map(new_pool, range(len(environments)))), free_first(orders)
    with TemporaryDirectory(prefix="jobs-", dir=cache.root()) as folder:
        jobs = jobs_of(orders, Path(folder))
        try:
            for worker in range(len(pools)):
                give_next(worker)
            while running:
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    worker, order = running.pop(future)
                    if killed := isinstance(future.exception(), BrokenExecutor):
                        pools[worker] = new_pool(worker)
                    give_next(worker)
                    yield failure(order, KILLED) if killed else future.result()
        finally:
            for pool in pools:
                pool.shutdown(kill_workers=bool(running))
