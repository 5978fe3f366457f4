"""PURE's settings: first what the paper states, then what we had to choose."""

from typing import Literal

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from harness.backbones.clip import AdaptedClipRecipe
from harness.features.captions import BLIP


class PureSettings(AdaptedClipRecipe):
    # Stated in the paper.
    captioner: Literal["blip", "clip-vocabulary", "category"] = "blip"
    blip: str = BLIP
    semantic_width: PositiveInt = 128
    nuisance_width: PositiveInt = 32
    beta: NonNegativeFloat = 0.1
    disentanglement_weight: NonNegativeFloat = 0.01
    classification_weight: NonNegativeFloat = 1.0

    # The paper's ablations.
    encoder: Literal["clip", "cnn"] = "clip"
    csg: bool = True
    mixture: bool = True

    # Ours: the text leaves these open.
    lr: PositiveFloat = 1e-4
    tuning: Literal["lora", "full"] = "lora"
    lora_rank: PositiveInt = 8
    lora_alpha: PositiveFloat = 16.0
    cnn: str = "hf-hub:timm/resnet50.a1_in1k@767268603ca0cb0bfe326fa87277f19c419566ef"
    hidden_width: PositiveInt = 256
    reconstruct: Literal["image", "feature"] = "image"
    k: PositiveInt = 3
    prototypes: Literal["per_category", "shared"] = "per_category"
    training_responsibilities: Literal["own_category", "blind"] = "own_category"
    fairness: NonNegativeFloat = 0.5
    variance_floor: PositiveFloat = 0.1
    bank_size: PositiveInt = 512
    em_steps: PositiveInt = 2
    warmup_epochs: PositiveInt = 1
