"""Whether a profile's published numbers follow from its stored files."""

import math
import re
from collections.abc import Iterator
from difflib import unified_diff
from pathlib import Path

from harness.config import Config
from harness.gate.findings import Findings
from harness.reporting.chart import carries, stamp
from harness.reporting.notes import OUT_OF_DATE, OUT_OF_DATE_NOTE
from harness.reporting.report import pictures, rendered
from harness.reporting.results import Result
from harness.scoring.predictions import scores_digest

# One in the last of six decimals, which can differ between machines.
ROUNDING = 1.5e-6
NUMBER = re.compile(r"(-?\d+\.\d+)")
MOST_DIFF_LINES, MOST_CHARACTERS = 20, 400


def file_findings(config: Config, profile: str, results: list[Result]) -> Findings:
    faults = [f"- {_name(result)}: {fault}" for result in results for fault in _faults(result)]
    report = rendered(config, profile, results)
    faults += filter(None, (_difference(path, text) for path, text in report.texts.items()))
    faults += [f"- `{path}` shows results that are not stored." for path in report.leftovers()]
    faults += (
        f"- `{picture}` is missing, or was not drawn from `{data.name}`."
        for data in filter(Path.exists, report.charts)
        for picture in pictures(data)
        if not carries(picture, stamp(data.read_text("utf-8", "replace")))
    )
    cells = sum(len(result.by_seed) for result in results)
    text = "\n".join(faults) or (
        f"{len(report.texts)} files and {len(report.charts)} figures follow from the predictions "
        f"of {cells} cells."
    )
    if stale := [result for result in results if result.stale and not _set_up_otherwise(result)]:
        text += (
            "\n\nThe code of these has changed since they ran. `--retrain` tells if that matters."
        )
        text += "\n" + "".join(f"\n- {_name(result)}" for result in stale)
    fix = f"restore the files from git, or make them anew with `flipbench run --profile {profile}`"
    return Findings(text, fix if faults else None)


def _name(result: Result) -> str:
    return f"`{result.row.split.protocol}` `{result.row.method.name}`"


def _faults(result: Result) -> Iterator[str]:
    row = result.row
    if result.not_applicable:
        return
    if not result.complete:
        yield f"it has {len(result.by_seed)} of its {len(row.seeds)} seeds."
    if _set_up_otherwise(result):
        yield "its settings or its protocol in params.yaml are not the ones that it ran with."
    if result.provenance:
        records = row.predictions.provenance()
        by_seed = dict(list(row.predictions.scores().groupby("seed")))
        for seed, record in records.items():
            if "scores" in record and (
                seed not in by_seed or record["scores"] != scores_digest(by_seed[seed])
            ):
                yield f"the predictions of seed {seed} were changed after they were stored."


def _set_up_otherwise(result: Result) -> bool:
    """Whether the row would be out of date even with the code that it ran with."""
    record, row = result.provenance, result.row
    if not (result.stale and record and row.has_its_files):
        return False
    return (
        not result.split_is_current or row.fingerprint_with(record["code"]) != record["fingerprint"]
    )


def _difference(path: Path, recomputed: str) -> str | None:
    if not path.exists():
        return f"- `{path}` is missing."
    found, expected = _lines(path.read_text("utf-8", "replace")), _lines(recomputed)
    if len(found) == len(expected) and all(map(_alike, found, expected)):
        return None
    lines = list(unified_diff(found, expected, "stored", "recomputed", n=0, lineterm=""))
    shown = [line[:MOST_CHARACTERS] for line in lines[:MOST_DIFF_LINES]] + ["..."] * (
        len(lines) > MOST_DIFF_LINES
    )
    return "\n".join([f"- `{path}` differs:", *(f"  {x}" for x in ("```diff", *shown, "```"))])


def _lines(text: str) -> list[str]:
    """Without the marks of changed code, and the padding and quotes that move with them."""
    for mark in (f" ({OUT_OF_DATE})", f"{OUT_OF_DATE}, ", f" {OUT_OF_DATE_NOTE}", '"'):
        text = text.replace(mark, "")
    return re.sub(r"([ -])\1+", r"\1", text).splitlines()


def _alike(first: str, second: str) -> bool:
    if first == second:
        return True
    if NUMBER.sub("#", first) != NUMBER.sub("#", second):
        return False
    pairs = zip(NUMBER.findall(first), NUMBER.findall(second), strict=False)
    return all(math.isclose(float(a), float(b), abs_tol=ROUNDING) for a, b in pairs)
