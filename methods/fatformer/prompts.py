"""The prompts "<context> real." and "<context> fake.", with a context for each image."""

import torch
from torch import Tensor, nn

from harness.backbones.clip_text import TextTower

WORDS = "real.", "fake."


class Prompts(nn.Module):
    """Attention is causal, so the two prompts share one copy of their start and their context."""

    start: Tensor
    endings: Tensor
    positions: Tensor
    mask: Tensor
    ends: Tensor

    def __init__(self, backbone: str, context_length: int) -> None:
        super().__init__()
        self.tower = TextTower(backbone)
        ids = self.tower.tokenize(WORDS)
        shared, own = 1 + context_length, ids.shape[1] - 1
        positions = torch.cat([torch.arange(shared), torch.arange(shared, shared + own).repeat(2)])
        owner = torch.tensor([0] * shared + [1] * own + [2] * own)
        visible = (owner == 0) | (owner == owner[:, None])
        for name, tensor in {
            "start": ids[0, :1],
            "endings": ids[:, 1:].flatten(),
            "positions": positions,
            "mask": visible & (positions <= positions[:, None]),
            "ends": shared - 1 + own * torch.tensor([1, 2]),
        }.items():
            self.register_buffer(name, tensor, persistent=False)

    def forward(self, context: Tensor) -> Tensor:
        """From (batch, context, width) to the embeddings (batch, 2, width), real first."""
        start, endings = (
            self.tower.vocabulary[ids].expand(len(context), -1, -1)
            for ids in (self.start, self.endings)
        )
        tokens = torch.cat([start, context, endings], 1) + self.tower.positions[self.positions]
        return self.tower(tokens, self.mask, (slice(None), self.ends))
