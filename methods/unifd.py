"""UniFD (Ojha, Li and Lee, CVPR 2023): a linear probe on CLIP's frozen embedding."""

from pydantic import PositiveFloat, PositiveInt
from torch import Tensor

from harness.backbones.clip import ClipRecipe, ClipTower
from harness.method import Batch, Method, Progress, Task
from methods.blocks import classification_loss, fake_probability, logit_head
from methods.blur_jpeg import blur_and_jpeg
from methods.schedules import three_plateaus


class UniFD(Method):
    class Settings(ClipRecipe):
        lr: PositiveFloat = 1e-4
        batch_size: PositiveInt = 256
        epochs: PositiveInt = 100
        patience: PositiveInt = 5

    settings: Settings

    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__(settings, task)
        self.train_transforms, self.test_transforms = blur_and_jpeg(settings.resolution)
        self.tower = ClipTower(settings.backbone, settings.resolution)
        self.frozen = self.tower.stored("embedding", settings.views)
        self.head = logit_head(self.tower.embedding_width)

    def loss(self, batch: Batch) -> Tensor:
        return classification_loss(self.head(batch.inputs), batch.label)

    def score(self, inputs: Tensor, keys: Tensor) -> dict[str, Tensor]:
        return {"score": fake_probability(self.head(inputs))}

    def lr_factor(self, progress: Progress) -> float:
        return three_plateaus(progress, self.settings.patience)
