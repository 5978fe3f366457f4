import re
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from itertools import product
from pathlib import Path

import pytest

from harness.config import load_config
from harness.conformance.task import picture
from harness.datasets.readers import cifake
from harness.errors import FlipbenchError
from harness.protocols.manifest import read_split
from harness.protocols.pools import without_duplicates
from harness.protocols.reversal import draw
from tests.toy import REPOSITORY, edit_params, flipbench, pack_of

VARIABLE = "FLIPBENCH_DATA_CIFAKE"


@pytest.fixture
def tree():
    root = Path("mes données/DATASET")
    folders = list(product(("train", "test"), ("REAL", "FAKE")))
    for (pool, label), suffix, number in product(folders, ("", " (4)", " (10)"), range(6)):
        path = root / pool / label / f"{number}{suffix}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(picture(str(path), label == "FAKE", kind="JPEG"))
    for stray in ("train/REAL/.DS_Store", "train/REAL/._0.jpg", "Thumbs.db"):
        (root / stray).write_bytes(b"stray")
    return root


def samples_of(source=None):
    return pack_of("cifake", "cifake.Cifake", source).samples.drop(columns="offset")


@pytest.fixture
def publisher(monkeypatch, tmp_path):
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    monkeypatch.setattr(SimpleHTTPRequestHandler, "log_message", lambda *_: None)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(cifake, "URL", f"http://127.0.0.1:{server.server_port}/copy.tar.gz")
        yield
        server.shutdown()


def test_ids_labels_and_classes(tree):
    samples = samples_of(tree).set_index("id")[["label", "content", "pool"]]
    assert len(samples) == 72
    assert samples.loc["train/REAL/0.jpg"].tolist() == [0, "airplane", "train"]
    assert samples.loc["test/FAKE/3 (4).jpg"].tolist() == [1, "cat", "test"]
    assert samples.loc["test/FAKE/3 (10).jpg"].tolist() == [1, "truck", "test"]


@pytest.mark.parametrize("kind", ["zip", "gztar", "xztar"])
def test_archives_and_parent_folders_read_alike(tree, kind):
    expected = samples_of(tree)
    assert samples_of(shutil.make_archive("copy", kind, tree.parent)).equals(expected)
    assert samples_of(tree.parent).equals(expected)


def test_downloads_once_when_no_copy_is_named(tree, publisher):
    archive = Path(shutil.make_archive("copy", "gztar", tree.parent))
    downloaded = samples_of()
    archive.unlink()
    assert cifake.download().is_file()
    assert downloaded.equals(samples_of(tree))


def test_a_failed_download_names_the_variable(publisher):
    with pytest.raises(FlipbenchError, match=f"did not download.*{VARIABLE}"):
        samples_of()


def test_unreadable_files_are_named_and_left_out(tree, capsys):
    (tree / "test/REAL/0.jpg").write_bytes(b"")
    half = tree / "test/FAKE/1.jpg"
    half.write_bytes(half.read_bytes()[:-100])
    assert len(samples_of(tree)) == 70
    assert re.search(r"2 unreadable: test/FAKE/1.jpg .+, test/REAL/0.jpg", capsys.readouterr().err)


def test_bad_sources_are_refused(tree):
    archive = Path(shutil.make_archive("copy", "xztar", tree))
    archive.write_bytes(archive.read_bytes()[:-2000])
    shutil.copytree(tree, tree.with_name("again"))
    for source, message in {
        "nowhere": "does not exist",
        archive: "not a folder or a whole zip or tar archive",
        tree / "train": "holds no file like train/FAKE/0.jpg",
        tree.parent: "occurs twice",
    }.items():
        with pytest.raises(FlipbenchError, match=message):
            samples_of(source)


def test_moved_data_retrains_nothing_and_changed_data_is_refused(
    workspace, tree, monkeypatch, capsys, refusal
):
    edit_params("datasets.toy.reader", "harness.datasets.readers.cifake.Cifake")
    sizes = {"train": 8, "val": 4, "test": 8, "strength": 0.5}
    sides = {"dataset": "toy", "fake_side": ["cat"], "real_side": ["truck"]}
    edit_params("profiles.demo.protocols.toy", sizes | sides)
    monkeypatch.setenv("FLIPBENCH_DATA_TOY", str(tree))
    flipbench("run --method unifd")
    assert "seed 0" in capsys.readouterr().err

    moved = tree.rename("moved")
    monkeypatch.setenv("FLIPBENCH_DATA_TOY", str(moved))
    flipbench("run --method unifd")
    assert "seed 0" not in capsys.readouterr().err

    changed = read_split("toy").rows["id"][0]
    (moved / changed).write_bytes(picture("other"))
    assert f"missing or changed in the data, such as '{changed}'" in refusal("run --method unifd")


@pytest.mark.real_data
def test_real_cifake_gives_the_committed_splits(cifake_source, monkeypatch):
    samples = samples_of(cifake_source)
    assert set(samples.groupby(["content", "label"]).size()) == {6000}
    assert len(samples) - len(without_duplicates(samples)) == 1336
    train, test = (samples["sha256"][samples["pool"] == pool] for pool in ("train", "test"))
    assert test.isin(train).sum() == 378

    monkeypatch.chdir(REPOSITORY)
    for name, protocol in load_config().profiles["cifake"].protocols.items():
        assert draw(samples, protocol.design).equals(read_split(name).rows)
