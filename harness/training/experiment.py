"""One method with one seed on one split. This and all that it imports go into a cell's key."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from harness.device import Device, seed_everything
from harness.features.feed import Feed
from harness.features.images import ImageSet
from harness.method import Method, Recipe
from harness.scoring.scorer import score
from harness.training import labels
from harness.training.loop import Epoch, Trainer, Validation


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
        self.needs = labels.needs_of(method_class, settings)
        labels.require(self.needs, self.part("train"))
        self.task = labels.task_of(self.needs, self.part("train"))
        seed_everything(seed)
        self.method = method_class(settings, self.task).to(device.kind)

    def train(self, state_file: Path, label: str) -> list[Epoch]:
        """A method that has nothing to train, such as a released model, has no epochs."""
        if not any(parameter.requires_grad for parameter in self.method.parameters()):
            return []
        return self.trainer().fit(state_file, label)

    def trainer(self) -> Trainer:
        train, val = self.part("train"), self.part("val")
        if self.method.settings.shuffle_labels:
            # Validation too, or selection would leak the true labels.
            train, val = labels.shuffled(train, self.seed), labels.shuffled(val, self.seed)
        return Trainer(
            self.method,
            labels.training_set(self.needs, self.task, train, self.images(train)),
            Validation(
                self.images(val),
                val["label"].to_numpy(),
                labels.groups(val) if "group" in self.needs else None,
            ),
            self.seed,
            self.feed,
        )

    def predict(self, label: str) -> pd.DataFrame:
        tables = []
        for split in ("val", "test"):
            part = self.part(split)
            seed_everything(self.seed)
            columns = score(self.method, self.feed(self.images(part)), f"{label}, {split}")
            identity = {"id": part["id"].to_numpy(), "seed": self.seed, "split": split}
            tables.append(pd.DataFrame(identity | columns))
        return pd.concat(tables).sort_values("id", ignore_index=True)

    def feed(self, images: ImageSet, training: bool = False) -> Feed:
        return Feed(self.method, images, training)

    def part(self, split: str) -> pd.DataFrame:
        return self.rows[self.rows["split"] == split]

    def images(self, part: pd.DataFrame) -> ImageSet:
        return ImageSet(part["sha256"].tolist(), self.read, self.device)
