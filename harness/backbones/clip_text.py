"""CLIP's frozen text tower."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from harness import cache
from harness.backbones.clip_checkpoint import load_clip
from harness.backbones.transformer import Block
from harness.features.store import write_arrays
from harness.files import digest
from harness.fingerprint import code_hash
from harness.progress import progress_bar


class TextTower(nn.Module):
    def __init__(self, backbone: str) -> None:
        super().__init__()
        clip = load_clip(backbone)
        options = clip.model["text_cfg"]
        self.context_length: int = options["context_length"]
        self.vocabulary = clip.parameter("token_embedding.weight")
        self.positions = clip.parameter("positional_embedding")
        self.blocks = nn.ModuleList(
            Block(clip, f"transformer.resblocks.{index}", options["heads"])
            for index in range(options["layers"])
        )
        self.output_norm = clip.layer_norm("ln_final")
        self.projection = clip.parameter("text_projection")
        self.logit_scale = clip.parameter("logit_scale")

    def tokenize(self, texts: Sequence[str]) -> Tensor:
        """Cut after the longest text: attention is causal, so more padding changes nothing."""
        from open_clip import tokenize

        ids = tokenize(list(texts), self.context_length)
        return ids[:, : int(ids.argmax(1).max()) + 1]  # The end token has the highest id.

    def forward(self, tokens: Tensor, mask: Tensor, ends: tuple[Tensor | slice, Tensor]) -> Tensor:
        """The embeddings at the index `ends`. `tokens` include their position embeddings."""
        for block in self.blocks:
            tokens, _ = block(tokens, mask=mask)
        return self.output_norm(tokens[ends]) @ self.projection

    def encode(self, texts: Sequence[str]) -> Tensor:
        ids = self.tokenize(texts)
        count, length = ids.shape
        causal = torch.ones(length, length, dtype=torch.bool).tril()
        tokens = self.vocabulary[ids] + self.positions[:length]
        return self(tokens, causal, (torch.arange(count), ids.argmax(1)))


def embed_texts(backbone: str, texts: Sequence[str]) -> Tensor:
    """Unit-length embeddings, computed once for a list of texts."""

    def fill(folder: Path) -> None:
        tower = TextTower(backbone)
        starts = progress_bar("text embeddings", "batch", range(0, len(texts), 64))
        embeddings = torch.cat([tower.encode(texts[start : start + 64]) for start in starts])
        write_arrays(folder, len(texts), [{"embeddings": F.normalize(embeddings, dim=1).numpy()}])

    key = digest(load_clip(backbone).identity, list(texts), code_hash(__name__))
    return torch.from_numpy(np.load(cache.folder("texts", key, fill) / "embeddings.npy"))
