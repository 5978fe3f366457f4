"""The simple rivals on flipguard's own features, so that it is not their features that lose."""

from typing import Literal

from torch import Tensor, nn

from harness.method import Method, Task, TrainingSet
from methods.dfr import DFR
from methods.probe import LinearProbe
from methods.traces import TraceRecipe, Traces


class TraceProbe(LinearProbe):
    class Settings(TraceRecipe, LinearProbe.Settings):
        library: Literal["clip-tower"] = "clip-tower"

    def __init__(self, settings: Settings, task: Task, heads: int = 1) -> None:
        Method.__init__(self, settings, task)  # The probe's own features would go unused.
        self.traces = Traces(settings)
        self.train_transforms = self.test_transforms = self.traces.transforms
        self.frozen = self.traces.frozen
        self.head = nn.Linear(self.traces.width, heads)
        nn.init.zeros_(self.head.weight)

    def prepare(self, train: TrainingSet) -> None:
        self.traces.fit(train.images)

    def forward(self, features: Tensor) -> Tensor:
        return self.head(self.traces(features))


class TraceDFR(DFR, TraceProbe):
    class Settings(TraceProbe.Settings, DFR.Settings):
        pass
