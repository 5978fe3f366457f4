import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.config import Transfer
from harness.errors import FlipbenchError
from harness.protocols.transfer import draw_test, draw_training


def videos(pools, frames=range(3)):
    rows = [
        (
            f"{video}/{frame}.png",
            video % 2,
            "face",
            str(video),
            str(video),
            pool,
            f"{video}-{frame}",
        )
        for video, pool in enumerate(pools)
        for frame in frames
    ]
    return pd.DataFrame(rows, columns=["id", "label", "content", "unit", "video", "pool", "sha256"])


def drawn(samples, **options):
    design = Transfer(dataset="a", tests={"All": ["a"]}, **options)
    training = draw_training(samples, design)
    return pd.concat([training, draw_test("a", samples, design, training)], ignore_index=True)


@given(st.randoms(use_true_random=False), st.sampled_from(["any", "train"]), st.integers(0, 6))
def test_no_unit_or_image_straddles_splits_in_any_file_order(random, pool, misplaced):
    samples = videos([pool] * 30)
    for _ in range(misplaced):
        samples.loc[random.randrange(90), "pool"] = random.choice(["val", "test"])
        samples.loc[random.randrange(90), "sha256"] = samples["sha256"][random.randrange(90)]
    samples = pd.concat([samples, videos(["any"] * 30 + ["val", "val", "test", "test"])[90:]])
    rows = drawn(samples)
    assert rows.groupby("unit")["split"].nunique().max() == 1
    assert rows["sha256"].is_unique
    assert drawn(samples.sample(frac=1, random_state=0)).equals(rows)


def test_what_the_publisher_lacks_is_cut_from_training():
    assert drawn(videos(["any"] * 100))["split"].value_counts().to_dict() == {
        "train": 3 * 72,
        "test": 3 * 20,
        "val": 3 * 8,
    }
    rows = drawn(videos(["train"] * 20 + ["val"] * 4))
    assert set(rows.query("split == 'test'")["unit"]) == {"20", "21", "22", "23"}


def test_frames_are_spread_in_numeric_order_and_sizes_keep_both_labels():
    samples = videos(["any"] * 20, frames=(1, 14, 98, 277, 1169))
    assert set(drawn(samples, frames=3)["id"].str.extract(r"/(\d+)")[0]) == {"1", "98", "1169"}
    sizes = drawn(samples, train=10, val=2, test=4).groupby(["split", "label"]).size()
    assert sizes.tolist() == [2, 2, 5, 5, 1, 1]


def test_copies_of_training_images_leave_another_test_set(capsys):
    design = Transfer(dataset="a", tests={"All": ["b"]})
    training = draw_training(videos(["any"] * 10), design)
    assert set(draw_test("b", videos(["any"] * 12), design, training)["unit"]) == {"10", "11"}
    assert "left out 30 copies of training images" in capsys.readouterr().err


def test_too_few_units_are_refused():
    with pytest.raises(FlipbenchError, match="val gets no real image from 'a'"):
        drawn(videos(["any"] * 4))
