from harness.config import load_config
from harness.protocols.reversal import draw
from tests.toy import REPOSITORY, pack_of


def test_membership_does_not_depend_on_the_fake_pixels(monkeypatch, tmp_path):
    monkeypatch.chdir(REPOSITORY)
    design = load_config().profiles["demo"].protocols["demo"].design
    splits = []
    for steps in (4, 20):
        monkeypatch.setenv("FLIPBENCH_CACHE", str(tmp_path / str(steps)))
        monkeypatch.setattr("harness.datasets.readers.demo_autoencoder.STEPS", steps)
        splits.append(draw(pack_of("demo", "demo.Demo").samples, design))
    first, second = splits
    assert first.drop(columns="sha256").equals(second.drop(columns="sha256"))
    assert ((first["sha256"] != second["sha256"]) == first["label"]).all()
