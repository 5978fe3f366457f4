"""`flipbench init --data`: a dataset entry and a profile that the user's images can fill."""

from typing import Any

import pandas as pd

from harness.audit.findings import audit, summary
from harness.audit.formats import open_source
from harness.config import Overrides, Reversal, Transfer
from harness.datasets.reader import UNKNOWN
from harness.datasets.table import name_unreadable, sample_table
from harness.errors import FlipbenchError
from harness.progress import say
from harness.protocols import reversal, transfer
from harness.workspace.create import OWN, OwnData

SIZES = {"train": 1400, "val": 400, "test": 2000}
"""Those of the `cifake` profile, whose settings these images get."""
STRENGTH = 0.95
FEWEST_OF_A_CELL = 10
QUICK_METHODS = ["unifd", "rine", "flipguard", "rival", "control"]


def propose(typed: str, chosen_format: str | None, options: Overrides) -> OwnData:
    opened = open_source(typed, chosen_format, options)
    samples, unreadable = sample_table(opened.samples())
    name_unreadable(unreadable)
    say(f"Read as: {opened.format}\n{summary(audit(samples, unreadable))}")
    design = _reversal(samples) or _plain(samples)
    kind = type(opened.reader)
    dataset: dict[str, Any] = {"reader": f"{kind.__module__}.{kind.__name__}"}
    dataset |= {"credit": "your own.", "options": opened.reader.model_dump(exclude_defaults=True)}
    profile = {
        "caption": "Scaled down for a CPU, with the settings of the cifake profile: "
        "CLIP ViT-B/32 at 96 px stands in for ViT-L/14 at 224 px.",
        "settings_from": "cifake",
        "protocols": {OWN: design.model_dump(exclude_defaults=True) | {"runs": QUICK_METHODS}},
    }
    return OwnData(opened.source, dataset, profile)


def _reversal(samples: pd.DataFrame) -> Reversal | None:
    """The largest that fits, with the content values dealt out so that the sides weigh alike."""
    fewest = pd.crosstab(samples["content"], samples["label"]).reindex(columns=[0, 1]).fillna(0)
    usable = fewest.min(axis="columns").drop(UNKNOWN, errors="ignore")
    usable = usable[usable >= FEWEST_OF_A_CELL].sort_values(ascending=False, kind="stable")
    if len(usable) < 2:
        return None
    sides: tuple[list[str], list[str]] = [], []
    for content in usable.index:
        min(sides, key=lambda side: usable[side].sum()).append(content)
    samples = samples[samples["content"].isin(usable.index)]
    # A side's common cell holds about 0.36 of all images.
    scale = min(1.0, min(usable[side].sum() for side in sides) / 0.36 / sum(SIZES.values()))
    while scale * SIZES["val"] >= 2:
        sizes = {split: 4 * max(1, int(scale * size / 4)) for split, size in SIZES.items()}
        fields = {"fake_side": sorted(sides[0]), "real_side": sorted(sides[1]), **sizes}
        design = Reversal.model_validate(
            fields | {"dataset": OWN, "strength": STRENGTH, "even": False}
        )
        try:
            reversal.draw(samples, design)
        except FlipbenchError:
            scale *= 0.9
        else:
            say(f"The protocol reverses content, on {sum(sizes.values()):,} images.")
            return design
    return None


def _plain(samples: pd.DataFrame) -> Transfer:
    design = Transfer.model_validate({"dataset": OWN, "tests": {"Held out": [OWN]}, **SIZES})
    transfer.draw_test(OWN, samples, design, transfer.draw_training(samples, design))
    say(
        f"Reversing needs two content values with {FEWEST_OF_A_CELL} real and fake images each, "
        "in enough units. The protocol tests on held-out images instead."
    )
    return design
