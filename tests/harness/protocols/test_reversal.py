from itertools import product

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.config import Reversal
from harness.errors import FlipbenchError
from harness.protocols.pools import without_duplicates
from harness.protocols.reversal import draw

CONTENTS = ["a", "b", "c", "NA", "é"]


def dataset(frames=1, pools=False, mixed_units=False, each=240):
    """Every seventh image has a copy, in another unit and pool."""
    rows = []
    for content, label, number in product(CONTENTS, (0, 1), range(each)):
        name = f"{content}/{label}/{number}"
        unit = f"{content}/{'' if mixed_units else label}/{number // frames}"
        own, other = ("test", "train") if number < each / 3 else ("train", "test")
        rows.append((name, label, content, unit, own if pools else "any", name))
        if number % 7 == 0:
            rows.append((f"z/{name}", label, content, f"z/{name}", other if pools else "any", name))
    return pd.DataFrame(rows, columns=["id", "label", "content", "unit", "pool", "sha256"])


def design(**changes):
    values = {"fake_side": ["a"], "real_side": ["b"], "strength": 0.9, "train": 40, "val": 20}
    return Reversal(**values | {"dataset": "made-up", "test": 16} | changes)


@st.composite
def designs(draw_from):
    contents, cut = draw_from(st.permutations(CONTENTS)), draw_from(st.integers(1, 3))
    return design(
        fake_side=contents[:cut],
        real_side=contents[cut : draw_from(st.integers(cut + 1, 5))],
        strength=draw_from(st.floats(0.5, 1)),
        train=2 * draw_from(st.integers(1, 50)),
        val=2 * draw_from(st.integers(1, 20)),
        test=4 * draw_from(st.integers(1, 20)),
        split_seed=draw_from(st.integers(0, 99)),
    )


@given(designs(), st.builds(dataset, st.integers(1, 4), st.booleans(), st.booleans()))
def test_invariants(design, samples):
    rows = draw(samples, design)
    assert rows.equals(draw(samples.sample(frac=1, random_state=0), design))
    assert rows["id"].is_unique
    assert rows["sha256"].is_unique
    assert (rows.groupby("unit")["split"].nunique() == 1).all()
    assert set(rows["content"]) <= {*design.fake_side, *design.real_side}

    source = rows.merge(samples, on=["id", "label", "content", "unit", "sha256"])
    assert len(source) == len(rows)
    assert (
        (source["pool"] == "any") | ((source["pool"] == "test") == (source["split"] == "test"))
    ).all()

    rows["fake_side"] = rows["content"].isin(design.fake_side)
    for split, part in rows.groupby("split"):
        size = getattr(design, split)
        assert len(part) == size
        assert part["label"].sum() == part["fake_side"].sum() == size / 2
        share = 0.5 if split == "test" else design.strength
        for fake_side, side in part.groupby("fake_side"):
            assert abs((side["label"] == fake_side).sum() - share * size / 2) <= 0.5
        for _, cell in part.groupby(["fake_side", "label"]):
            counts = cell["content"].value_counts()
            assert counts.max() - counts.min() <= 1


def test_the_split_seed_draws_other_images():
    first, second = (set(draw(dataset(), design(split_seed=seed))["id"]) for seed in (0, 1))
    assert len(first & second) < len(first) / 2


def test_copies_with_conflicting_labels_all_go():
    samples = pd.DataFrame({"id": list("dcba"), "label": [0, 1, 1, 1], "sha256": list("xxyy")})
    assert without_duplicates(samples)["id"].tolist() == ["a"]


def test_a_shortage_is_named():
    with pytest.raises(FlipbenchError, match=r"train needs 450 fake images of 'a'.* give it 227"):
        draw(dataset(), design(train=1000))


def test_an_unknown_content_is_named():
    with pytest.raises(FlipbenchError, match="unknown content value 'zebra'; choose from NA, a"):
        draw(dataset(), design(fake_side=["zebra"]))
