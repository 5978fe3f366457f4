"""UCF (Yan et al., ICCV 2023): classify by the part of a fingerprint that all generators share."""

import torch
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor

from harness.features import transforms as T
from harness.method import Batch, Task
from methods.blocks import fake_probability
from methods.colour import BrightnessContrast, HsvShift, OneOf, PcaColour, Rotate, sometimes
from methods.disentangling import Disentangling, DisentanglingRecipe, shuffled_within

SHUFFLE_PROBABILITY = 0.7


class UCF(Disentangling):
    class Settings(DisentanglingRecipe):
        weight_decay: NonNegativeFloat = 5e-4
        epochs: PositiveInt = 6

    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__(settings, task)
        scale = settings.resolution / 256
        self.test_transforms = (T.Resize(settings.resolution, squash=True),)
        self.train_transforms = (
            *self.test_transforms,
            T.Flip(),
            sometimes(Rotate(degrees=10), 0.5),
            T.Blur(sigma=(0.8 * scale, 1.4 * scale), probability=0.5),  # OpenCV's kernels 3 to 7.
            OneOf((BrightnessContrast(0.1), PcaColour(0.1), HsvShift((20, 30, 20))), 0.5),
            T.Jpeg(quality=(40, 100), probability=0.5),
        )

    def loss(self, batch: Batch) -> Tensor:
        x = self.prepared(batch.inputs)
        forgery = self.forgery_encoder(x)
        s, m = self.specific(forgery), self.common(forgery)
        if torch.rand(()) < SHUFFLE_PROBABILITY:
            m = shuffled_within(m, batch.label)
        # One number, because after the shuffle a row's loss is no longer that image's.
        return self.disentangling_loss(batch, x, s, m, self.content_encoder(x)).mean()

    def score(self, inputs: Tensor, keys: Tensor) -> dict[str, Tensor]:
        return {"score": fake_probability(self.common_head(self.common_feature(inputs)))}
