import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.sparse.csgraph import connected_components

from harness.audit.lookalikes import DISTANCE, lookalike_groups
from tests import trees
from tests.toy import flipbench
from tests.trees import own_folders, put, write


@pytest.fixture
def audit(capsys):
    def audit(arguments):
        capsys.readouterr()
        flipbench(f"audit {arguments} --json")
        return json.loads(capsys.readouterr().out)

    return audit


def test_counts_copies_and_unreadable_files(audit, capsys):
    root = own_folders("set", count=10)
    shutil.copy(root / "real/red/0.png", root / "real/red/copy.png")
    shutil.copy(root / "real/red/1.png", root / "fake/red/copy.png")
    Image.open(root / "fake/blue/0.png").resize((64, 64)).save(root / "fake/blue/larger.png")
    write(root / "fake/red/empty.JPG", b"")
    found = audit("set")
    assert (found["real"], found["fake"], found["units"]) == (21, 22, 43)
    assert found["contents"] == {"blue": 21, "red": 22}
    assert found["unreadable"] == ["fake/red/empty.JPG"]
    assert (found["duplicates"], found["near_duplicates"]) == (2, 1)
    assert found["contradictory"] == ["fake/red/copy.png", "real/red/1.png"]
    assert found["leaking"] == []
    flipbench("audit set")
    assert "unreadable: fake/red/empty.JPG (empty)" in capsys.readouterr().out
    assert [path.name for path in Path().iterdir()] == ["set"]


@pytest.mark.parametrize(
    ("suffix", "options", "leaking"),
    [
        ("png", {}, ["format"]),
        ("jpg", {"quality": 60}, ["format"]),
        ("jpg", {"size": (20, 16)}, ["size"]),
        ("jpg", {}, []),
    ],
)
def test_metadata_that_tells_the_label(audit, suffix, options, leaking):
    for number in range(8):
        put(f"set/real/{number}.jpg")
        put(f"set/fake/{number}.{suffix}", **options)
    found = audit("set")
    assert (found["metadata_auc"], found["leaking"]) == (1 if leaking else 0.5, leaking)


def test_metadata_that_varies_by_video_alone_is_no_leak(audit):
    sizes = np.random.default_rng(0).permutation(80) + 8
    for video, side in enumerate(sizes):
        for frame in range(3):
            put(f"set/{('real', 'fake')[video % 2]}/{video}/{frame}.png", size=(side, 8))
    assert audit("set --set videos=true")["leaking"] == []


def test_one_class_has_no_metadata_auc(audit):
    put("real/a.png")
    found = audit("real")
    assert (found["real"], found["fake"], found["metadata_auc"]) == (1, 0, None)


def test_leaks_in_a_users_own_lists_are_named(audit):
    for name in "abc":
        put(f"{name}.png")
    shutil.copy("c.png", "d.png")
    rows = ["a.png,0,v1,train", "b.png,0,v1,test", "c.png,1,v2,train", "d.png,1,v3,test"]
    write("list.csv", "\n".join(["path,label,unit,split", *rows]))
    found = audit("list.csv")
    assert audit(".") == found
    assert found["units_across_pools"] == ["v1"]
    assert found["copies_across_pools"] == ["c.png", "d.png"]


@pytest.mark.parametrize(
    ("make", "inside", "kind", "images"),
    [
        (trees.cifake, "", "cifake", 200),
        (trees.genimage, "", "genimage", 64),
        (trees.aiface, "", "aiface", 65),
        (trees.aiface, "/AI_Face_annotationsV2/test_data.csv", "aiface", 65),
        (trees.deepfakebench, "", "deepfakebench", 165),
        (trees.deepfakebench, "/dataset_json/DFDC.json", "deepfakebench", 6),
        (trees.wilddeepfake, "", "wilddeepfake", 16),
        (lambda root: put(f"{root}/progan/cat/1_fake/1.png"), "", "forensynths", 1),
        (lambda root: put(f"{root}/train/ai/1.png"), "", "folders", 1),
    ],
)
def test_the_format_is_told_from_the_files(audit, make, inside, kind, images):
    make("set")
    found = audit(f"set{inside}")
    assert (found["format"], found["real"] + found["fake"]) == (kind, images)
    assert found["unreadable"] == []


def test_a_dataset_of_the_workspace_is_audited_by_name(workspace, audit):
    assert audit("toy")["contents"] == {"blue": 120, "red": 120}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("gone", "gone does not exist"),
        ("empty", "holds no images"),
        ("list.xlsx", "is a workbook"),
        ("empty --format genimg", "did you mean 'genimage'?"),
        ("empty --set video=true", "did you mean 'videos'?"),
        ("empty --format aiface --set video_name=(", "not a regular expression"),
    ],
)
def test_bad_sources(refusal, arguments, message):
    write("empty/notes.txt", "")
    write("list.xlsx", "PK")
    assert message in refusal(f"audit {arguments}")


@given(st.integers(0, 2**64 - 1), st.lists(st.sets(st.integers(0, 63), max_size=5), max_size=30))
def test_lookalikes_are_those_of_comparing_every_pair(start, flips):
    hashes = np.array([start, *(start ^ sum(1 << bit for bit in x) for x in flips)], np.uint64)
    close = np.bitwise_count(hashes[:, None] ^ hashes) <= DISTANCE
    expected, found = connected_components(close)[1], lookalike_groups(hashes)
    assert np.array_equal(expected[:, None] == expected, found[:, None] == found)


@pytest.mark.real_data
def test_real_cifake(audit, cifake_source):
    found = audit(cifake_source)
    assert (found["real"], found["fake"], found["duplicates"]) == (60_000, 60_000, 1336)
    assert found["metadata_auc"] == 0.5
