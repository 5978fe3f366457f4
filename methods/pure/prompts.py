"""PURE's contrastive loss against the prompts "a {real|fake} photo of {caption}"."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from harness.backbones.clip_checkpoint import load_clip
from harness.backbones.clip_text import embed_texts


def contrastive_loss(logits: Tensor, prompt_ids: Tensor) -> Tensor:
    """Symmetric InfoNCE on (image, text) logits. Equal prompts are all positives."""
    positives = (prompt_ids[:, None] == prompt_ids).float()
    targets = positives / positives.sum(1, keepdim=True)
    return (F.cross_entropy(logits, targets) + F.cross_entropy(logits.T, targets)) / 2


class Prompts:
    """They hold the label, so they exist in training only and are in no checkpoint."""

    def __init__(self, backbone: str, captions: Sequence[str], label: Tensor) -> None:
        texts = [
            f"a {'fake' if is_fake else 'real'} photo of {caption}"
            for caption, is_fake in zip(captions, label.tolist(), strict=True)
        ]
        ids = {text: position for position, text in enumerate(sorted(set(texts)))}
        self.ids = torch.tensor([ids[text] for text in texts], device=label.device)
        self.embeddings = embed_texts(backbone, list(ids)).to(label.device)
        self.scale = float(load_clip(backbone).tensors["logit_scale"].exp())

    def loss(self, x: Tensor, rows: Tensor) -> Tensor:
        ids = self.ids[rows]
        # At a scale of 100, bf16 would round the logits to halves.
        with torch.autocast(x.device.type, enabled=False):
            logits = self.scale * F.normalize(x.float(), dim=1) @ self.embeddings[ids].T
            return contrastive_loss(logits, ids)
