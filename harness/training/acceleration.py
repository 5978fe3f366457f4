"""How a transformer's blocks run in a training step. Scoring always runs them as they are."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from harness.backbones.transformer import Block
from harness.device import Device

# Values in a batch's tokens: 32 images on ViT-L/14. Below it, compiling does not repay its time.
WORTH_COMPILING = 2**23


def accelerate(method: nn.Module, device: Device) -> None:
    if device.kind == "cuda":
        # Past a limit of graphs a block runs uncompiled, so earlier cells could change a number.
        torch.compiler.reset()
    elif not device.recompute:
        return
    for block in method.modules():
        if isinstance(block, Block):
            block.forward = _accelerated(block, device)  # type: ignore[method-assign]


def _accelerated(block: Block, device: Device) -> Callable[..., tuple[Tensor, Tensor]]:
    plain = type(block).forward
    # A GPU that lacks bf16 may be too old for the compiler as well.
    compiles = (device.kind, device.precision) == ("cuda", "bf16")
    compiled = torch.compile(plain, dynamic=False) if compiles else plain

    def forward(tokens: Tensor, class_only: bool = False, **options: Any) -> tuple[Tensor, Tensor]:
        if not (block.training and torch.is_grad_enabled()):
            return plain(block, tokens, class_only, **options)
        run = compiled if tokens.numel() >= WORTH_COMPILING and not class_only else plain
        if device.recompute:
            return checkpoint(run, block, tokens, class_only, use_reentrant=False, **options)
        return run(block, tokens, class_only, **options)

    return forward
