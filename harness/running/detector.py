"""A stored cell as a function from images to scores. It needs the model, and not the dataset."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from safetensors import SafetensorError

from harness.config import Config
from harness.device import pick_device, seed_everything
from harness.errors import FlipbenchError
from harness.features.feed import Feed
from harness.features.images import Frozen, ImageSet
from harness.features.transforms import Transforms
from harness.method import Task
from harness.progress import say
from harness.running import worker
from harness.running.cells import Cell
from harness.running.data import Data
from harness.scoring.scorer import score
from harness.scoring.source import Source
from harness.training import checkpoint

Read = Callable[[str], bytes]
Detect = Callable[[list[str], Read], dict[str, np.ndarray]]


class PassingImages(ImageSet):
    """Seen once, so their frozen features are not stored."""

    def features(self, frozen: Frozen, transforms: Transforms, view: int = 0) -> np.ndarray:
        return self.computed(frozen, self.pixels(np.arange(len(self)), transforms))[frozen.output]


def load_detector(config: Config, cell: Cell) -> Detect:
    kind, settings = worker.checked(cell.row)
    if issubclass(kind, Source):
        if cell.row.method.role == "control" or not kind.scores_any_image:
            raise FlipbenchError(f"'{cell.row.method.name}' cannot score new images; name another")
        source = kind(settings)
        return lambda hashes, read: {
            "score": source.checked_scores(pd.DataFrame({"sha256": hashes}), read, cell.seed)
        }

    model, device = cell.folder / worker.MODEL, pick_device()
    if not model.exists():
        say(f"{cell}: its predictions are stored, but its model is not here; training it again")
        worker.compute(cell, Data(config).present(cell.row.split), predict=False)
    try:
        record, state = checkpoint.load_record(model), checkpoint.load(model, "model")
    except (SafetensorError, KeyError, TypeError) as error:
        raise FlipbenchError(f"{model} is damaged; delete it to train it again") from error
    task = Task(tuple(record.get("contents", ())), tuple(record.get("generators", ())))
    seed_everything(cell.seed)
    method = kind(settings, task).to(device.kind)
    checkpoint.load_trained_state(method, state)
    return lambda hashes, read: score(method, Feed(method, PassingImages(hashes, read, device)))
