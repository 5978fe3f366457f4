import hashlib

import datasets
import pytest
from datasets import ClassLabel, Dataset, DatasetDict, Features, Image, Value

from harness.conformance.task import picture
from harness.errors import FlipbenchError
from tests.toy import pack_of

NAMES = ["n01440764_1.JPEG", "006_biggan_00020.png"]


def split(name, label=None):
    """A real image and a fake. As in the copies of CIFAKE, 0 is fake."""
    images = [{"bytes": picture(name + path, kind="JPEG"), "path": path} for path in NAMES]
    features = Features(image=Image(), label=label or ClassLabel(names=["FAKE", "REAL"]))
    return Dataset.from_dict({"image": images, "label": [1, 0]}, features)


def read(source, **options):
    return pack_of("hub", "huggingface.HuggingFace", source, **options).samples


def test_parquet_arrow_and_load_dataset_agree_and_keep_the_bytes(monkeypatch, tmp_path):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    splits = DatasetDict({name: split(name) for name in ("test", "train")})
    splits.save_to_disk("arrow")
    for name, rows in splits.items():
        rows.to_parquet(f"parquet/data/{name}-00000-of-00001.parquet")
    samples = read("parquet")
    assert samples["label"].tolist() == [0, 1, 0, 1]
    assert samples["pool"].tolist() == ["test", "test", "train", "train"]
    original = picture("test" + NAMES[0], kind="JPEG")
    assert samples["sha256"][0] == hashlib.sha256(original).hexdigest()
    for other in (read("arrow"), read(None, hub=str(tmp_path / "parquet"))):
        assert other.drop(columns="offset").equals(samples.drop(columns="offset"))


def test_a_bare_number_is_no_label_until_its_meaning_is_given():
    split("x", Value("int64")).to_parquet("train.parquet")
    with pytest.raises(FlipbenchError, match="does not say real or fake; set the option"):
        read("train.parquet")
    samples = read("train.parquet", fake_label=0, genimage_names=True)
    assert samples["label"].tolist() == [0, 1]
    assert samples["content"].tolist() == ["n01440764", "n01498041"]
    assert set(samples["pool"]) == {"any"}


def test_a_copy_of_fakes_alone_names_the_missing_column():
    split("x").remove_columns("label").to_parquet("fakes.parquet")
    with pytest.raises(FlipbenchError, match="unknown column 'label'"):
        read("fakes.parquet")
