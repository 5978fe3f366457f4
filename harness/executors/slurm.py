"""Cells as a Slurm job array, through submitit. Each job stores its own predictions."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from submitit import SlurmExecutor
from submitit.core.utils import FailedJobError

from harness import cache
from harness.config import Overrides
from harness.errors import FlipbenchError
from harness.executors.job import failure, jobs_of, spread
from harness.progress import say
from harness.running.runner import Order, Outcome

DEFAULTS: Overrides = {"job-name": "flipbench", "time": 240, "requeue": True}
# submitit must know these, and sets the others itself.
THROUGH_SUBMITIT = ("job-name", "time", "array-parallelism")
RESERVED = ("array", "error", "nodes", "ntasks", "ntasks-per-node", "output", "signal", "wrap")
MOST_TIMEOUTS = 20
LONGEST_ARRAY = 1000  # Slurm's default limit.
POLL_SECONDS = 1.0, 30.0


def sbatch_options(given: Overrides) -> Overrides:
    """By sbatch's long names."""
    if not shutil.which("sbatch"):
        raise FlipbenchError("there is no `sbatch` here; run this on the cluster's login node")
    options = DEFAULTS | {name.lstrip("-").replace("_", "-"): x for name, x in given.items()}
    for name, value in options.items():
        if name in RESERVED:
            raise FlipbenchError(f"flipbench sets Slurm's `{name}` itself; leave it out")
        if isinstance(value, dict | list | None) or "\n" in f"{name}{value}":
            raise FlipbenchError(f"Slurm's `{name}` needs one value on one line; quote it")
    if type(options["time"]) is not int or options["time"] < 2:
        raise FlipbenchError(f"Slurm's `time` is {options['time']}; give whole minutes, 2 or more")
    return {name: value for name, value in options.items() if value is not False}


def on_slurm(orders: list[Order], options: Overrides) -> Iterator[Outcome]:
    orders = spread(orders)
    folder = Path(mkdtemp(prefix="slurm-", dir=cache.root())).resolve()
    jobs, executor = jobs_of(orders, folder), _executor(folder, options)
    submitted: list[Any] = []
    try:
        for start in range(0, len(jobs), LONGEST_ARRAY):
            submitted += executor.submit_array(jobs[start : start + LONGEST_ARRAY])
        say(f"submitted {len(jobs)} cells as Slurm job {submitted[0].job_id}; logs are in {folder}")
        yield from _outcomes(dict(zip(submitted, orders, strict=True)))
    except FailedJobError as error:
        raise FlipbenchError(f"Slurm refused the jobs: {' '.join(str(error).split())}") from error
    finally:
        if unfinished := [job.job_id for job in submitted if not job.paths.result_pickle.exists()]:
            subprocess.run(["scancel", "--quiet", *unfinished], check=False)


def _executor(folder: Path, options: Overrides) -> SlurmExecutor:
    executor = SlurmExecutor(folder, max_num_timeout=MOST_TIMEOUTS)
    # Left alone, torch would start a thread for every core of a node that it shares.
    threads = 'export OMP_NUM_THREADS="${OMP_NUM_THREADS:-${SLURM_CPUS_PER_TASK:-1}}"'
    # Slurm 22.05 does not hand a job's CPUs on to `srun`.
    cpus = 'export SRUN_CPUS_PER_TASK="${SLURM_CPUS_PER_TASK:-1}"'
    executor.update_parameters(
        **{name.replace("-", "_"): options[name] for name in THROUGH_SUBMITIT if name in options},
        additional_parameters={k: v for k, v in options.items() if k not in THROUGH_SUBMITIT},
        setup=[threads, cpus],
        stderr_to_stdout=True,
        wckey=None,
    )
    return executor


def _outcomes(waiting: dict[Any, Order]) -> Iterator[Outcome]:
    started, gone = time.monotonic(), set[Any]()
    while waiting:
        shortest, longest = POLL_SECONDS
        time.sleep(min(max((time.monotonic() - started) / 20, shortest), longest))
        for job, order in list(waiting.items()):
            # A job that has left the queue gets one more round, as a shared disk may lag.
            if (answered := job.paths.result_pickle.exists()) or job in gone:
                del waiting[job]
                yield _outcome(job, order) if answered else _lost(job, order, "was killed")
        queued = _queued()
        gone = {job for job in waiting if queued is not None and job.job_id not in queued}


def _outcome(job: Any, order: Order) -> Outcome:
    try:
        return job.result()
    except FailedJobError:
        return _lost(job, order, "raised an error")


def _lost(job: Any, order: Order, how: str) -> Outcome:
    return failure(order, f"its job {how}; see {job.paths.stdout}")


def _queued() -> set[str] | None:
    """None if the controller does not answer. submitit asks `sacct`, which a cluster may lack."""
    command = ["squeue", "--noheader", "--all", "--array", f"--user={os.getuid()}", "--format=%i"]
    listing = subprocess.run(command, capture_output=True, text=True, check=False)
    return None if listing.returncode else set(listing.stdout.split())
