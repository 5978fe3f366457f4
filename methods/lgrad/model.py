"""LGrad: an ImageNet ResNet on the gradient that a frozen network has at the image."""

from functools import cached_property

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn

from harness.backbones.cnn import CnnEncoder
from harness.backbones.weights import FILE, weights_identity
from harness.errors import FlipbenchError
from harness.features import transforms as T
from harness.features.images import Frozen
from harness.method import Batch, Method, Progress, Recipe, Task
from methods.blocks import classification_loss, fake_probability, logit_head
from methods.cnnspot import RESNET_50
from methods.lgrad import stylegan
from methods.schedules import every_ten_epochs

BACKWARD_BATCH = 8


def as_image(gradients: Tensor) -> Tensor:
    """Stretches each gradient over 0 to 255. The rounding is part of the method."""
    shifted = gradients - gradients.amin((1, 2, 3), keepdim=True)
    span = shifted.amax((1, 2, 3), keepdim=True)
    return (255 * shifted / torch.where(span > 0, span, 1)).round().to(torch.uint8)


class GradientImages:
    """No module, so that its network stays out of checkpoints and loads only when it is needed."""

    def __init__(self, weights: str) -> None:
        self.weights = weights

    @cached_property
    def network(self) -> nn.Module:
        if self.weights.startswith(FILE):
            return stylegan.released_discriminator(self.weights)
        with torch.random.fork_rng():  # Whether the store is cold must not change what follows.
            torch.manual_seed(0)
            return CnnEncoder(self.weights).requires_grad_(False).eval()

    def compute(self, pixels: Tensor) -> dict[str, Tensor]:
        network, gradients = self.network.to(pixels.device), []
        with torch.enable_grad(), torch.autocast(pixels.device.type, enabled=False):
            for x in pixels.split(BACKWARD_BATCH):
                gradients += torch.autograd.grad(network(x.requires_grad_()).sum(), x)
        return {"gradient": as_image(torch.cat(gradients))}


def cropped_and_flipped(images: Tensor, side: int) -> Tensor:
    corners = torch.randint(images.shape[-1] - side + 1, (len(images), 2)).tolist()
    crops = torch.stack(
        [x[:, top:, left:][:, :side, :side] for x, (top, left) in zip(images, corners, strict=True)]
    )
    flipped = torch.rand(len(images), 1, 1, 1, device=images.device) < 0.5
    return torch.where(flipped, crops.flip(-1), crops)


class LGrad(Method):
    class Settings(Recipe):
        lr: PositiveFloat = 5e-4
        batch_size: PositiveInt = 16
        epochs: PositiveInt = 100
        gradient_network: str = "file:weights/stylegan-bedrooms-discriminator.pth"
        """StyleGAN's discriminator as a file, or any timm network."""
        cnn: str = RESNET_50
        resolution: PositiveInt = 224

    settings: Settings

    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__(settings, task)
        side, network = T.with_crop_margin(settings.resolution), settings.gradient_network
        if network.startswith(FILE) and side != stylegan.SIDE:
            raise FlipbenchError("StyleGAN's discriminator has one size; set `resolution` to 224")
        self.train_transforms = self.test_transforms = (T.Resize(side, T.BILINEAR, squash=True),)
        self.frozen = Frozen(weights_identity(network), GradientImages(network).compute, "gradient")
        self.encoder = CnnEncoder(settings.cnn)
        self.head = logit_head(self.encoder.width)

    def forward(self, gradient_images: Tensor) -> Tensor:
        return self.head(self.encoder(gradient_images / 255))

    def loss(self, batch: Batch) -> Tensor:
        # The gradient of a crop is not the crop of the gradient, so this is no input transform.
        crops = cropped_and_flipped(batch.inputs, self.settings.resolution)
        return classification_loss(self(crops), batch.label)

    def score(self, inputs: Tensor, keys: Tensor) -> dict[str, Tensor]:
        return {"score": fake_probability(self(inputs))}

    def lr_factor(self, progress: Progress) -> float:
        return every_ten_epochs(progress, 0.8)
