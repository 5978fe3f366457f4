from pathlib import Path

from harness.config import load_config
from harness.protocols.manifest import read_split
from harness.running.data import Data
from tests.toy import REPOSITORY, edit_params

SMALL = {"dataset": "toy", "fake_side": ["blue"], "real_side": ["red"], "strength": 0.5}
SMALL |= {"train": 16, "val": 8, "test": 8}


def drawn(name):
    config = load_config()
    return Data(config).split(name, config.protocols[name].design).rows


def add_protocol(**changes):
    edit_params("profiles.other", {"caption": "", "protocols": {"apart": SMALL | changes}})


def test_a_split_avoids_the_units_of_one_that_is_not_drawn_yet(workspace):
    edit_params("datasets.toy.reader", "tests.toy.Faces")
    edit_params("profiles.demo.protocols.toy.train", 32)
    add_protocol()
    overlapping = drawn("apart")
    add_protocol(avoids=["toy"])
    apart = drawn("apart")
    assert not Path("splits/toy.csv").exists()
    units = set(drawn("toy")["unit"])
    assert units & set(overlapping["unit"])
    assert not units & set(apart["unit"])


def test_unknown_and_circular_names_are_refused(workspace, refusal):
    add_protocol(avoids=["tyo"])
    assert "`avoids` of apart: unknown protocol 'tyo'" in refusal("methods")
    add_protocol(avoids=["apart"])
    assert "avoid none themselves" in refusal("methods")


def test_the_committed_development_splits_share_no_image_with_a_published_one(monkeypatch):
    monkeypatch.chdir(REPOSITORY)
    config = load_config()
    published = {name for name, x in config.protocols.items() if x.dataset == "cifake"}
    published -= set(config.profiles["development"].protocols)
    stored = [split for name in published if (split := read_split(name))]
    assert len(stored) >= 3
    for name, protocol in config.profiles["development"].protocols.items():
        assert set(protocol.avoids) == published
        images = set(read_split(name).rows["sha256"])
        assert all(images.isdisjoint(split.rows["sha256"]) for split in stored)
