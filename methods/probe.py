"""A linear probe on the standardised features of any frozen timm or open_clip backbone."""

from typing import Any, Literal

import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from harness.backbones.clip import ClipRecipe, ClipTower
from harness.backbones.clip_checkpoint import CONFIG_FILE, WEIGHTS_FILE
from harness.backbones.cnn import CnnEncoder
from harness.backbones.normalize import Normalize
from harness.backbones.weights import LOCAL, weights_folder, weights_identity
from harness.errors import FlipbenchError
from harness.features import transforms as T
from harness.features.images import Frozen
from harness.method import Batch, Method, Progress, Task, TrainingSet
from methods.blocks import classification_loss, fake_probability
from methods.schedules import cosine


class OpenClipEncoder(nn.Module):
    """For the image towers that ours does not implement, such as ResNets, ConvNeXts and SigLIP."""

    def __init__(self, weights: str) -> None:
        import open_clip

        super().__init__()
        folder = weights_folder(weights, CONFIG_FILE, WEIGHTS_FILE)
        self.visual: Any = open_clip.create_model(f"{LOCAL}{folder}").visual
        self.normalize = Normalize(*(self.visual.preprocess_cfg[key] for key in ("mean", "std")))

    def forward(self, pixels: Tensor) -> Tensor:
        return self.visual(self.normalize(pixels))


class FrozenBackbone:
    """No module, so that the network stays out of checkpoints."""

    def __init__(self, library: str, weights: str, side: int) -> None:
        with torch.random.fork_rng():  # Every seed shares these features, even untrained ones.
            torch.manual_seed(0)
            self.network = (CnnEncoder if library == "timm" else OpenClipEncoder)(weights).eval()
        try:
            self.width = self.compute(torch.zeros(1, 3, side, side))["pooled"].shape[1]
        except (AssertionError, RuntimeError) as error:
            raise FlipbenchError(
                f"'{weights}' does not take images of {side} px; set `resolution` to its own size"
            ) from error

    @torch.no_grad()
    def compute(self, pixels: Tensor) -> dict[str, Tensor]:
        return {"pooled": self.network.to(pixels.device)(pixels)}


class LinearProbe(Method):
    class Settings(ClipRecipe):
        lr: PositiveFloat = 1e-2
        weight_decay: NonNegativeFloat = 1e-2
        batch_size: PositiveInt = 256
        steps: PositiveInt | None = 2000
        library: Literal["clip-tower", "open_clip", "timm"] = "clip-tower"

    settings: Settings
    frozen: Frozen
    mean: Tensor
    std: Tensor

    def __init__(self, settings: Settings, task: Task, heads: int = 1) -> None:
        super().__init__(settings, task)
        weights, side, views = settings.backbone, settings.resolution, settings.views
        self.test_transforms = T.clip_geometry(side)
        self.train_transforms = *self.test_transforms, T.Flip()
        if settings.library == "clip-tower":
            self.tower = ClipTower(weights, side)
            self.frozen, width = self.tower.stored("embedding", views), self.tower.embedding_width
        else:
            backbone = FrozenBackbone(settings.library, weights, side)
            identity = f"{settings.library} {weights_identity(weights)}"
            self.frozen, width = Frozen(identity, backbone.compute, "pooled", views), backbone.width
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("std", torch.ones(width))
        self.head = nn.Linear(width, heads)
        nn.init.zeros_(self.head.weight)

    def prepare(self, train: TrainingSet) -> None:
        features = torch.tensor(train.images.features(self.frozen, self.train_transforms))
        self.mean.copy_(features.mean(0))
        self.std.copy_(features.std(0) + 1e-6)

    def forward(self, features: Tensor) -> Tensor:
        return self.head((features - self.mean) / self.std)

    def loss(self, batch: Batch) -> Tensor:
        return classification_loss(self(batch.inputs), batch.label)

    def score(self, inputs: Tensor, keys: Tensor) -> dict[str, Tensor]:
        return {"score": fake_probability(self(inputs).mean(1, keepdim=True))}

    def lr_factor(self, progress: Progress) -> float:
        return cosine(progress)
