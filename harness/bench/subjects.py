"""What the benchmark times: the shipped registry, on random weights and generated images."""

import json
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from safetensors.torch import save_file

from harness.backbones.clip_checkpoint import CONFIG_FILE, WEIGHTS_FILE
from harness.backbones.weights import LOCAL, UNTRAINED
from harness.config import Config, Overrides, parse_yaml
from harness.conformance.task import even_task
from harness.device import Device, seed_everything
from harness.registry import resolve
from harness.running.costs import Sizes
from harness.running.worker import checked_settings
from harness.workspace.create import template

# By profile: open_clip's name of the backbone, and the side and format of the dataset's images.
STAND_INS = {
    "cifake": ("ViT-B-32-quickgelu", 32, "JPEG"),
    "paper": ("ViT-L-14-quickgelu", 256, "PNG"),
}


@dataclass(frozen=True)
class Subjects:
    folder: Path
    profile: str
    device: Device

    @cached_property
    def config(self) -> Config:
        return Config.model_validate(parse_yaml(template("params.yaml")))

    def settings(self, name: str, **changes: Any) -> tuple[Any, Any]:
        entry = resolve(self.config, name)
        overrides = entry.settings(self.config, self.profile)
        kind, settings = checked_settings(entry, overrides | changes, self.profile)
        untrained = {key: self._untrained(key, value) for key, value in settings}
        return kind, settings.model_copy(update=untrained)

    def arguments(self, name: str, sizes: Sizes, seed: int = 0, **changes: Any) -> tuple[Any, ...]:
        """Those of an experiment."""
        rows, images = _task(sizes, *STAND_INS[self.profile][1:])
        rows = rows.drop(columns=["landmarks", "source"])  # As CIFAKE has none.
        return *self.settings(name, **changes), seed, rows, images.__getitem__, self.device

    def one_batch(self, name: str, test: int, **changes: Any) -> tuple[Any, ...]:
        """Those of an experiment whose training set is one batch."""
        batch_size = self.settings(name, **changes)[1].batch_size
        return self.arguments(name, Sizes(batch_size, 4, test), **changes)

    def _untrained(self, setting: str, value: Any) -> Any:
        if setting == "backbone":
            return _random_clip(STAND_INS[self.profile][0], self.folder)
        if setting in ("cnn", "gradient_network"):
            return UNTRAINED + value.rpartition("/")[2].removeprefix("timm:").partition(".")[0]
        return value


@cache
def _task(sizes: Sizes, side: int, kind: str) -> Any:
    return even_task(*sizes, side, kind)


@cache
def _random_clip(architecture: str, parent: Path) -> str:
    from open_clip import CLIP, OPENAI_DATASET_MEAN, OPENAI_DATASET_STD, get_model_config

    model, folder = get_model_config(architecture), parent / architecture
    preprocess: Overrides = {"mean": OPENAI_DATASET_MEAN, "std": OPENAI_DATASET_STD}
    folder.mkdir()
    (folder / CONFIG_FILE).write_text(
        json.dumps({"model_cfg": model, "preprocess_cfg": preprocess})
    )
    seed_everything(0)
    save_file(CLIP(**model).state_dict(), folder / WEIGHTS_FILE)
    return f"{LOCAL}{folder}"
