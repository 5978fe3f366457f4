"""What must hold for every entry of the registry."""

from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from ruamel.yaml import YAML

from harness.config import load_config
from harness.conformance.checks import conformance
from harness.device import Device, pick_device
from harness.features.images import ImageSet
from harness.method import Method
from harness.registry import import_class, registry, resolve
from harness.running.worker import checked_settings
from harness.scoring.source import Source
from tests.toy import REGISTRY, REPOSITORY, experiment, flipbench, trained

ENTRIES = YAML(typ="safe").load(REPOSITORY / "params.yaml")["methods"]
DETECTORS = [name for name, entry in ENTRIES.items() if not {"extends", "role"} & set(entry)]
ODD_SIZES = [(1, 1), (32, 32), (223, 225), (500, 9)]


def blank(*size):
    buffer = BytesIO()
    Image.new("L", size).save(buffer, "PNG")
    return buffer.getvalue()


def findings(name, device, **changes):
    config = load_config()
    entry = resolve(config, name)
    kind, settings = checked_settings(entry, entry.settings(config, "demo"), "demo")
    return conformance(kind, settings.model_copy(update=changes), device)


@pytest.mark.parametrize("name", REGISTRY)
def test_conforms(workspace, name):
    flipbench(f"conform --method {name}")


@pytest.mark.parametrize("name", DETECTORS)
def test_runs_in_mixed_precision(workspace, name):
    found = findings(name, Device("cpu", "bf16"), steps=8)
    assert found["every trained tensor gets a gradient"] is None


@pytest.mark.gpu
@pytest.mark.parametrize("name", [*DETECTORS, "groupdro", "dfr"])
def test_conforms_on_cuda(workspace, name):
    assert not any(findings(name, pick_device(), steps=64).values())


@pytest.mark.parametrize(
    "name", ["npr", "unifd", "effort", "dicome", "pure", "pfg", "dfr", "flipguard"]
)
def test_scores_follow_the_seed_and_ignore_test_labels_and_contents(workspace, name):
    def scramble(rows):
        rng, test = np.random.default_rng(0), rows["split"] == "test"
        rows.loc[test, "label"] = rng.permutation(rows["label"][test])
        rows.loc[test, "side"] = rng.permutation(rows["side"][test])
        rows.loc[test, "content"] = rng.choice(["red", "blue", "unseen"], test.sum())
        return rows.sample(frac=1, random_state=0)

    scores = trained(name).predict(name)
    again = trained(name, alter_rows=scramble).predict(name)
    pd.testing.assert_frame_equal(again, scores, check_exact=True)
    assert not np.allclose(trained(name, seed=1).predict(name)["score"], scores["score"])


@pytest.mark.parametrize("name", [name for name in DETECTORS if name != "prodet"])
def test_images_of_any_size_come_to_one(workspace, name):
    method = experiment(name).method
    images = {f"{width:015d}": blank(width, height) for width, height in ODD_SIZES}
    odd = ImageSet(list(images), images.__getitem__, Device())
    for transforms in (method.train_transforms, method.test_transforms):
        height, width = odd.pixels(np.arange(len(odd)), transforms).shape[2:]
        assert width >= height >= method.settings.resolution


def test_every_profile_gives_every_entry_valid_and_distinct_settings(monkeypatch):
    monkeypatch.chdir(REPOSITORY)
    config = load_config()
    for profile in config.profiles:
        resolved = set()
        for entry in registry(config):
            kind = import_class(entry.class_path, Method, Source)
            resolved.add(f"{kind} {kind.Settings(**entry.settings(config, profile))!r}")
        assert len(resolved) == len(REGISTRY)
