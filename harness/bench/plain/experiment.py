"""An experiment with the same seeds, batches and losses as ours, and none of its savings."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from harness.backbones.clip import ClipTower
from harness.bench.plain import redundancies
from harness.bench.plain.feed import PlainFeed
from harness.bench.plain.tower import PlainTower
from harness.features.feed import Feed
from harness.features.images import ImageSet
from harness.training.experiment import Experiment
from harness.training.loop import Trainer


@contextmanager
def stock_products() -> Iterator[None]:
    """Our linear layers multiply as `nn.Linear` does. A plain experiment runs within this."""
    with patch("harness.backbones.linear.ONEDNN", False):
        yield


class PlainExperiment(Experiment):
    def __init__(self, *arguments: Any, workers: int = 2) -> None:
        super().__init__(*arguments)
        self.workers, method = workers, self.method
        towers = {name: x for name, x in method.named_children() if isinstance(x, ClipTower)}
        # LGrad's official code stores its gradient images too.
        self.stores = method.frozen is not None and not towers
        for name, tower in towers.items():
            assert not tower.prefix_blocks, "the official code adapts every block"
            method.set_submodule(
                name, PlainTower(tower, method.settings.model_dump()["resolution"])
            )
        redundancies.restore(method)

    def feed(self, images: ImageSet, training: bool = False) -> Feed:
        if self.stores:
            return super().feed(images, training)
        return PlainFeed(self.method, images, training, self.workers)

    def trainer(self) -> Trainer:
        trainer = super().trainer()
        for group in trainer.optimizer.param_groups:
            group["fused"] = None
        return trainer
