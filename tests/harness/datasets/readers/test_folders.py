import shutil
import unicodedata
from pathlib import Path

import pytest

from harness.errors import FlipbenchError
from tests.toy import pack_of
from tests.trees import own_folders, put, write


def read(source, reader="folders.Folders", **options):
    return pack_of("own", reader, source, **options).samples.set_index("id")


@pytest.mark.parametrize(
    "words", [("real", "fake"), ("REAL", "Fake"), ("0_real", "1_fake"), ("nature", "ai")]
)
def test_every_spelling_gives_the_same_labels(words):
    for label, word in enumerate(words):
        put(f"set/{word}/{label}.png")
    assert read("set")["label"].to_dict() == {f"{words[0]}/0.png": 0, f"{words[1]}/1.png": 1}


@pytest.mark.parametrize(
    "pattern", ["{label}/{content}/{number}.png", "{content}/{label}/{number}.PNG"]
)
def test_content_may_be_above_or_below(pattern):
    samples = read(own_folders("set", pattern, 2))
    assert samples.groupby(["content", "label"]).size().tolist() == [2, 2, 2, 2]
    assert set(samples["content"]) == {"red", "blue"}
    assert samples["unit"].nunique() == 8


@pytest.mark.parametrize(
    ("name", "message"),
    [("other/a.png", "is in no folder called real or fake"), ("real/fake/a.png", "in both")],
)
def test_a_folder_that_fits_neither_label_or_both_is_an_error(name, message):
    put("set/real/a.png")
    put(f"set/{name}")
    with pytest.raises(FlipbenchError, match=f"{name} .*{message}"):
        read("set")


def test_only_whole_words_are_labels_or_splits():
    for name in ("fake/Real3DPortrait", "fake/nature", "real/train", "real/ai"):
        put(f"set/{name}/a.png")
    assert read("set")[["label", "content", "pool"]].to_numpy().tolist() == [
        [1, "Real3DPortrait", "any"],
        [1, "nature", "any"],
        [0, "ai", "any"],
        [0, "train", "any"],
    ]


def test_split_folders_are_pools_and_not_content():
    put("set/Train/real/a.png")
    put("set/fake/validation/dog/a.png")
    assert read("set")[["pool", "content"]].to_numpy().tolist() == [
        ["train", "unknown"],
        ["val", "dog"],
    ]


@pytest.mark.parametrize(("content", "options"), [("", {"videos": True}), ("dog/", {})])
def test_videos_of_one_name_stay_two(content, options):
    for label in ("real", "fake"):
        put(f"set/{label}/{content}001/a.png")
        put(f"set/{label}/{content}001/b.png")
    samples = read("set", **options)
    assert samples.groupby(["unit", "video"]).size().tolist() == [2, 2]


def test_strays_wrappers_links_and_accents_change_nothing():
    put("plain/real/café/a b.png")
    put("plain/fake/café/a b.png")
    decomposed = unicodedata.normalize("NFD", "café")
    for label in ("real", "fake"):
        shutil.copytree(f"plain/{label}/café", f"mac/My photos/{label}/{decomposed}")
        write(f"mac/__MACOSX/My photos/{label}/._a b.png", "fork")
        for stray in (".DS_Store", "Thumbs.db", "._a b.png", "notes.txt", ".thumbnails/a.png"):
            write(f"mac/My photos/{label}/{stray}", "stray")
    archive = shutil.make_archive("copy", "zip", "mac")
    Path("mac/My photos/real/loop").symlink_to("..")
    assert read("mac").equals(read("plain"))
    assert read(archive).equals(read("plain"))
    assert pack_of("own", "folders.Folders", archive).unreadable == {}


def test_forensynths_has_categories_for_some_generators_only():
    for folder in ("test/progan/airplane", "test/cyclegan/zebra", "test/biggan", "test/ADM"):
        put(f"set/{folder}/1_fake/11975.png")
    for folder in ("train/train", "val/cat"):
        put(f"set/{folder}/1_fake/11975.png")
        put(f"set/{folder}/0_real/11975.png")
    fakes = read("set", "forensynths.ForenSynths").query("label == 1")
    assert fakes[["generator", "content", "pool"]].to_numpy().tolist() == [
        ["ADM", "unknown", "test"],
        ["biggan", "unknown", "test"],
        ["cyclegan", "zebra", "test"],
        ["progan", "airplane", "test"],
        ["progan", "train", "train"],
        ["progan", "cat", "val"],
    ]
    assert len(read("set", "forensynths.ForenSynths", generator="biggan")) == 1
