"""What an image's content alone says about its label, as CLIP's text tower reads it."""

import re
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from harness.backbones.clip_checkpoint import load_clip
from harness.backbones.clip_text import embed_texts


def described(content: str) -> str:
    """In words, where it is one of ImageNet's synsets."""
    if re.fullmatch(r"n\d{8}", content):
        from timm.data import ImageNetInfo

        lemmas = ImageNetInfo().label_descriptions(as_dict=True)
        assert isinstance(lemmas, dict)
        content = lemmas.get(content, content).partition(",")[0]
    return content.replace("_", " ")


class ContentLean(nn.Module):
    """From -1 (all such training images are real) to 1 (all are fake).

    The prompts never saw a training image, so this cannot have learnt the forgery.
    """

    prompts: Tensor
    usual_logits: Tensor
    by_content: Tensor

    def __init__(self, backbone: str, contents: Sequence[str]) -> None:
        super().__init__()
        texts = [f"a photo of a {described(content)}." for content in contents]
        scale = load_clip(backbone).tensors["logit_scale"].exp()
        self.register_buffer("prompts", scale * embed_texts(backbone, texts))
        self.register_buffer("usual_logits", torch.zeros(len(contents)))
        self.register_buffer("by_content", torch.zeros(len(contents)))

    def fit(self, embedding: Tensor, content: Tensor, sign: Tensor) -> None:
        # CLIP likes some prompts better than others, whatever the image.
        self.usual_logits.copy_(self._logits(embedding).mean(0))
        members = F.one_hot(content, len(self.by_content)).float()
        self.by_content.copy_(sign @ members / members.sum(0))

    def forward(self, embedding: Tensor) -> Tensor:
        return (self._logits(embedding) - self.usual_logits).softmax(1) @ self.by_content

    def _logits(self, embedding: Tensor) -> Tensor:
        return F.normalize(embedding, dim=1) @ self.prompts.T
