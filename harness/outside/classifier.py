"""A detector that is an image classifier in transformers' format."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import torch
from PIL import Image
from pydantic import PositiveInt

from harness.backbones.weights import HUB, hub_address, weights_folder
from harness.device import pick_device
from harness.errors import FlipbenchError, unknown
from harness.outside.function import in_batches
from harness.scoring.source import Source
from harness.validation import Strict


class Classifier(Source):
    class Settings(Strict):
        weights: str
        fake_label: str
        """Models order their classes either way, so it is named and never guessed."""
        batch_size: PositiveInt = 32

    settings: Settings

    def scores(self, rows: pd.DataFrame, read: Callable[[str], bytes], seed: int) -> np.ndarray:
        from transformers import AutoImageProcessor, AutoModelForImageClassification, logging

        logging.disable_progress_bar()
        logging.set_verbosity_error()
        weights, device = self.settings.weights, pick_device()
        folder = weights_folder(weights, "config.json", "preprocessor_config.json")
        name, revision = hub_address(weights) if weights.startswith(HUB) else (str(folder), None)
        options = {"revision": revision, "trust_remote_code": False}
        try:
            processor = AutoImageProcessor.from_pretrained(name, **options)
            model, loading = AutoModelForImageClassification.from_pretrained(
                name, use_safetensors=True, output_loading_info=True, dtype="float32", **options
            )
        except (OSError, ValueError) as error:
            raise FlipbenchError(
                f"transformers could not load '{weights}' ({type(error).__name__}); "
                "name an image classifier that has safetensors weights and no code of its own"
            ) from error
        if missing := loading["missing_keys"]:  # transformers would fill them at random.
            raise FlipbenchError(f"'{weights}' has no {min(missing)}; name a trained classifier")
        labels = {label: position for position, label in model.config.id2label.items()}
        if self.settings.fake_label not in labels:
            raise unknown("`fake_label`", self.settings.fake_label, labels)
        model.to(device.kind).eval()

        @torch.no_grad()
        def detect(images: list[Image.Image]) -> np.ndarray:
            logits = model(**processor(images, return_tensors="pt").to(device.kind)).logits.double()
            probabilities = logits.sigmoid() if len(labels) == 1 else logits.softmax(1)
            return probabilities[:, labels[self.settings.fake_label]].cpu().numpy()

        return in_batches(detect, rows["sha256"], read, self.settings.batch_size)
