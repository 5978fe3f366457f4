"""`flipbench check`, `accept` and `calibrate`."""

import shutil

from harness import cache
from harness.config import Config
from harness.errors import FlipbenchError
from harness.gate.comparison import compared
from harness.gate.files import file_findings
from harness.gate.numbers import read_expected, stored_numbers, write_expected
from harness.gate.retraining import Selection, is_generated, retrained
from harness.gate.tolerances import (
    Rounding,
    Tolerances,
    read_rounding,
    rounding_path,
    write_rounding,
)
from harness.reporting.report import report
from harness.reporting.results import load_results
from harness.running import runner, stages
from harness.running.cells import Cell
from harness.running.data import Data
from harness.running.selection import select

# Each changes the order of sums, as another machine would.
OTHER_ROUNDINGS = (
    {"OMP_NUM_THREADS": "2"},
    {
        "OMP_NUM_THREADS": "1",
        "ATEN_CPU_CAPABILITY": "avx2",
        "ONEDNN_MAX_CPU_ISA": "AVX2",
        "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    },
)


def check(config: Config, selection: Selection, retrain: bool) -> None:
    """Prints Markdown, and fails on any difference."""
    profile = selection.profile
    accepted, findings = read_expected(profile) if retrain else {}, []
    if not accepted:  # Expected numbers stand in for files that a fresh clone lacks.
        results = load_results(config, profile)
        findings.append(file_findings(config, profile, results))
        accepted = stored_numbers(results)
    if retrain:
        tolerances = Tolerances(config, profile, accepted)
        findings.append(compared(profile, retrained(config, selection), accepted, tolerances))
    fixes = [found.fix for found in findings if found.fix]
    print(
        f"## `{profile}` {'fails' if fixes else 'passes'}",
        *(x.markdown for x in findings),
        sep="\n\n",
    )
    if fixes:
        raise FlipbenchError(f"the check of '{profile}' failed; {'; '.join(fixes)}")


def accept(config: Config, selection: Selection, execute: runner.Executor) -> None:
    """As `run`, but a method that is named is trained again even if its key has not changed."""
    profile, data = selection.profile, Data(config)
    rows = select(config, data, *selection)
    cells = runner.pending(rows)
    for row in rows if selection.methods else ():
        if not row.missing() and not row.not_applicable:
            data.present(row.split)  # Before its models go.
            cells += (again := [Cell(row, seed) for seed in row.seeds])
            for cell in again:
                with cache.lock(cell.folder):
                    shutil.rmtree(cell.folder, ignore_errors=True)
    runner.compute(cells, data, execute)
    stages.occlude(config, profile)
    folder = report(config, profile).folder
    if is_generated(config, profile):
        chosen = {(row.split.protocol, row.method.name) for row in rows}
        kept = {x: y for x, y in read_expected(profile).items() if x[1] in config.methods}
        stored = stored_numbers([x for x in load_results(config, profile) if not x.stale])
        write_expected(profile, kept | {x: y for x, y in stored.items() if x[:2] in chosen})
    print(f"Accepted {len(rows)} rows. Review and commit the changes in {folder}.")


def calibrate(config: Config, selection: Selection) -> None:
    """Of unchanged code only, since a real change would pass for rounding."""
    from loky import ProcessPoolExecutor

    profile = selection.profile
    results = load_results(config, profile)
    accepted = stored_numbers([result for result in results if not result.stale])
    rows = select(config, Data(config), *selection[:3], selection.seeds or [0], variations=False)
    if missing := [cell for row in rows for cell in row.missing()]:
        raise FlipbenchError(
            f"{missing[0]} is not stored and current, so there is nothing to compare it with; "
            f"make it with `flipbench run --profile {profile}`"
        )
    seen: Rounding = {}
    for environment in OTHER_ROUNDINGS:
        with ProcessPoolExecutor(1, env=environment) as pool:
            fresh = pool.submit(retrained, config, selection).result()
        for cell, numbers in fresh.items():
            for number, value in numbers.items():
                difference = abs(value - accepted[cell][number])
                seen[cell[1], number] = max(difference, seen.get((cell[1], number), 0))
        write_rounding(profile, read_rounding(profile) | seen)
    print(f"Wrote {rounding_path(profile)}.")
