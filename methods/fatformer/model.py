"""FatFormer: forgery-aware adapters in CLIP's image tower, and alignment with learned prompts."""

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from harness.backbones.clip import AdaptedClipRecipe, ClipTower
from harness.backbones.linear import without_copies
from harness.backbones.normalize import IMAGENET
from harness.errors import FlipbenchError
from harness.features import transforms as T
from harness.method import Batch, Method, Progress, Task
from methods.blocks import classification_loss, fake_probability
from methods.fatformer.adapter import Attend, FeedForward, ForgeryAwareAdapter
from methods.fatformer.prompts import Prompts

HEAD_WIDTH = 64


class CrossAttention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.attend = Attend(width, heads=max(width // HEAD_WIDTH, 1))
        self.feed_forward = FeedForward(width)

    def forward(self, query: Tensor, memory: Tensor) -> Tensor:
        return self.feed_forward(self.attend(query, memory))


class FatFormer(Method):
    class Settings(AdaptedClipRecipe):
        lr: PositiveFloat = 4e-4
        batch_size: PositiveInt = 256
        epochs: PositiveInt = 25
        adapters: PositiveInt = 3
        context_length: PositiveInt = 8

    settings: Settings

    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__(settings, task)
        side = settings.resolution
        resize = T.Resize(T.with_crop_margin(side), T.BILINEAR, squash=True)
        self.train_transforms = resize, T.RandomCrop(side), T.Flip()
        self.test_transforms = resize, T.CenterCrop(side)

        self.tower = ClipTower(settings.backbone, side, settings.adapt_blocks, IMAGENET)
        self.frozen = self.tower.stored_prefix(settings.views)
        blocks = self.tower.adapted_blocks
        if settings.adapters > len(blocks):
            raise FlipbenchError(f"`adapters` exceeds the {len(blocks)} adapted blocks; lower it")
        for part in range(1, settings.adapters + 1):
            last_of_part = blocks[part * len(blocks) // settings.adapters - 1]
            last_of_part.beside_mlp = ForgeryAwareAdapter(self.tower.width)

        width = self.tower.embedding_width
        self.prompts = Prompts(settings.backbone, settings.context_length)
        if self.prompts.tower.vocabulary.shape[1] != width:
            raise FlipbenchError("FatFormer needs a `backbone` with text as wide as its embedding")
        self.context = nn.Parameter(0.02 * torch.randn(settings.context_length, width))
        self.patch_based_enhancer = CrossAttention(width)
        self.text_guided_interactor = CrossAttention(width)
        without_copies(self)  # Two towers and 35 million trained values would pass 4 GB.

    def forward(self, inputs: Tensor) -> Tensor:
        f = self.tower.project(self.tower.all_tokens(inputs))
        texts = self.prompts(self.patch_based_enhancer(self.context.expand(len(f), -1, -1), f))
        g = self.text_guided_interactor(f[:, 1:], texts).mean(1)
        image = F.normalize(f[:, :1].float(), dim=2) + F.normalize(g[:, None].float(), dim=2)
        cosines = (image * F.normalize(texts.float(), dim=2)).sum(2)
        return self.prompts.tower.logit_scale.exp() * cosines

    def loss(self, batch: Batch) -> Tensor:
        return classification_loss(self(batch.inputs), batch.label)

    def score(self, inputs: Tensor, keys: Tensor) -> dict[str, Tensor]:
        return {"score": fake_probability(self(inputs))}

    def lr_factor(self, progress: Progress) -> float:
        return 0.9 ** (progress.epoch // 10)
