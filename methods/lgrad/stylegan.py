"""StyleGAN's discriminator for 256 px images, laid out like the file that LGrad's authors host."""

import math
import re
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from harness.outside.weights import load_released

SIDE = 256
WIDTHS = 64, 128, 256, 512, 512, 512, 512
UNUSED = re.compile(r"lod|input[1-6]\..*|.*\.blur\.kernel")


class Equalised(nn.Module):
    """A convolution, or a linear layer, whose stored weights are scaled as it runs."""

    def __init__(self, *shape: int, gain: float = 2.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(shape))
        self.bias = nn.Parameter(torch.zeros(shape[0]))
        self.scale = math.sqrt(gain / math.prod(shape[1:]))

    def forward(self, x: Tensor) -> Tensor:
        weight = self.weight * self.scale
        if weight.ndim == 2:
            return F.linear(x, weight, self.bias)
        return F.conv2d(x, weight, self.bias, padding="same")


def blur(maps: Tensor) -> Tensor:
    taps = maps.new_tensor([1, 2, 1]) / 4
    channels = maps.shape[1]
    return F.conv2d(maps, taps.outer(taps).expand(channels, 1, 3, 3), padding=1, groups=channels)


def activated(x: Tensor) -> Tensor:
    return F.leaky_relu(x, 0.2)


class Discriminator(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.from_rgb = Equalised(WIDTHS[0], 3, 1, 1)
        self.layers = nn.ModuleList()
        for inputs, outputs in pairwise(WIDTHS):
            self.layers += [Equalised(inputs, inputs, 3, 3), Equalised(outputs, inputs, 3, 3)]
        self.layers += [Equalised(512, 513, 3, 3), Equalised(512, 8192), Equalised(1, 512, gain=1)]

    def forward(self, pixels: Tensor) -> Tensor:
        *blocks, last, hidden, output = self.layers
        maps = activated(self.from_rgb(2 * pixels - 1))
        for first, second in zip(blocks[::2], blocks[1::2], strict=True):
            maps = activated(F.avg_pool2d(second(blur(activated(first(maps)))), 2))
        # The minibatch's deviation, as it is for the official batch of one image.
        maps = F.pad(maps, (0, 0, 0, 0, 0, 1), value=1e-4)
        return output(activated(hidden(activated(last(maps)).flatten(1))))


def released_discriminator(name: str) -> Discriminator:
    def rename(key: str) -> str | None:
        if UNUSED.fullmatch(key):
            return None
        return key.replace("input0", "from_rgb").replace("layer", "layers.")

    network = Discriminator()
    load_released(network, name, rename)
    return network
