"""One method with one seed on one split. This and all that it imports go into a cell's key."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd
import torch

from harness.device import Device, seed_everything
from harness.features.feed import Feed
from harness.features.images import ImageSet
from harness.method import Method, Recipe, Task, TrainingSet
from harness.scoring.scorer import score
from harness.training.loop import Epoch, Trainer


class Experiment:
    def __init__(
        self,
        method_class: type[Method],
        settings: Recipe,
        seed: int,
        rows: pd.DataFrame,
        read: Callable[[str], bytes],
        device: Device,
    ) -> None:
        self.seed, self.read, self.device = seed, read, device
        # Ids spell out the label. In the order of their hashes, batches say nothing about it.
        self.rows = rows.sort_values("sha256")
        self.needs_content = "content" in method_class.needs(settings)
        contents = sorted(set(self._part("train")["content"])) if self.needs_content else []
        self.task = Task(tuple(contents))
        seed_everything(seed)
        self.method = method_class(settings, self.task).to(device.kind)

    def train(self, state_file: Path, label: str) -> list[Epoch]:
        train, val = self._part("train"), self._part("val")
        content = None
        if self.needs_content:
            positions = [self.task.contents.index(name) for name in train["content"]]
            content = self.device.put(torch.tensor(positions))
        labels = self.device.put(torch.tensor(train["label"].tolist()))
        training_set = TrainingSet(self._images(train), labels, content)
        trainer = Trainer(
            self.method, training_set, self._images(val), val["label"].to_numpy(), self.seed
        )
        return trainer.fit(state_file, label)

    def predict(self, label: str) -> pd.DataFrame:
        tables = []
        for split in ("val", "test"):
            part = self._part(split)
            seed_everything(self.seed)
            columns = score(self.method, Feed(self.method, self._images(part)), f"{label}, {split}")
            identity = {"id": part["id"].to_numpy(), "seed": self.seed, "split": split}
            tables.append(pd.DataFrame(identity | columns))
        return pd.concat(tables).sort_values("id", ignore_index=True)

    def _part(self, split: str) -> pd.DataFrame:
        return self.rows[self.rows["split"] == split]

    def _images(self, part: pd.DataFrame) -> ImageSet:
        return ImageSet(part["sha256"].tolist(), self.read, self.device)
