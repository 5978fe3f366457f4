"""CLIP's frozen text tower."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from harness import cache
from harness.backbones.clip_checkpoint import ClipCheckpoint, load_clip
from harness.backbones.transformer import Block
from harness.files import digest
from harness.fingerprint import code_hash
from harness.progress import progress_bar


def embed_texts(backbone: str, texts: Sequence[str]) -> Tensor:
    """Unit-length embeddings, computed once for a list of texts."""
    clip = load_clip(backbone)

    def fill(folder: Path) -> None:
        np.save(folder / "embeddings.npy", _encode(clip, texts).numpy())

    key = digest(clip.identity, list(texts), code_hash(__name__))
    return torch.from_numpy(np.load(cache.folder("texts", key, fill) / "embeddings.npy"))


@torch.no_grad()
def _encode(clip: ClipCheckpoint, texts: Sequence[str]) -> Tensor:
    from open_clip import tokenize

    options = clip.model["text_cfg"]
    blocks = [
        Block(clip, f"transformer.resblocks.{index}", options["heads"], causal=True)
        for index in range(options["layers"])
    ]
    final_norm = clip.layer_norm("ln_final")
    pooled = []
    batches = tokenize(list(texts), options["context_length"]).split(64)
    for ids in progress_bar("text embeddings", "batch", batches):
        ends = ids.argmax(1)  # The end token has the highest id.
        length = (
            int(ends.max()) + 1
        )  # Attention is causal, so the padding after it changes nothing.
        tokens = clip.tensors["token_embedding.weight"][ids[:, :length]]
        tokens = tokens + clip.tensors["positional_embedding"][:length]
        for block in blocks:
            tokens, _ = block(tokens)
        pooled.append(final_norm(tokens[torch.arange(len(ids)), ends]))
    return F.normalize(torch.cat(pooled) @ clip.tensors["text_projection"], dim=1)
