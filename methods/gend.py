"""GenD (Yermakov et al., WACV 2026): CLIP's LayerNorms tuned, with features on a sphere."""

import math

import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from harness.backbones.clip import AdaptedClipRecipe, ClipTower
from harness.backbones.clip_checkpoint import unfreeze
from harness.features import transforms as T
from harness.method import Batch, Method, Progress, Task
from methods.blocks import classification_loss, fake_probability

WARMUP_EPOCHS, CYCLE_EPOCHS = 1, 10


def alignment_and_uniformity(z: Tensor, label: Tensor) -> tuple[Tensor, Tensor]:
    """Over the pairs i < j of unit vectors."""
    squared_distances = 2 - 2 * (z @ z.T).float()
    pairs = torch.ones_like(squared_distances).triu(1)
    alike = pairs * (label[:, None] == label)
    alignment = (squared_distances * alike).sum() / alike.sum().clamp(min=1)
    closeness = ((-2 * squared_distances).exp() * pairs).sum() / pairs.sum().clamp(min=1)
    return alignment, closeness.clamp(min=1e-6).log()


class GenD(Method):
    class Settings(AdaptedClipRecipe):
        lr: PositiveFloat = 3e-4
        final_lr: PositiveFloat = 1e-5
        batch_size: PositiveInt = 128
        epochs: PositiveInt = 30
        alignment_weight: NonNegativeFloat = 0.1
        uniformity_weight: NonNegativeFloat = 0.5

    settings: Settings

    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__(settings, task)
        side = settings.resolution
        # The recipe augments faces of some 256 px, so the image is first brought to that scale.
        resize = T.Resize(T.with_crop_margin(side))
        self.test_transforms = resize, *T.clip_geometry(side)
        self.train_transforms = (
            resize,
            T.Flip(),
            T.Affine(degrees=10, shift=0.1, scale=(0.9, 1.1)),
            T.Blur(sigma=(0.1 * side / 224, 2 * side / 224), probability=0.1, kernel=(7, 7)),
            T.Jitter(factors=(0.9, 1.1)),
            T.Jpeg(quality=(40, 100)),
            *T.clip_geometry(side),
        )
        self.tower = tower = ClipTower(settings.backbone, side, settings.adapt_blocks)
        self.frozen = tower.stored_prefix(settings.views)
        tuned = nn.ModuleList([tower.adapted_blocks, tower.output_norm]) if self.frozen else tower
        for module in tuned.modules():
            if isinstance(module, nn.LayerNorm):
                unfreeze(module)
        self.head = nn.Linear(tower.width, 2)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        z = F.normalize(self.tower(inputs), dim=1)
        return self.head(z), z

    def loss(self, batch: Batch) -> Tensor:
        logits, z = self(batch.inputs)
        alignment, uniformity = alignment_and_uniformity(z, batch.label)
        return (
            classification_loss(logits, batch.label)
            + self.settings.alignment_weight * alignment
            + self.settings.uniformity_weight * uniformity
        )

    def score(self, inputs: Tensor, keys: Tensor) -> dict[str, Tensor]:
        return {"score": fake_probability(self(inputs)[0])}

    def lr_factor(self, progress: Progress) -> float:
        """A warm-up, then cosine cycles. A budget in `steps` is cut into `epochs` equal parts."""
        epoch = self.settings.epochs * progress.step / progress.steps
        if epoch < WARMUP_EPOCHS:
            height = epoch / WARMUP_EPOCHS
        else:
            phase = (epoch - WARMUP_EPOCHS) % CYCLE_EPOCHS / CYCLE_EPOCHS
            height = (1 + math.cos(math.pi * phase)) / 2
        floor = self.settings.final_lr / self.settings.lr
        return floor + (1 - floor) * height
