import shutil
from io import BytesIO
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image

from harness.errors import FlipbenchError, MissingData
from tests import trees
from tests.toy import pack_of

RGB = Path("bench/datasets/rgb")


@pytest.fixture
def bench(in_empty_folder):
    trees.deepfakebench("bench")


def read(name, source="bench", **options):
    return pack_of("set", "deepfakebench.DeepfakeBench", source, name=name, **options)


def videos(samples):
    return samples.groupby(["pool", "label"])["video"].nunique().to_dict()


def test_json_and_layout_give_the_same_samples(bench):
    columns = ["id", "label", "unit", "pool", "video", "source", "sha256"]
    expected = {
        "FaceForensics++": {("train", 0): 4, ("train", 1): 16, ("val", 0): 2, ("val", 1): 8}
        | {("test", 0): 2, ("test", 1): 8},
        "DeepFakeDetection": {("any", 0): 2, ("any", 1): 1},
        "Celeb-DF-v2": {("train", 0): 1, ("train", 1): 1, ("test", 0): 1, ("test", 1): 1},
        "DFDC": {("test", 0): 1, ("test", 1): 1},
    }
    for name, counts in expected.items():
        listed, laid_out = read(name).samples, read(name, RGB).samples
        assert videos(listed) == counts
        assert listed[columns].equals(laid_out[columns])


def test_ffpp_is_grouped_by_pair_and_has_what_prodet_needs(bench):
    samples = read("FaceForensics++", RGB / "FaceForensics++").samples.set_index("id")
    assert samples.groupby("unit")["video"].nunique().tolist() == [10] * 4
    fake = samples.loc["FaceForensics++/manipulated_sequences/FaceSwap/c23/frames/097_033/014.png"]
    assert fake["source"] == "FaceForensics++/original_sequences/youtube/c23/frames/097/014.png"
    assert fake["generator"] == "FaceSwap"
    points = np.random.default_rng(14).integers(40, 216, 162)
    assert fake["landmarks"].tolist() == (points / 256).tolist()


def test_a_renamed_folder_reads_alike_and_is_not_taken_for_another_version(bench):
    for name in ("FaceForensics++", "Celeb-DF-v2"):
        expected = read(name, RGB).samples["id"]
        renamed = (RGB / name).rename(f"my {name[:4]}")
        assert read(name, renamed).samples["id"].equals(expected)
    with pytest.raises(MissingData):
        read("Celeb-DF-v3", renamed)


def test_real3dportrait_is_fake(bench):
    samples = read("Celeb-DF-v3").samples
    assert samples.query("generator == 'Real3DPortrait'")["label"].tolist() == [1] * 3
    assert videos(samples) == {("test", 0): 1, ("test", 1): 1, ("train", 1): 1}


def test_df40_takes_its_reals_from_ffpp(bench):
    assert videos(read("uniface_ff").samples) == {("test", 0): 2, ("test", 1): 1}
    shutil.rmtree(RGB / "FaceForensics++")
    with pytest.raises(MissingData, match=r"no frame of uniface_Real, such as FaceForensics\+\+/"):
        read("uniface_ff")


def test_a_missing_video_is_named_and_not_taken_from_another_method(bench):
    gone = "FaceForensics++/manipulated_sequences/Face2Face/c23/frames/033_097"
    shutil.rmtree(RGB / gone)
    assert read("FaceForensics++").unreadable == {
        f"{gone}/{frame}.png": "missing" for frame in trees.FRAMES
    }


def test_lists_that_contradict_the_data_are_refused(bench):
    trees.write(RGB / "Celeb-DF-v2/List_of_testing_videos.txt", "0 Celeb-real/id1_0007.mp4")
    with pytest.raises(FlipbenchError, match="another label than its folder"):
        read("Celeb-DF-v2", RGB)
    listing = Path("bench/dataset_json/DFDC.json")
    listing.write_text(listing.read_text().replace("DFDC_Fake", "DFDC_Other"))
    with pytest.raises(FlipbenchError, match=r"'DFDC_Other' .* is neither real nor fake"):
        read("DFDC")


def test_landmarks_are_never_unpickled(bench):
    np.save(next(RGB.rglob("landmarks/033/001.npy")), np.array([print] * 162), allow_pickle=True)
    with pytest.raises(FlipbenchError, match="is not an array of 81 points"):
        read("FaceForensics++")


def test_wilddeepfake_keeps_sequences_of_one_number_apart():
    root = trees.wilddeepfake("wild")
    packed = pack_of("wild", "wilddeepfake.WildDeepfake", root).samples
    assert set(videos(packed).items()) == {((x, y), 2) for x in ("train", "test") for y in (0, 1)}
    for archive in list(root.rglob("1.tar.gz")):
        shutil.unpack_archive(archive, archive.parent, filter="data")
    unpacked = pack_of("wild", "wilddeepfake.WildDeepfake", root).samples
    assert unpacked.drop(columns="offset").equals(packed.drop(columns="offset"))


@pytest.fixture
def h5(in_empty_folder):
    keys = [f"CDF/{x}/id0/000.png" for x in ("Celeb-real", "Celeb-synthesis", "Real3DPortrait")]
    Path("set").mkdir()
    with h5py.File("set/faces.h5", "w") as file:
        for number, key in enumerate(keys):
            shape = (8, 8, 3) if number else (8, 8)
            file.create_dataset(key, data=np.full(shape, number, np.uint8), compression="gzip")
    return keys


def test_h5_labels_videos_and_pixels(h5):
    pack = pack_of("set", "dicome_h5.DicomeH5", "set")
    assert pack.samples["label"].tolist() == [0, 1, 1]
    assert pack.samples["video"].nunique() == 3
    assert np.all(np.asarray(Image.open(BytesIO(pack.read(pack.samples["sha256"][2])))) == 2)


def test_h5_lists_choose_frames_and_their_faults_are_named(h5, capsys):
    lost = "CDF/Celeb-real/id9/000.png"
    trees.write(
        "set/lists/train/real.txt", f"\ufeffdatasets/{h5[0]}\r\n{h5[0]}\r\n{h5[1]}\r\n{lost}"
    )
    trees.write("set/lists/test/DF.txt", h5[1])
    pack = pack_of("set", "dicome_h5.DicomeH5", "set")
    assert pack.samples["pool"].tolist() == ["train", "test"]
    assert pack.unreadable == {lost: "missing"}
    assert f"listed for two splits, such as {h5[1]}" in capsys.readouterr().err


def test_h5_keys_from_a_deepfakebench_tree_do_not_all_read_as_fake(h5):
    with h5py.File("set/faces.h5", "a") as file:
        file["CDF/Celeb-real/frames/id0/000.png"] = np.zeros((8, 8), np.uint8)
    with pytest.raises(FlipbenchError, match="shows no label"):
        pack_of("set", "dicome_h5.DicomeH5", "set")
