"""Each check must fail on a method that has its fault."""

import numpy as np
import pytest
import torch
from torch import nn

from harness.conformance.checks import conformance
from harness.device import Device
from harness.features import transforms as T
from harness.method import Method, Recipe
from methods.blocks import classification_loss
from tests.toy import edit_params


class Sound(Method):
    def __init__(self, settings, task):
        super().__init__(settings, task)
        self.train_transforms = self.test_transforms = T.clip_geometry(8)
        self.head = nn.Linear(3, 1)

    def forward(self, pixels):
        return self.head(10 * pixels.mean((2, 3)) - 4)

    def loss(self, batch):
        return classification_loss(self(batch.inputs), batch.label)

    def score(self, inputs, keys):
        return {"score": self(inputs)[:, 0].sigmoid()}


class Inverted(Sound):
    def score(self, inputs, keys):
        return {"score": 1 - super().score(inputs, keys)["score"]}


class TwoSigmoids(Sound):
    def score(self, inputs, keys):
        return {"score": super().score(inputs, keys)["score"].sigmoid()}


class UnusedLayer(Sound):
    def __init__(self, settings, task):
        super().__init__(settings, task)
        self.spare = nn.Linear(1, 1)


class BatchStatistics(Sound):
    def forward(self, pixels):
        return super().forward(pixels - pixels.mean(0) + 0.4)


class StateInAnAttribute(Sound):
    seen = 0

    def forward(self, pixels):
        self.seen += self.training
        return super().forward(pixels) + self.seen / 1000


class OwnGenerator(Sound):
    def loss(self, batch):
        return super().loss(batch) * torch.tensor(np.random.default_rng().random(len(batch.label)))


@pytest.mark.parametrize(
    ("kind", "failed"),
    [
        (Sound, []),
        (Inverted, ["higher", "learns"]),
        (TwoSigmoids, ["learns"]),
        (UnusedLayer, ["every"]),
        (BatchStatistics, ["a"]),
        (StateInAnAttribute, ["save", "two"]),
        (OwnGenerator, ["two"]),
    ],
)
def test_a_fault_fails_its_check(kind, failed):
    findings = conformance(kind, Recipe(lr=0.1, steps=40, batch_size=16), Device())
    assert [check.split()[0] for check, fault in findings.items() if fault] == failed


def test_the_command_fails_with_a_check(workspace, refusal):
    edit_params("methods.npr.profiles.demo.lr", 1e-9)
    assert "not conforming: npr" in refusal("conform --method npr --set steps=4")
