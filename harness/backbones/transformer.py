"""The transformer block of both CLIP towers."""

from torch import Tensor, nn
from torch.nn import functional as F

from harness.backbones.clip_checkpoint import ClipCheckpoint, frozen_linear

ATTENTION = ("query", "key", "value", "output")


class Block(nn.Module):
    """Each projection is a module of its own, so that an adapter can wrap any of them."""

    def __init__(self, clip: ClipCheckpoint, name: str, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.quick_gelu = clip.model.get("quick_gelu", False)
        weights = clip.tensors[f"{name}.attn.in_proj_weight"].chunk(3)
        biases = clip.tensors[f"{name}.attn.in_proj_bias"].chunk(3)
        self.attention_norm = clip.layer_norm(f"{name}.ln_1")
        self.query, self.key, self.value = map(frozen_linear, weights, biases)
        self.output = clip.linear(f"{name}.attn.out_proj")
        self.mlp_norm = clip.layer_norm(f"{name}.ln_2")
        self.expand = clip.linear(f"{name}.mlp.c_fc")
        self.contract = clip.linear(f"{name}.mlp.c_proj")
        self.beside_mlp: nn.Module | None = None
        """An adapter whose output is added to the MLP's. It reads the tokens before their norm."""

    def forward(
        self, tokens: Tensor, class_only: bool = False, mask: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Returns the new tokens, and a tap: the class token as the MLP reads it."""
        kept = slice(1 if class_only else None)
        normed = self.attention_norm(tokens)
        query, key, value = (
            projected.unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for projected in (
                self.query(normed[:, kept].contiguous()),
                self.key(normed),
                self.value(normed),
            )
        )
        attended = F.scaled_dot_product_attention(query, key, value, mask)
        tokens = tokens[:, kept] + self.output(attended.transpose(1, 2).flatten(2))
        # Not a view of the MLP's input, which a compiled block could then not keep in bf16.
        tap = self.mlp_norm(tokens[:, 0])
        hidden = self.expand(self.mlp_norm(tokens))
        hidden = F.silu(1.702 * hidden) / 1.702 if self.quick_gelu else F.gelu(hidden)
        if self.beside_mlp is not None:
            tokens = tokens + self.beside_mlp(tokens)
        return tokens + self.contract(hidden), tap
