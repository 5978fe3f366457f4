import pytest
import torch
from open_clip import CLIP, get_model_config

from harness.backbones.clip_checkpoint import ClipCheckpoint


@pytest.fixture
def full_size(monkeypatch):
    """Lets `backbone` name one of open_clip's architectures, with shapes but no values."""

    def load_clip(name):
        model = get_model_config(name)
        with torch.device("meta"):
            tensors = CLIP(**model).state_dict()
        preprocess = {"mean": [0.5] * 3, "std": [0.5] * 3}
        return ClipCheckpoint(name, {"model_cfg": model, "preprocess_cfg": preprocess}, tensors)

    monkeypatch.setattr("harness.backbones.clip.load_clip", load_clip)
    monkeypatch.setattr("harness.backbones.clip_text.load_clip", load_clip)
