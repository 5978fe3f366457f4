"""A linear probe on the class token of one of CLIP's blocks."""

from torch import Tensor, nn

from harness.backbones.clip import ClipRecipe, ClipTower
from harness.features import transforms as T
from harness.method import Batch, Method, Task
from methods.blocks import classification_loss, fake_probability


class BlockProbe(Method):
    class Settings(ClipRecipe):
        lr: float = 1e-2
        block: int = 3

    settings: Settings

    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__(settings, task)
        self.test_transforms = T.clip_geometry(settings.resolution)
        self.train_transforms = *self.test_transforms, T.Flip()
        self.tower = ClipTower(settings.backbone, settings.resolution)
        self.frozen = self.tower.stored("taps", settings.views)
        self.head = nn.Linear(self.tower.width, 1)

    def forward(self, taps: Tensor) -> Tensor:
        return self.head(taps[:, self.settings.block - 1])

    def loss(self, batch: Batch) -> Tensor:
        return classification_loss(self(batch.inputs), batch.label)

    def score(self, inputs: Tensor, keys: Tensor) -> dict[str, Tensor]:
        return {"score": fake_probability(self(inputs))}
