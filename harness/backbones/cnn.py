"""Pretrained CNN encoders from timm."""

import json

from safetensors.torch import load_file
from torch import Tensor, nn

from harness.backbones.normalize import Normalize
from harness.backbones.weights import weights_folder


class CnnEncoder(nn.Module):
    """Pixels to the pooled feature. All of it trains."""

    def __init__(self, weights: str) -> None:
        import timm

        super().__init__()
        folder = weights_folder(weights, "config.json", "model.safetensors")
        config = json.loads((folder / "config.json").read_bytes())
        self.network = timm.create_model(config["architecture"], num_classes=config["num_classes"])
        self.network.load_state_dict(load_file(folder / "model.safetensors"))
        self.network.reset_classifier(0)
        self.normalize = Normalize(
            config["pretrained_cfg"]["mean"], config["pretrained_cfg"]["std"]
        )
        self.width: int = self.network.head_hidden_size

    def forward(self, pixels: Tensor) -> Tensor:
        return self.network(self.normalize(pixels))
