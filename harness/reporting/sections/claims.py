"""The papers' claims, each with a verdict that is computed from the stored results."""

from collections.abc import Iterator, Sequence
from importlib.resources import files
from itertools import product
from typing import NamedTuple

from pydantic import TypeAdapter

from harness.config import parse_yaml
from harness.reporting.board import Board, ByMethod, is_reversal
from harness.reporting.bootstrap import LEVEL, Estimate, holm
from harness.reporting.estimates import ACCURACY, estimate
from harness.reporting.grid import with_interval
from harness.reporting.results import Result
from harness.reporting.sections.occlusion import centre_share
from harness.reporting.table import Line, Table
from harness.validation import Strict

NOT_RUN = "not run"
MEASURE_NAMES = {
    "val accuracy": "validation",
    "reversed accuracy": "reversed",
    "reversed f1": "F1",
    "reversed precision_at_90": "precision after rejection",
    "reversed error_gap": "gap",
    "reversed error_bound": "bound",
    "occlusion centre_share": "share in the centre",
}


class Claim(Strict):
    """That each of `higher` is above each of `lower`; claims.yaml explains the keys."""

    text: str
    published: str
    about: list[str]
    each: bool = False
    tests: list[str] = []
    higher: list[str]
    lower: list[str | float]
    one_suffices: bool = False


class Paper(Strict):
    scale: str
    claims: list[Claim]


class Side(NamedTuple):
    name: str
    estimate: Estimate


def claims(board: Board) -> Iterator[Table]:
    source = (files("harness.reporting") / "claims.yaml").read_text("utf-8")
    papers = TypeAdapter(dict[str, Paper]).validate_python(parse_yaml(source))
    sizes = "; ".join(
        f"{name} trains on {(next(iter(x.values())).row.split.rows['split'] == 'train').sum():,}"
        for name, x in _by_default(board).items()
    )
    for method, paper in papers.items():
        if method in board.config.methods:
            yield Table(
                method,
                f"The claims of {board.config.methods[method].title or method}. {paper.scale} "
                f"Here: {board.profile.caption}" + f" Images: {sizes}." * bool(sizes),
                ["Claim", "Published", "Ours", "Verdict"],
                [_line(board, claim) for claim in paper.claims],
                notes=[
                    "A verdict is about the direction, at this scale and on our protocols. It is "
                    "supported if the paired bootstrap finds every comparison of the claim at "
                    f"the {100 * LEVEL:g} % level, not supported if it finds the opposite of one "
                    "after Holm's correction, and otherwise inconclusive. Claims are not "
                    "corrected for each other.",
                    "We show the comparison that is least favourable to the claim, in "
                    "percent, with the difference and its 95 % interval. Unless named otherwise it "
                    "is of reversed accuracy, or of mean video AUROC in a transfer.",
                    "A claim about data that was not run gets no verdict. The same comparison on "
                    "the data that was run stands beside it as an analogue.",
                ],
                prose=True,
            )


def verdict(differences: list[list[Estimate]], one_suffices: bool) -> str:
    """From higher minus lower: a list for each of the higher."""
    corrected = iter(holm([x for own in differences for x in own]))
    p_values = [[(x, next(corrected)) for x in own] for own in differences]
    # All must hold, so none needs correcting, unless there are several ways to win.
    level = LEVEL / len(differences) if one_suffices else LEVEL
    holds = [all(x.value > 0 and x.p_value < level for x in own) for own in differences]
    fails = [any(x.value < 0 and p_value < LEVEL for x, p_value in own) for own in p_values]
    if any(holds) if one_suffices else all(holds):
        return "supported"
    return "not supported" if (all(fails) if one_suffices else any(fails)) else "inconclusive"


def _by_default(board: Board) -> dict[str, ByMethod]:
    return {name: x for name, x in board.own.items() if board.profile.protocols[name].runs}


def _line(board: Board, claim: Claim) -> Line:
    able = {name: x for name, x in _by_default(board).items() if _sides(claim, [x])}
    datasets = {name: board.profile.protocols[name].dataset for name in able}
    named = {
        name: results
        for name, results in able.items()
        if datasets[name] in claim.about and (name in board.main) != bool(claim.tests)
    }
    covered = claim.each or {datasets[name] for name in named} == set(claim.about)
    if named and covered:
        return [claim.text, claim.published, *_judged(claim, named)]
    if analogues := {name: results for name, results in able.items() if name in board.main}:
        ours, finding = _judged(claim, analogues)
        return [claim.text, claim.published, f"Analogue on {ours}; {finding} there", NOT_RUN]
    return [claim.text, claim.published, "A method that it names has no result.", NOT_RUN]


def _judged(claim: Claim, protocols: dict[str, ByMethod]) -> tuple[str, str]:
    sides = _sides(claim, list(protocols.values()))
    assert sides
    higher, lower = sides
    high = (max if claim.one_suffices else min)(higher, key=lambda side: side.estimate.value)
    low = max(lower, key=lambda side: side.estimate.value)
    shown = " against ".join(f"{x.name} {100 * x.estimate.value:.1f}" for x in (high, low))
    difference = with_interval(high.estimate - low.estimate, signed=True).text
    differences = [[first.estimate - second.estimate for second in lower] for first in higher]
    ours = f"{' and '.join(protocols)}: {shown}, {difference}"
    return ours, verdict(differences, claim.one_suffices)


def _sides(claim: Claim, protocols: list[ByMethod]) -> tuple[list[Side], list[Side]] | None:
    """Averaged over the protocols. A method that is not defined on one of them is left out."""
    sides: tuple[list[Side], list[Side]] = [], []
    stated: tuple[Sequence[str | float], ...] = claim.higher, claim.lower
    for found, terms in zip(sides, stated, strict=True):
        for term in terms:
            if isinstance(term, float):
                found.append(Side("the mark", Estimate.exactly(term)))
                continue
            method, _, measure = term.partition(" ")
            results = [each[method] for each in protocols if method in each]
            if any(result.not_applicable for result in results):
                continue
            estimates = [x for result in results if (x := _measured(result, measure, claim.tests))]
            if len(estimates) < len(protocols):
                return None
            measure_name = MEASURE_NAMES.get(measure, measure.partition(" ")[2])
            name = f"{results[0].row.method.title} {measure_name}"
            found.append(Side(name.strip(), Estimate.mean(estimates)))
    return sides if all(sides) else None


def _measured(result: Result, measure: str, transfer_tests: list[str]) -> Estimate | None:
    test, metric = measure.split() or ACCURACY
    if test == "occlusion":
        return centre_share(result) if result.maps else None
    keys = [(test, metric)]
    if not is_reversal(result):
        keys = list(product(transfer_tests, [metric if measure else "video_auroc"]))
    measured = result.by_seed.dropna(axis="columns")
    if not (result.complete and keys and all(key in measured for key in keys)):
        return None
    return Estimate.mean([estimate(result, *key) for key in keys])
