"""CNNSpot (Wang et al., CVPR 2020): an ImageNet ResNet, tuned under blur and JPEG."""

from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor

from harness.backbones.cnn import CnnEncoder
from harness.method import Batch, Method, Progress, Recipe, Task
from methods.blocks import classification_loss, fake_probability, logit_head
from methods.blur_jpeg import blur_and_jpeg
from methods.schedules import three_plateaus

RESNET_50 = "hf-hub:timm/resnet50.tv_in1k@78f3ecfdb38e06d9b8397f662e7ab8fee96026fa"


class CNNSpot(Method):
    class Settings(Recipe):
        lr: PositiveFloat = 1e-4
        batch_size: PositiveInt = 64
        epochs: PositiveInt = 1000
        """A cap. The third plateau ends training."""
        patience: PositiveInt = 5
        cnn: str = RESNET_50
        resolution: PositiveInt = 224
        augmentation_probability: float = Field(0.5, ge=0, le=1)

    settings: Settings

    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__(settings, task)
        self.train_transforms, self.test_transforms = blur_and_jpeg(
            settings.resolution, settings.augmentation_probability
        )
        self.encoder = CnnEncoder(settings.cnn)
        self.head = logit_head(self.encoder.width)

    def loss(self, batch: Batch) -> Tensor:
        return classification_loss(self.head(self.encoder(batch.inputs)), batch.label)

    def score(self, inputs: Tensor, keys: Tensor) -> dict[str, Tensor]:
        return {"score": fake_probability(self.head(self.encoder(inputs)))}

    def lr_factor(self, progress: Progress) -> float:
        return three_plateaus(progress, self.settings.patience)
