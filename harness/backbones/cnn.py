"""Networks from timm, without their classifiers."""

import json
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from harness.backbones.normalize import Normalize
from harness.backbones.weights import TIMM, UNTRAINED, weights_folder
from harness.errors import FlipbenchError


def timm_network(weights: str, **options: Any) -> Any:
    """`timm:MODEL` lets timm download weights that are not on the hub, such as Xception's."""
    import timm

    if weights.startswith((TIMM, UNTRAINED)):
        pretrained, model = weights.startswith(TIMM), weights.partition(":")[2]
        try:
            return timm.create_model(model, pretrained, num_classes=0, **options)
        except (OSError, RuntimeError) as error:
            raise FlipbenchError(
                f"timm could not load '{model}' ({type(error).__name__}); "
                "check the name and the network, or name a copy as local-dir:FOLDER"
            ) from error
    folder = weights_folder(weights, "config.json", "model.safetensors")
    config = json.loads((folder / "config.json").read_bytes())
    if "architecture" not in config:
        raise FlipbenchError(f"'{weights}' is not in timm's format; name a timm model")
    options = config.get("model_args", {}) | {"num_classes": config["num_classes"]} | options
    network = timm.create_model(config["architecture"], **options)
    network.load_state_dict(load_file(folder / "model.safetensors"))
    network.pretrained_cfg = network.pretrained_cfg | config["pretrained_cfg"]
    network.reset_classifier(0)
    return network


def channels_last(maps: Tensor) -> Tensor:
    """The layout in which convolutions are fastest. It changes no value."""
    return maps.contiguous(memory_format=torch.channels_last)


class CnnEncoder(nn.Module):
    """Pixels to the pooled feature."""

    def __init__(self, weights: str) -> None:
        super().__init__()
        self.network = timm_network(weights).to(memory_format=torch.channels_last)
        config = self.network.pretrained_cfg
        self.normalize = Normalize(config["mean"], config["std"])
        self.width: int = self.network.head_hidden_size

    def forward(self, pixels: Tensor) -> Tensor:
        return self.network(channels_last(self.normalize(pixels)))
