import numpy as np
import torch

from harness.device import Device
from tests.toy import experiment


class PretendGpu(Device):
    def put(self, values):
        return torch.as_tensor(values)


def test_batches_that_are_prepared_ahead_are_the_same_and_in_order(workspace):
    run = experiment("dicome")
    images, transforms = run.images(run.part("train")), run.method.train_transforms
    order = np.random.default_rng(0).permutation(len(images))
    requests = [(order[:count], np.arange(count) + count) for count in (40, 1, 17, 64, 16, 3)]
    expected = list(images.stream(requests, transforms))
    images.device = PretendGpu("cuda")
    torch.testing.assert_close(list(images.stream(requests, transforms)), expected, atol=0, rtol=0)
