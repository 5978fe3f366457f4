from pathlib import Path

import pytest

from harness.errors import FlipbenchError
from tests.toy import pack_of
from tests.trees import put, write

CLEAN = "path,label,content,unit\nimg/é 1.png,0,NA,007\nimg/b.png,1,dog,007\n"


@pytest.fixture(autouse=True)
def images(in_empty_folder):
    put("set/img/é 1.png")
    put("set/img/b.png")


def read(text, **options):
    write("set/list.csv", text)
    return pack_of("own", "csv_manifest.CsvManifest", "set/list.csv", **options).samples


def test_text_stays_text_and_a_unit_with_both_labels_is_two_videos():
    assert read(CLEAN)[["id", "label", "content", "unit", "video"]].to_numpy().tolist() == [
        ["img/b.png", 1, "dog", "007", "007/fake"],
        ["img/é 1.png", 0, "NA", "007", "007/real"],
    ]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Mine;;;\n\nPath;LABEL;Content;Unit\nimg/é 1.png;0,0;NA;007\n;;;\nimg/b.png;1,0;dog;007",
        CLEAN.replace(",0,", ", REAL ,").replace(",1,", ",fake,").replace("img/", ".\\img\\"),
        CLEAN.replace(",", "\t").replace("é", "e\u0301") + "img/b.png\t1\tdog\t007\n",
        CLEAN.replace("img/", "{here}/set/img/"),
    ],
)
def test_a_list_reads_alike_however_it_was_saved(text):
    assert read(text.replace("{here}", str(Path.cwd()))).equals(read(CLEAN))


def test_a_list_where_one_means_real():
    swapped = "path,label,content,unit\nimg/é 1.png,1,NA,007\nimg/b.png,0,dog,007\n"
    assert read(swapped, fake_is_zero=True).equals(read(CLEAN))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace(",1,", ",2,"), "line 3: the label is '2'"),
        (CLEAN.replace("label", "class"), "no header with the columns"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (CLEAN + "img/b.png,0,dog,007", "lines 3 and 4 give img/b.png another label"),
        ("path,label,split\nimg/b.png,1,train\nimg/b.png,1,test", "img/b.png another split"),
        (CLEAN.replace("img/", "gone/"), "none of the files"),
        (CLEAN + ",1,dog,", "line 4 has no path"),
        ("path,label\n", "lists no images"),
    ],
)
def test_a_faulty_list_names_the_cause(text, message):
    with pytest.raises(FlipbenchError, match=message):
        read(text)


def test_a_changed_or_missing_image_is_noticed():
    before = read(CLEAN)
    put("set/img/b.png", 1)
    pack = pack_of("own", "csv_manifest.CsvManifest", "set/list.csv")
    assert (pack.samples["sha256"] != before["sha256"]).tolist() == [True, False]
    Path("set/img/b.png").unlink()
    assert list(pack_of("own", "csv_manifest.CsvManifest", "set/list.csv").unreadable) == [
        "img/b.png"
    ]
