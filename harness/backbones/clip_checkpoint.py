"""CLIP checkpoints in open_clip's format, memory-mapped once a process.

Reading them directly saves importing open_clip and initialising a model only to overwrite it.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from safetensors.torch import load_file
from torch import Tensor, nn

from harness.backbones.linear import Linear, constant
from harness.backbones.weights import weights_folder, weights_identity
from harness.errors import FlipbenchError

VIT_L_14 = "hf-hub:timm/vit_large_patch14_clip_224.openai@18d0535469bb561bf468d76c1d73aa35156c922b"

CONFIG_FILE, WEIGHTS_FILE = "open_clip_config.json", "open_clip_model.safetensors"
PLAIN_OPTIONS = {
    "vision_cfg": {"image_size", "layers", "width", "head_width", "patch_size", "mlp_ratio"},
    "text_cfg": {"context_length", "vocab_size", "layers", "width", "heads", "mlp_ratio"},
}


@dataclass(frozen=True)
class ClipCheckpoint:
    identity: str
    config: dict[str, Any]
    tensors: dict[str, Tensor]

    @property
    def model(self) -> dict[str, Any]:
        return self.config["model_cfg"]

    def parameter(self, name: str) -> nn.Parameter:
        return frozen(self.tensors[name])

    def layer_norm(self, name: str) -> nn.LayerNorm:
        norm = nn.LayerNorm(len(self.tensors[f"{name}.weight"]), device="meta")
        norm.weight, norm.bias = self.parameter(f"{name}.weight"), self.parameter(f"{name}.bias")
        return norm

    def linear(self, name: str) -> nn.Linear:
        return frozen_linear(self.tensors[f"{name}.weight"], self.tensors[f"{name}.bias"])


def frozen(tensor: Tensor) -> nn.Parameter:
    """Shares its memory with every other tower of the process; `unfreeze` copies it first."""
    return nn.Parameter(tensor, requires_grad=False)


def frozen_linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    linear = Linear(weight.shape[1], weight.shape[0], device="meta")
    linear.weight, linear.bias = frozen(constant(weight)), frozen(bias)
    return linear


def unfreeze(module: nn.Module) -> None:
    for parameter in module.parameters():
        parameter.data = parameter.data.clone()
        parameter.requires_grad_()


def load_clip(name: str) -> ClipCheckpoint:
    return _load(weights_folder(name, CONFIG_FILE, WEIGHTS_FILE).resolve(), weights_identity(name))


@cache
def _load(folder: Path, identity: str) -> ClipCheckpoint:
    config = json.loads((folder / CONFIG_FILE).read_bytes())
    for tower, plain in PLAIN_OPTIONS.items():
        if others := config["model_cfg"][tower].keys() - plain:
            raise FlipbenchError(
                f"the backbone sets {tower}.{min(others)}, which the CLIP tower does not "
                "implement; name a plain ViT, such as OpenAI's or LAION's"
            )
    tensors = {name: tensor.float() for name, tensor in load_file(folder / WEIGHTS_FILE).items()}
    return ClipCheckpoint(identity, config, tensors)
