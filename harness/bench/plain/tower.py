"""transformers' CLIP in the place of our tower, with the same weights and adapters."""

from typing import Any

import torch
from peft import LoraConfig, inject_adapter_in_model
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import CLIPVisionConfig, CLIPVisionModel

from harness.backbones.clip import ClipTower
from harness.backbones.clip_checkpoint import frozen
from methods.effort import SingularResidual
from methods.lora import LoRA

PROJECTIONS = {
    "query": "self_attn.q_proj",
    "key": "self_attn.k_proj",
    "value": "self_attn.v_proj",
    "output": "self_attn.out_proj",
    "expand": "mlp.fc1",
    "contract": "mlp.fc2",
}


class DenseResidual(nn.Module):
    """Effort's layer, which builds its whole matrix in every pass."""

    def __init__(self, ours: SingularResidual) -> None:
        super().__init__()
        self.main = frozen(ours.base.weight - ours.s0 * ours.u0.outer(ours.v0))
        self.bias, self.u, self.s, self.v = ours.base.bias, ours.u, ours.s, ours.v

    def forward(self, x: Tensor) -> Tensor:
        return F.linear(x, self.main + (self.s * self.u).outer(self.v), self.bias)


class PlainTower(ClipTower):
    def __init__(self, ours: ClipTower, resolution: int) -> None:
        nn.Module.__init__(self)
        self.normalize, self.projection = ours.normalize, ours.projection
        self.model = _vision_model(ours, resolution)
        self.taps: list[Tensor] = []
        for block, layer in zip(list[Any](ours.blocks), self.model.encoder.layers, strict=True):
            layer.layer_norm2.register_forward_hook(self._tap)
            if block.beside_mlp is not None:
                layer.mlp = _BesideMlp(layer.mlp, block.beside_mlp, layer.layer_norm2)

    def forward(self, inputs: Tensor) -> Tensor:
        self.taps.clear()
        return self.model(pixel_values=self.normalize(inputs)).pooler_output

    def all_tokens(self, inputs: Tensor) -> Tensor:
        self.taps.clear()
        outputs = self.model(pixel_values=self.normalize(inputs))
        return self.model.post_layernorm(outputs.last_hidden_state)

    def features(self, pixels: Tensor) -> dict[str, Tensor]:
        pooled = self(pixels)
        taps = torch.stack(self.taps, 1)
        return {"embedding": self.project(pooled), "pooled": pooled, "taps": taps}

    def _tap(self, norm: nn.Module, inputs: tuple[Tensor], normed: Tensor) -> None:
        if not torch.is_grad_enabled():
            self.taps.append(normed[:, 0])


class _BesideMlp(nn.Module):
    def __init__(self, mlp: nn.Module, adapter: nn.Module, norm: nn.Module) -> None:
        super().__init__()
        self.mlp, self.adapter = mlp, adapter
        norm.register_forward_pre_hook(self._keep)

    def forward(self, normed: Tensor) -> Tensor:
        return self.mlp(normed) + self.adapter(self.before_norm)

    def _keep(self, norm: nn.Module, inputs: tuple[Tensor]) -> None:
        self.before_norm = inputs[0]


def _vision_model(ours: ClipTower, resolution: int) -> CLIPVisionModel:
    first, size = ours.blocks[0], ours.patch_size
    config = CLIPVisionConfig(
        hidden_size=ours.width,
        num_hidden_layers=len(ours.blocks),
        num_attention_heads=first.heads,
        image_size=resolution,
        patch_size=size,
        hidden_act="quick_gelu" if first.quick_gelu else "gelu",
    )
    with torch.device("meta"):
        model = CLIPVisionModel(config)
    embeddings = model.embeddings
    embeddings.class_embedding = ours.class_token
    embeddings.patch_embedding.weight = frozen(ours.patch_weight.view(-1, 3, size, size))
    embeddings.position_embedding.weight = ours.positions
    embeddings.position_ids = torch.arange(len(ours.positions), device=ours.positions.device)[None]
    model.pre_layrnorm, model.post_layernorm = ours.input_norm, ours.output_norm

    adapters: dict[str, LoRA] = {}
    for index, block in enumerate(ours.blocks):
        layer = model.encoder.layers[index]
        layer.layer_norm1, layer.layer_norm2 = block.attention_norm, block.mlp_norm
        for name, theirs in PROJECTIONS.items():
            projection = block.get_submodule(name)
            if isinstance(projection, LoRA):
                adapters[f"encoder.layers.{index}.{theirs}"] = projection
                projection = projection.base
            elif isinstance(projection, SingularResidual):
                projection = DenseResidual(projection)
            layer.set_submodule(theirs, projection)
    if adapters:
        _add_lora(model, adapters)
    return model


def _add_lora(model: nn.Module, adapters: dict[str, LoRA]) -> None:
    one = next(iter(adapters.values()))
    rank = one.down.out_features
    config = LoraConfig(
        r=rank,
        lora_alpha=one.scale * rank,
        lora_dropout=one.dropout.p,
        target_modules=list(adapters),
    )
    inject_adapter_in_model(config, model)
    for name, ours in adapters.items():
        model.set_submodule(f"{name}.lora_A.default", ours.down)
        model.set_submodule(f"{name}.lora_B.default", ours.up)
