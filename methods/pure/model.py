"""PURE: a tuned CLIP feature x, its semantic part s, and a classifier on s's prototypes."""

from functools import partial

from torch import Tensor, nn

from harness.backbones.clip import ClipTower
from harness.backbones.clip_checkpoint import unfreeze
from harness.backbones.cnn import CnnEncoder
from harness.backbones.transformer import ATTENTION
from harness.features import transforms as T
from harness.features.captions import blip_captions, vocabulary_captions
from harness.method import Batch, Method, Need, Progress, Recipe, Task, TrainingSet
from methods.blocks import classification_loss, fake_probability, mlp
from methods.lora import LoRA
from methods.pure.csg import Csg, GaussianEncoder, ImageDecoder
from methods.pure.mixture import PrototypeMixture, bridge
from methods.pure.prompts import Prompts
from methods.pure.settings import PureSettings
from methods.schedules import cosine


class PURE(Method):
    Settings = PureSettings
    settings: PureSettings

    def __init__(self, settings: PureSettings, task: Task) -> None:
        super().__init__(settings, task)
        self.categories = task.contents
        self.test_transforms = T.clip_geometry(settings.resolution)
        self.train_transforms = *self.test_transforms, T.Flip()
        self.encoder = _clip(settings) if settings.encoder == "clip" else CnnEncoder(settings.cnn)
        width = self.encoder.width
        if isinstance(self.encoder, ClipTower):
            self.frozen = self.encoder.stored_prefix(settings.views)
            width = self.encoder.embedding_width
        self.prompts: Prompts | None = None
        self.semantic = (
            _csg(settings, width) if settings.csg else nn.Linear(width, settings.semantic_width)
        )
        self.mixture = _mixture(settings, len(task.contents)) if settings.mixture else None
        self.classifier = mlp(settings.semantic_width, settings.hidden_width, 2)

    @classmethod
    def needs(cls, settings: Recipe) -> set[Need]:
        assert isinstance(settings, PureSettings)
        needs: set[Need] = set()
        if settings.mixture or (settings.encoder == "clip" and settings.captioner != "blip"):
            needs.add("content")
        if settings.csg and settings.reconstruct == "image":
            needs.add("pixels")
        return needs

    def prepare(self, train: TrainingSet) -> None:
        if self.settings.encoder == "clip":
            self.prompts = Prompts(self.settings.backbone, self.captions(train), train.label)

    def captions(self, train: TrainingSet) -> list[str]:
        settings = self.settings
        if settings.captioner == "blip":
            return blip_captions(train.images, settings.blip)
        if settings.captioner == "clip-vocabulary":
            return vocabulary_captions(
                train.images, settings.backbone, settings.resolution, self.categories
            )
        assert train.content is not None
        return [self.categories[position] for position in train.content.tolist()]

    def feature(self, inputs: Tensor) -> Tensor:
        pooled = self.encoder(inputs)
        return self.encoder.project(pooled) if isinstance(self.encoder, ClipTower) else pooled

    def loss(self, batch: Batch) -> Tensor:
        settings = self.settings
        x = self.feature(batch.inputs)
        l_clip = self.prompts.loss(x, batch.rows) if self.prompts else 0.0
        if isinstance(self.semantic, Csg):
            # The feature is a detached target, or the encoder could win by shrinking it.
            target = x.detach() if batch.pixels is None else batch.pixels
            s, l_dis = self.semantic.disentangle(x, target)
        else:
            s, l_dis = self.semantic(x).float(), x.new_zeros(())
        l_cls = classification_loss(self.classifier(self.align_in_training(s, batch)), batch.label)
        return (
            l_clip
            + settings.disentanglement_weight * l_dis
            + settings.classification_weight * l_cls
        )

    def align_in_training(self, s: Tensor, batch: Batch) -> Tensor:
        if self.mixture is None:
            return s
        assert batch.content is not None
        self.mixture.remember(s, batch.content)
        if batch.progress.epoch < self.settings.warmup_epochs:
            return s
        self.mixture.fit(self.settings.em_steps)
        blind = self.settings.training_responsibilities == "blind"
        return bridge(s, self.mixture.align(s, None if blind else batch.content))

    def score(self, inputs: Tensor, keys: Tensor) -> dict[str, Tensor]:
        s = self.semantic(self.feature(inputs)).float()
        if self.mixture is not None and self.mixture.started:
            s = self.mixture.align(s)  # Blind: the true category would be the shortcut itself.
        return {"score": fake_probability(self.classifier(s))}

    def lr_factor(self, progress: Progress) -> float:
        return cosine(progress)

    @property
    def selectable(self) -> bool:
        return self.mixture is None or bool(self.mixture.started)


def _clip(settings: PureSettings) -> ClipTower:
    tower = ClipTower(settings.backbone, settings.resolution, settings.adapt_blocks)
    if settings.tuning == "lora":
        tower.adapt(ATTENTION, partial(LoRA, rank=settings.lora_rank, alpha=settings.lora_alpha))
    else:
        unfreeze(tower.adapted_blocks if tower.prefix_blocks else tower)
    return tower


def _csg(settings: PureSettings, width: int) -> Csg:
    hidden, latent = settings.hidden_width, settings.semantic_width + settings.nuisance_width
    from_image = settings.reconstruct == "image"
    return Csg(
        semantic=GaussianEncoder(width, hidden, settings.semantic_width),
        nuisance=GaussianEncoder(width, hidden, settings.nuisance_width),
        decoder=ImageDecoder(latent, settings.resolution)
        if from_image
        else mlp(latent, hidden, width),
        beta=settings.beta,
    )


def _mixture(settings: PureSettings, categories: int) -> PrototypeMixture:
    return PrototypeMixture(
        (categories, settings.k, settings.semantic_width),
        settings.bank_size,
        settings.fairness,
        settings.variance_floor,
        shared=settings.prototypes == "shared",
    )
