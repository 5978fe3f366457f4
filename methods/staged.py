"""An encoder that can be entered between its blocks: Xception, or a ResNet in its place."""

import torch
from pydantic import Field, PositiveFloat
from torch import Tensor, nn

from harness.backbones.cnn import timm_network
from harness.errors import FlipbenchError
from harness.method import Recipe

MIDDLE_BLOCKS = 8


class XceptionRecipe(Recipe):
    lr: PositiveFloat = 2e-4
    cnn: str = "timm:legacy_xception.tf_in1k"
    resolution: int = Field(256, ge=32)


class StagedEncoder(nn.Module):
    """Blocks have Xception's numbers. Block 12 includes the exit convolutions, without a ReLU."""

    def __init__(self, weights: str) -> None:
        super().__init__()
        net = timm_network(weights).to(memory_format=torch.channels_last)
        if hasattr(net, "block12"):
            self.stem2 = nn.Sequential(net.conv2, net.bn2, net.act2)
            blocks = [getattr(net, f"block{number}") for number in range(1, 12)]
            blocks.append(
                nn.Sequential(net.block12, net.conv3, net.bn3, net.act3, net.conv4, net.bn4)
            )
        elif hasattr(net, "maxpool") and hasattr(net, "layer4"):
            # Each part has the stride of Xception's. Layer 3 is spread over the middle blocks.
            self.stem2 = nn.Sequential(net.maxpool)
            first, *rest = net.layer3
            middle = [nn.Sequential() for _ in range(MIDDLE_BLOCKS)]
            for position, block in enumerate(rest):
                middle[(2 * position + 1) * (MIDDLE_BLOCKS - 1) // (2 * len(rest))].append(block)
            blocks = [net.layer1, net.layer2, first, *middle, net.layer4]
        else:
            raise FlipbenchError(f"`cnn` is '{weights}'; name legacy_xception or a ResNet")
        self.stem1 = nn.Sequential(net.conv1, net.bn1, net.act1)
        self.blocks = nn.ModuleList(blocks)

    def forward(self, x: Tensor, last: int = 12) -> Tensor:
        return self.through(1, last, self.stem2(self.stem1(x)))

    def through(self, first: int, last: int, maps: Tensor) -> Tensor:
        return nn.Sequential(*list(self.blocks)[first - 1 : last])(maps)

    @torch.no_grad()
    def shapes(self, side: int) -> list[torch.Size]:
        """(channels, side, side) after each half of the stem, in the middle, and at the end."""
        self.eval()
        first = self.stem1(torch.zeros(1, 3, side, side))
        second = self.stem2(first)
        middle = self.through(1, 3, second)
        last = self.through(12, 12, middle)
        return [maps.shape[1:] for maps in (first, second, middle, last)]
