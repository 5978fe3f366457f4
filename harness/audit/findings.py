"""The audit of a table of samples, as JSON values and as text."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from harness.audit.lookalikes import lookalike_groups
from harness.audit.metadata import FORMAT, SIZE, leaks, metadata_auc
from harness.datasets.reader import FAKE, REAL

LINES_AT_MOST = 30


def audit(samples: pd.DataFrame, unreadable: dict[str, str]) -> dict[str, Any]:
    by_label = {"real": samples["label"] == REAL, "fake": samples["label"] == FAKE}
    distinct = samples[["sha256", "perceptual_hash", "unit"]].drop_duplicates("sha256")
    groups = distinct.assign(group=lookalike_groups(distinct["perceptual_hash"].to_numpy()))
    units_alike = groups.drop_duplicates(["group", "unit"])["group"]
    copies = samples[samples["sha256"].duplicated(keep=False)]
    return {
        **{label: int(chosen.sum()) for label, chosen in by_label.items()},
        "unreadable": list(unreadable),
        "unreadable_because": unreadable,
        "duplicates": len(samples) - len(distinct),
        "near_duplicates": int(units_alike.duplicated().sum()),
        "contradictory": _varying(copies, "sha256", "label")["id"].tolist(),
        "units": samples["unit"].nunique(),
        "videos": samples["video"].nunique(),
        "contents": _counts(samples["content"]),
        "contents_by_label": {k: _counts(samples["content"][x]) for k, x in by_label.items()},
        "formats": {label: _counts(samples["format"][x]) for label, x in by_label.items()},
        "pools": _counts(samples["pool"]),
        "copies_across_pools": _across_pools(copies, "sha256")["id"].tolist(),
        "units_across_pools": sorted(set(_across_pools(samples, "unit")["unit"])),
        "metadata_auc": (auc := metadata_auc(samples)),
        "leaking": [
            name
            for name, cues in {"format": FORMAT, "size": SIZE}.items()
            if auc not in (None, 0.5) and leaks(samples, cues)
        ],
    }


def summary(found: dict[str, Any]) -> str:
    """Only what is worth a look, after the counts."""
    return "\n".join(_sentences(found))


def full_text(found: dict[str, Any]) -> str:
    from tabulate import tabulate

    by_label = found["contents_by_label"]
    contents = [
        [content, *(f"{by_label[label].get(content, 0):,}" for label in by_label)]
        for content in found["contents"]
    ]
    grid = tabulate(
        contents[:LINES_AT_MOST],
        ["content", *by_label],
        disable_numparse=True,
        colalign=["left", "right", "right"] if contents else None,
    )
    if len(contents) > LINES_AT_MOST:
        grid += f"\nand {len(contents) - LINES_AT_MOST:,} more, which --json lists"
    unreadable = [
        f"unreadable: {name} ({why})" for name, why in found["unreadable_because"].items()
    ]
    return "\n\n".join(filter(None, [summary(found), grid, "\n".join(unreadable)]))


def _sentences(found: dict[str, Any]) -> Iterator[str]:
    yield (
        f"{found['real']:,} real and {found['fake']:,} fake images in {found['units']:,} units; "
        f"{len(found['unreadable']):,} unreadable, {found['duplicates']:,} surplus copies, "
        f"{found['near_duplicates']:,} near duplicates."
    )
    for key, fault in {
        "contradictory": "images have a copy with the other label, and are never used",
        "copies_across_pools": "images have a copy in another of the dataset's own splits",
        "units_across_pools": "units lie in more than one of the dataset's own splits",
    }.items():
        if found[key]:
            yield f"{len(found[key]):,} {fault}, such as {found[key][0]}."
    if (auc := found["metadata_auc"]) is None:
        yield "metadata_auc is undefined: it needs two images of each label."
    elif found["leaking"]:
        cues = " and ".join(found["leaking"])
        yield f"metadata_auc is {auc:.3f}: the label shows in {cues}, which protocols equalise."
    else:
        yield f"metadata_auc is {auc:.3f}: neither format nor size gives the label away."


def _counts(column: pd.Series) -> dict[str, int]:
    return {str(name): int(count) for name, count in column.value_counts().sort_index().items()}


def _varying(samples: pd.DataFrame, key: str, column: str) -> pd.DataFrame:
    return samples[samples.groupby(key)[column].transform("nunique") > 1]


def _across_pools(samples: pd.DataFrame, key: str) -> pd.DataFrame:
    divided = samples[["id", "pool", key]][samples["pool"] != "any"]
    return _varying(divided[divided[key].duplicated(keep=False)], key, "pool")
