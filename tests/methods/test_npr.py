import pytest
import torch

from harness.method import Progress, Task
from methods.npr import NPR, neighbouring_pixel_relationships
from tests.toy import trained_count


def test_parameter_counts_and_map_sizes():
    method = NPR(NPR.Settings(), Task())
    assert trained_count(method) == 1_437_761
    parts = method.network[:4], method.network[4], method.network[5]
    assert list(map(trained_count, parts)) == [1_856, 215_808, 1_219_584]
    assert method.network(torch.zeros(2, 3, 32, 32)).shape == (2, 512, 4, 4)


def test_each_cell_loses_its_top_left_pixel():
    x = torch.tensor([[3.0, 6, 1, 1], [0, 9, 4, 1]])
    assert neighbouring_pixel_relationships(x).tolist() == [[0, 2, 0, 0], [-2, 4, 2, 0]]


def test_rate_falls_after_epochs_10_and_20():
    method = NPR(NPR.Settings(), Task())
    factors = [method.lr_factor(Progress(0, 1, epoch, 50)) for epoch in (0, 10, 11, 20, 21)]
    assert factors == pytest.approx([1, 1, 0.9, 0.9, 0.81])
