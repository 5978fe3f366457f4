"""A detector that is a Python function from images to P(fake)."""

from collections.abc import Callable
from importlib import import_module

import numpy as np
import pandas as pd
from PIL import Image
from pydantic import Field, PositiveInt

from harness.datasets.decoding import decode
from harness.device import seed_everything
from harness.errors import FlipbenchError
from harness.progress import progress_bar
from harness.registry import module_of
from harness.scoring.source import Source
from harness.validation import Strict

Detect = Callable[[list[Image.Image]], object]


def in_batches(
    detect: Detect, hashes: pd.Series, read: Callable[[str], bytes], batch_size: int
) -> np.ndarray:
    scores = []
    for start in progress_bar("scoring", "batch", range(0, len(hashes), batch_size)):
        images = [decode(read(sha256)) for sha256 in hashes.iloc[start : start + batch_size]]
        scores.append(np.asarray(detect(images), float))
        if scores[-1].shape != (len(images),):
            raise FlipbenchError(
                f"the detector gave the shape {scores[-1].shape} for {len(images)} images; "
                "return one P(fake) an image"
            )
    return np.concatenate(scores)


class Function(Source):
    class Settings(Strict):
        function: str = Field(pattern=r"^python:\w+(\.\w+)+$")
        batch_size: PositiveInt = 32

    settings: Settings

    def scores(self, rows: pd.DataFrame, read: Callable[[str], bytes], seed: int) -> np.ndarray:
        path = self.settings.function.removeprefix("python:")
        detect = getattr(import_module(module_of(path)), path.rpartition(".")[2], None)
        if not callable(detect):
            raise FlipbenchError(f"there is no function '{path}'; correct `function`")
        seed_everything(seed)
        return in_batches(detect, rows["sha256"], read, self.settings.batch_size)
