"""`flipbench check`: whether a profile's published numbers follow from its stored files."""

import math
import re
from collections.abc import Iterator
from difflib import unified_diff
from pathlib import Path

from harness.config import Config
from harness.errors import FlipbenchError
from harness.reporting.notes import OUT_OF_DATE, OUT_OF_DATE_NOTE
from harness.reporting.report import rendered
from harness.reporting.results import Result, load_results
from harness.scoring.predictions import scores_digest

# One in the last of six decimals, which can differ between machines.
ROUNDING = 1.5e-6
NUMBER = re.compile(r"(-?\d+\.\d+)")
MOST_DIFF_LINES = 40


def check(config: Config, profile: str) -> None:
    """Prints Markdown, and fails on any difference."""
    results = load_results(config, profile)
    faults = [f"- {_name(result)}: {fault}" for result in results for fault in _faults(result)]
    _, texts = rendered(config, profile, results)
    faults += filter(None, (_difference(path, text) for path, text in texts.items()))
    cells = sum(len(result.by_seed) for result in results)
    print(f"## `{profile}` {'fails' if faults else 'passes'}\n")
    print("\n".join(faults) or f"{len(texts)} files follow from the predictions of {cells} cells.")
    if stale := [result for result in results if result.stale and not _set_up_otherwise(result)]:
        print(
            "\nThe code of these has changed since they ran. `flipbench run` trains them again.\n"
        )
        print("\n".join(f"- {_name(result)}" for result in stale))
    if faults:
        raise FlipbenchError(
            f"the check of '{profile}' failed; restore the files from git, or make the new "
            f"numbers with `flipbench run --profile {profile}` and commit them"
        )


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
    shown = lines[:MOST_DIFF_LINES] + ["..."] * (len(lines) > MOST_DIFF_LINES)
    return "\n".join([f"- `{path}` differs:", *(f"  {x}" for x in ("```diff", *shown, "```"))])


def _lines(text: str) -> list[str]:
    """Without the marks of changed code, and the padding that moves with them."""
    for mark in (f" ({OUT_OF_DATE})", f"{OUT_OF_DATE}, ", f" {OUT_OF_DATE_NOTE}"):
        text = text.replace(mark, "")
    return re.sub(r"([ -])\1+", r"\1", text).splitlines()


def _alike(first: str, second: str) -> bool:
    if NUMBER.sub("#", first) != NUMBER.sub("#", second):
        return False
    pairs = zip(NUMBER.findall(first), NUMBER.findall(second), strict=False)
    return all(math.isclose(float(a), float(b), abs_tol=ROUNDING) for a, b in pairs)
