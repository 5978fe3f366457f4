"""The baseline does the same maths as we do."""

import pandas as pd
import pytest
import torch

from harness.bench.plain.experiment import PlainExperiment, stock_products
from harness.bench.plain.tower import PlainTower
from tests.toy import trained, trained_count

pytestmark = pytest.mark.filterwarnings("ignore:This (process|DataLoader)")

# Dropout is drawn for other shapes where the baseline computes more tokens, or loops.
WITHOUT_DROPOUT = {"dicome", "recce"}


@pytest.mark.parametrize(
    "name",
    "unifd rine d3 dicome effort gend pure fatformer cnnspot lgrad recce ucf pfg".split(),  # noqa: SIM905
)
def test_both_train_to_the_same_scores(workspace, monkeypatch, name):
    if name in WITHOUT_DROPOUT:
        monkeypatch.setattr(torch.nn.Dropout, "forward", lambda self, x: x)
    settings = {"steps": 6, "lr": 3e-4}
    ours = trained(name, **settings)
    with stock_products():
        plain = trained(name, kind=PlainExperiment, **settings)
        plain_scores = plain.predict("")

    assert trained_count(plain.method) == trained_count(ours.method)
    uses_clip = hasattr(ours.method.settings, "backbone")
    assert any(isinstance(module, PlainTower) for module in plain.method.modules()) == uses_clip
    losses = [epoch.train_loss for epoch in ours.history]
    assert [epoch.train_loss for epoch in plain.history] == pytest.approx(losses, rel=1e-3)
    pd.testing.assert_frame_equal(plain_scores, ours.predict(""), atol=2e-4, rtol=0)
