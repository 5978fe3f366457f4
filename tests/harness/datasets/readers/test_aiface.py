from pathlib import Path

import pytest

from harness.errors import FlipbenchError
from tests import trees
from tests.toy import pack_of

ANNOTATIONS = Path("AI-Face/AI_Face_annotationsV2/test_data.csv")


@pytest.fixture(autouse=True)
def tree(in_empty_folder):
    trees.aiface("AI-Face")


def read(**options):
    return pack_of("aiface", "aiface.AiFace", "AI-Face", **options).samples


def edit(old, new):
    ANNOTATIONS.write_text(ANNOTATIONS.read_text().replace(old, new, 1))


@pytest.mark.parametrize("subset", ["dfd", "dfdc"])
def test_a_subset_is_grouped_by_video_across_the_publishers_split(subset):
    samples = read(subset=subset)
    assert samples["id"].str.startswith(f"deepfakes/{subset}/").all()
    assert samples.groupby(["unit", "label", "content"]).size().tolist() == [2] * 16
    assert set(samples["content"]) == {"4", "5", "6", "8"}
    assert set(samples["pool"]) == {"any"}


def test_columns_are_found_by_their_headings():
    before = read()
    lines = [line.split(",") for line in ANNOTATIONS.read_text().splitlines()]
    ANNOTATIONS.write_text("\ufeff" + "\r\n".join(",".join(cells[::-1]) for cells in lines))
    assert len(before) == 65
    assert read().equals(before)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Skin Tone,", "Ground Truth Race,", "version 1 has race"),
        (",1,3,4,0,", ",1,3,4,2,", "line 2: '2' is no target"),
        (",1,3,4,0,", ",1,3,11,0,", "line 2: '11' is no skin tone"),
    ],
)
def test_other_annotations_are_refused(old, new, message):
    edit(old, new)
    with pytest.raises(FlipbenchError, match=message):
        read()


def test_a_frame_without_a_video_id_fails_until_the_rule_is_set():
    trees.put("AI-Face/images/deepfakes/dfdc/crop_img/clip7-1.png")
    edit("0_400_1.png", "clip7-1.png")
    with pytest.raises(FlipbenchError, match=r"clip7-1.png shows no video id"):
        read(subset="dfdc")
    assert "dfdc/clip7" in set(read(subset="dfdc", video_name=r"/([^/]+)[-_]\d+\.png")["unit"])
