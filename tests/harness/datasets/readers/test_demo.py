import subprocess
import sys

from harness.config import load_config
from harness.protocols.reversal import draw
from tests.toy import REPOSITORY, pack_of, subprocess_environment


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


def test_the_bytes_do_not_depend_on_the_instruction_set():
    script = (
        "import hashlib; from harness.datasets.readers import demo, demo_autoencoder;"
        "demo_autoencoder.STEPS = 20;"
        "print(hashlib.sha256(repr(list(demo.Demo().read(None))).encode()).hexdigest())"
    )
    native, plain = (
        subprocess.check_output([sys.executable, "-c", script], env=subprocess_environment() | more)
        for more in ({}, {"ATEN_CPU_CAPABILITY": "default", "ONEDNN_MAX_CPU_ISA": "SSE41"})
    )
    assert native == plain
