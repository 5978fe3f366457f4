import pytest

from harness.errors import FlipbenchError, MissingData
from tests import trees
from tests.toy import pack_of

TENCH, SOMBRERO = "n01440764", "n04259630"
GLIDE = "glide/imagenet_glide"


def read(source, **options):
    return pack_of("genimage", "genimage.GenImage", source, **options)


def test_all_eight_generators_and_their_classes():
    samples = read(trees.genimage("GenImage")).samples
    fakes, reals = samples.query("label == 1"), samples.query("label == 0")
    assert fakes["generator"].nunique() == 8
    assert fakes["content"].value_counts().to_dict() == {TENCH: 16, SOMBRERO: 16}
    assert reals.groupby("pool")["content"].agg(set).to_dict() == {
        "train": {TENCH, SOMBRERO},
        "test": {"unknown"},
    }


def test_ids_do_not_depend_on_the_folder_that_is_named_and_empty_files_are_named():
    root = trees.genimage("GenImage")
    empty = "train/ai/GLIDE_1000_200_08_808_glide_00033.png"
    trees.write(root / GLIDE / empty, b"")
    pack = read(root, generator="glide")
    assert pack.samples.equals(read(root / GLIDE).samples)
    assert pack.unreadable == {f"glide/{empty}": "empty"}


def test_other_names_fail_loudly_until_the_rule_is_set():
    trees.put("set/train/ai/glide-808-1.png")
    with pytest.raises(FlipbenchError, match=r"shows no ImageNet class.*`fake_name`"):
        read("set")
    rule = r"(?P<generator>\w+)-(?P<index>\d+)-"
    assert read("set", fake_name=rule).samples["content"].tolist() == [SOMBRERO]


def test_a_download_in_parts_is_explained():
    trees.write("GenImage/glide/imagenet_glide.z01", "part")
    trees.write("GenImage/glide/imagenet_glide.zip", "part")
    with pytest.raises(MissingData, match="unpack them"):
        read("GenImage")
    with pytest.raises(FlipbenchError, match="a zip in several parts"):
        read("GenImage/glide/imagenet_glide.zip")
