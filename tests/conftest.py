import json
import os
import re
import shutil
from pathlib import Path

import pytest
import torch
from hypothesis import settings
from safetensors.torch import save_file

from harness.cli import main
from tests import toy

settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("quick")

# The models are so small that a second thread only adds waiting.
os.environ["OMP_NUM_THREADS"] = "1"
torch.set_num_threads(1)

CIFAKE = os.environ.get("FLIPBENCH_DATA_CIFAKE")
CIFAKE = CIFAKE and Path(CIFAKE).expanduser().resolve()


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    if item.get_closest_marker("slurm") and not os.environ.get("FLIPBENCH_TEST_SLURM"):
        pytest.skip("starts Slurm's daemons as root: set FLIPBENCH_TEST_SLURM=1")
    if item.get_closest_marker("real_data") and not CIFAKE:
        pytest.skip("needs CIFAKE: set FLIPBENCH_DATA_CIFAKE")
    if (needed := item.get_closest_marker("program")) and not shutil.which(needed.args[0]):
        pytest.skip(f"needs {needed.args[0]} on the PATH")
    if item.get_closest_marker("big_weights") and not os.environ.get("FLIPBENCH_TEST_WEIGHTS"):
        pytest.skip("downloads 2.3 GB of CLIP weights: set FLIPBENCH_TEST_WEIGHTS=1")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if re.match("FLIPBENCH_(DATA_|CACHE)", name)]:
        monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def cifake_source():
    return CIFAKE


@pytest.fixture(scope="session")
def tiny_clip(tmp_path_factory):
    """A random CLIP of three blocks, built and saved by open_clip."""
    from open_clip import CLIP

    model = {
        "embed_dim": 24,
        "quick_gelu": True,
        "vision_cfg": {
            "image_size": 16,
            "layers": 3,
            "width": 32,
            "head_width": 8,
            "patch_size": 4,
        },
        "text_cfg": {
            "context_length": 77,
            "vocab_size": 49408,
            "width": 24,
            "heads": 2,
            "layers": 2,
        },
    }
    torch.manual_seed(0)
    # Noise on everything, so that a forgotten bias or norm shows.
    state = {k: v + 0.02 * torch.randn_like(v) for k, v in CLIP(**model).state_dict().items()}
    folder = tmp_path_factory.mktemp("clip")
    save_file(state, folder / "open_clip_model.safetensors")
    preprocess = {"mean": [0.48, 0.46, 0.41], "std": [0.27, 0.26, 0.28]}
    config = {"model_cfg": model, "preprocess_cfg": preprocess}
    (folder / "open_clip_config.json").write_text(json.dumps(config))
    return f"local-dir:{folder}"


@pytest.fixture(scope="session")
def tiny_cnn(tmp_path_factory):
    import timm

    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("cnn")
    save_file(
        timm.create_model("test_resnet", num_classes=3).state_dict(), folder / "model.safetensors"
    )
    preprocess = {"mean": [0.5] * 3, "std": [0.5] * 3}
    config = {"architecture": "test_resnet", "num_classes": 3, "pretrained_cfg": preprocess}
    (folder / "config.json").write_text(json.dumps(config))
    return f"local-dir:{folder}"


@pytest.fixture
def workspace(in_empty_folder, tiny_clip, tiny_cnn):
    toy.write_params(tiny_clip, tiny_cnn)


@pytest.fixture
def refusal(capsys):
    """Runs a command that must fail, and returns its one line of error."""

    def refusal(command):
        capsys.readouterr()
        assert main(command.split()) == 1
        said = capsys.readouterr().err.splitlines()
        lines = [
            line for line in said if not re.search("packing|metadata_auc|^Read as|units;", line)
        ]
        assert len(lines) == 1
        return lines[0]

    return refusal
