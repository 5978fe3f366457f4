"""ProDet: features that pass from real through two kinds of blend to deepfake, step by step."""

import math

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.distributions import Beta
from torch.nn import functional as F

from harness.backbones.cnn import channels_last, timm_network
from harness.backbones.normalize import HALF, Normalize
from harness.errors import NotApplicable
from harness.features import transforms as T
from harness.method import Batch, Method, Need, Recipe, Task, TrainingSet
from methods.blocks import classification_loss, fake_probability
from methods.prodet.blending import quadruple

NEIGHBOURS = 3
# For real, self-blend, cross-blend and deepfake: blended, of another identity, generative.
ATTRIBUTES = (0.0, 0, 0), (1, 0, 0), (1, 1, 0), (1, 1, 1)


def leaky_mlp(inputs: int, hidden: int, outputs: int) -> list[nn.Module]:
    return [nn.Linear(inputs, hidden), nn.LeakyReLU(), nn.Linear(hidden, outputs)]


def head(width: int) -> nn.Sequential:
    return nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), *leaky_mlp(width, width // 2, 2))


def expander(width: int, side: int) -> nn.Sequential:
    return nn.Sequential(
        *leaky_mlp(2, width // 2, width),
        nn.Unflatten(1, (width, 1, 1)),
        nn.ConvTranspose2d(width, width, side),
    )


class Transition(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()

        def layer(inputs: int, kernel: int) -> nn.Sequential:
            return nn.Sequential(nn.Conv2d(inputs, width, kernel, padding="same"), nn.LeakyReLU())

        self.noise = nn.Sequential(layer(width, 3), layer(width, 3))
        self.mix = nn.Sequential(layer(2 * width, 1), layer(width, 3))

    def forward(self, maps: Tensor) -> Tensor:
        return self.mix(torch.cat([maps, self.noise(torch.randn_like(maps))], 1))


def bridged(stages: Tensor, shares: Tensor) -> Tensor:
    """The four stages, then a mix of each with the next, as one batch."""
    shares = shares.view(*shares.shape, *[1] * (stages.ndim - 2))
    return torch.cat([stages, shares * stages[1:] + (1 - shares) * stages[:-1]]).flatten(0, 1)


def nearest_faces(landmarks: Tensor, unit: Tensor, frames: Tensor, reals: Tensor) -> Tensor:
    """For each of `frames`, the reals of other units whose landmarks lie nearest."""
    nearest = []
    for rows in frames.split(1024):
        distances = torch.cdist(landmarks[rows].flatten(1), landmarks[reals].flatten(1))
        others = unit[rows, None] != unit[reals]
        if others.sum(1).min() < NEIGHBOURS:
            raise NotApplicable(f"it needs {NEIGHBOURS} real faces from other videos to blend in")
        nearest.append(distances.where(others, math.inf).topk(NEIGHBOURS, largest=False).indices)
    return reals[torch.cat(nearest)]


class ProDet(Method):
    class Settings(Recipe):
        lr: PositiveFloat = 2e-4
        weight_decay: NonNegativeFloat = 5e-4
        batch_size: int = Field(96, gt=0, multiple_of=4)
        epochs: PositiveInt = 21
        cnn: str = "timm:tf_efficientnet_b4.aa_in1k"
        drop_path: float = Field(0.2, ge=0, lt=1)
        resolution: int = Field(256, ge=32)
        width: int = Field(512, gt=0, multiple_of=2)
        transition_weight: NonNegativeFloat = 1.0

    settings: Settings

    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__(settings, task)
        side, width = settings.resolution, settings.width
        self.train_transforms = self.test_transforms = (T.Resize(side, squash=True),)
        self.normalize = Normalize(*HALF)
        self.backbone = timm_network(settings.cnn, drop_path_rate=settings.drop_path)
        # The official code replaces the pretrained stem with a random one that does not pad.
        name = self.backbone.pretrained_cfg["first_conv"]
        stem = self.backbone.get_submodule(name)
        self.backbone.set_submodule(
            name, nn.Conv2d(3, stem.out_channels, stem.kernel_size, stem.stride, bias=False)
        )
        with torch.no_grad():
            maps = self.backbone.eval().forward_features(torch.zeros(1, 3, side, side))
        self.adapter = nn.Conv2d(maps.shape[1], width, 1)
        self.attribute_heads = nn.ModuleList(head(width) for _ in range(3))
        self.expanders = nn.ModuleList(expander(width, maps.shape[2]) for _ in range(3))
        self.gate = nn.Sequential(
            *(nn.Conv2d(4 * width, width, 1), nn.BatchNorm2d(width), nn.ReLU()),
            *(nn.Conv2d(width, width, 1), nn.BatchNorm2d(width), nn.ReLU()),
            *(nn.Conv2d(width, width, 3, padding=1), nn.Sigmoid()),
        )
        self.head = head(width)
        self.transitions = nn.ModuleList(Transition(width) for _ in range(3))

    @classmethod
    def needs(cls, settings: Recipe) -> set[Need]:
        return {"landmarks"}

    def prepare(self, train: TrainingSet) -> None:
        assert train.landmarks is not None and train.source is not None and train.unit is not None
        landmarks, source, label = train.landmarks.cpu(), train.source.cpu(), train.label.cpu()
        (fakes,), (reals,) = torch.where((label == 1) & (source >= 0)), torch.where(label == 0)
        if not len(fakes):
            raise NotApplicable("it needs fakes whose real frames are in the training set too")
        self.landmarks = landmarks.numpy()
        self.fakes, self.frames = fakes.numpy(), source[fakes].numpy()
        self.neighbours = nearest_faces(landmarks, train.unit.cpu(), source[fakes], reals).numpy()

    def batches(self, label: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
        """Each aligned fake once. A batch is the real frames, their donors, then the fakes."""
        order = rng.permutation(len(self.fakes))
        donors = self.neighbours[order, rng.integers(NEIGHBOURS, size=len(order))]
        triples = np.stack([self.frames[order], donors, self.fakes[order]])
        count = math.ceil(4 * len(order) / self.settings.batch_size)
        return [batch.ravel() for batch in np.array_split(triples, count, axis=1)]

    def quadruples(self, batch: Batch) -> Tensor:
        """As (stage, sample, channel, side, side)."""
        rng = np.random.default_rng(int(torch.randint(2**62, ())))
        reals, donors, fakes = np.split((255 * batch.inputs).movedim(1, -1).cpu().numpy(), 3)
        landmarks = self.landmarks[batch.rows[: len(reals)].cpu().numpy()]
        made = [
            quadruple(real, donor, fake, points, rng)
            for real, donor, fake, points in zip(reals, donors, fakes, landmarks, strict=True)
        ]
        return torch.from_numpy(np.stack(made, 1)).to(batch.inputs).movedim(-1, 2) / 255

    def features(self, pixels: Tensor) -> Tensor:
        return self.adapter(self.backbone.forward_features(channels_last(self.normalize(pixels))))

    def classify(self, maps: Tensor) -> tuple[Tensor, list[Tensor]]:
        """The final logits, and each attribute's."""
        attributes = [attribute(maps) for attribute in self.attribute_heads]
        expanded = [expand(x) for expand, x in zip(self.expanders, attributes, strict=True)]
        return self.head(maps * self.gate(torch.cat([*expanded, maps], 1))), attributes

    def loss(self, batch: Batch) -> Tensor:
        pixels = self.quadruples(batch)
        stages = self.features(pixels.flatten(0, 1)).unflatten(0, (4, -1))
        alpha = pixels.new_empty(3, stages.shape[1]).uniform_(0.5, 2)
        shares = Beta(alpha, alpha).sample()
        targets = bridged(pixels.new_tensor(ATTRIBUTES)[:, None].expand(4, len(alpha.T), 3), shares)
        logits, attributes = self.classify(bridged(stages, shares))
        loss = classification_loss(logits, targets[:, 0]).mean()
        for k, transition in enumerate(self.transitions):
            loss = loss + classification_loss(attributes[k], targets[:, k]).mean()
            error = F.mse_loss(transition(stages[k]), stages[k + 1])
            loss = loss + self.settings.transition_weight * error
        return loss

    def score(self, inputs: Tensor, keys: Tensor) -> dict[str, Tensor]:
        return {"score": fake_probability(self.classify(self.features(inputs))[0])}
