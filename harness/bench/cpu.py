"""The measurements on a CPU, in fp32, at the settings of the `cifake` profile."""

import os
from collections.abc import Callable
from functools import partial
from itertools import product
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from harness.bench.plain.experiment import PlainExperiment, stock_products
from harness.bench.products import products_seconds
from harness.bench.result import Result, compared
from harness.bench.subjects import Subjects
from harness.config import Reversal
from harness.errors import NotApplicable
from harness.progress import progress_bar
from harness.registry import registry
from harness.running.costs import Costs, Sizes, Work, elapsed, in_turns, scoring, stepping, storing
from harness.running.estimate import expected_steps
from harness.scoring.predictions import PredictionFile
from harness.training.experiment import Experiment

FROZEN, ADAPTED = ("unifd", "rine", "d3"), ("dicome", "effort", "gend")
PROTOCOL, SEEDS, SCORED = "cifake-ten", 5, 64
# `cifake-ten` in proportion, and small enough for the baseline to run whole in a few minutes.
JOB = Sizes(train=28, val=8, test=40)
TURN_SECONDS, ROW_SECONDS = 8.0, 2.0


def frozen_job(subjects: Subjects, scale: int) -> Result:
    sizes = Sizes(*(scale * size for size in JOB))

    def job(kind: type[Experiment]) -> None:
        for name, seed in progress_bar("frozen_job", "cell", list(product(FROZEN, range(SEEDS)))):
            experiment = kind(
                *subjects.arguments(name, sizes, seed, views=2, steps=None, epochs=10)
            )
            experiment.train(subjects.folder / f"{kind.__name__}-{name}-{seed}", name)
            experiment.predict(name)

    subjects.arguments(FROZEN[0], sizes)  # Makes the weights and the images.
    with (
        TemporaryDirectory(dir=subjects.folder) as cold,
        patch.dict(os.environ, FLIPBENCH_CACHE=cold),
    ):
        ours = elapsed(partial(job, Experiment))
    return compared(elapsed(_plainly(partial(job, PlainExperiment))), ours, images=sizes._asdict())


def train_step(subjects: Subjects, scale: int) -> Result:
    return _worst(subjects, stepping, seconds=TURN_SECONDS * scale)


def scoring_batch(subjects: Subjects, scale: int) -> Result:
    return _worst(subjects, scoring, seconds=TURN_SECONDS * scale)


def whole_table(subjects: Subjects, scale: int) -> Result:
    design = subjects.config.profile(subjects.profile).protocols[PROTOCOL]
    assert isinstance(design, Reversal)
    sizes, methods = Sizes(design.train, design.val, design.test), {}
    published = (entry for entry in registry(subjects.config) if entry.fidelity != "original")
    detectors = [entry.name for entry in published if entry.role == "detector"]
    for name in progress_bar("whole_table", "method", detectors):
        try:
            methods[name] = _row(subjects, name, sizes, seconds=ROW_SECONDS * scale)
        except NotApplicable:
            continue
    trained = [result for name, result in methods.items() if name not in FROZEN]
    return _total(list(methods.values())) | {
        "ratio_without_frozen_methods": _total(trained)["ratio"],
        "methods": methods,
    }


def _worst(subjects: Subjects, work_of: Callable[[Experiment], Work], seconds: float) -> Result:
    methods = {}
    for name in ADAPTED:
        plain, ours = _both(subjects, name)
        works = _plainly(work_of(plain)), work_of(ours)
        baseline_seconds, our_seconds = in_turns(*works, seconds=seconds)
        methods[name] = compared(baseline_seconds, our_seconds, products_seconds(works[1]))
    return min(methods.values(), key=lambda result: result["ratio"]) | {"methods": methods}


def _row(subjects: Subjects, name: str, sizes: Sizes, seconds: float) -> Result:
    settings = subjects.settings(name)[1]
    # One view times a step as well as four do, and is sooner stored.
    plain, ours = _both(subjects, name, **({"views": 1} if hasattr(settings, "views") else {}))
    step = stepping(ours)
    plain_step, our_step = in_turns(_plainly(stepping(plain)), step, seconds=seconds)
    times = in_turns(_plainly(scoring(plain)), scoring(ours), storing(ours), seconds=seconds)
    plain_score, our_score, store = (each / SCORED for each in times)

    steps = expected_steps(PredictionFile(subjects.profile, PROTOCOL, name), settings, sizes)
    counts = sizes, settings.batch_size, steps, getattr(settings, "views", 1), SEEDS
    return compared(
        Costs(plain_step, plain_score, store * plain.stores).seconds(*counts),
        Costs(our_step, our_score, store).seconds(*counts),
        steps=steps,
        step=compared(plain_step, our_step, products_seconds(step)),
    )


def _both(subjects: Subjects, name: str, **changes: Any) -> tuple[PlainExperiment, Experiment]:
    arguments = subjects.one_batch(name, SCORED, **changes)
    return PlainExperiment(*arguments), Experiment(*arguments)


def _plainly(work: Work) -> Work:
    return stock_products()(work)


def _total(results: list[Result]) -> Result:
    return compared(*(sum(x[key] for x in results) for key in ("baseline_seconds", "ours_seconds")))
