"""A linear layer that multiplies with oneDNN on x86 processors.

PyTorch's own uses MKL, which leaves AVX-512 unused on AMD's processors, and which lays a frozen
matrix out anew for every product. The operators here are the ones that `torch.compile` calls.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

ONEDNN = torch.backends.mkldnn.is_available() and (
    torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
)
# With more rows than this, laying a matrix out costs too little to be worth a second copy.
FEW_ROWS = 1024


@dataclass(frozen=True)
class _Layouts:
    weight: Tensor

    @cached_property
    def forward(self) -> Tensor:
        return torch.ops.mkldnn._reorder_linear_weight(self.weight, FEW_ROWS)

    @cached_property
    def backward(self) -> Tensor:
        return torch.ops.mkldnn._reorder_linear_weight(self.weight.T.contiguous(), FEW_ROWS)


_constants: dict[tuple[int, torch.Size], _Layouts] = {}


def constant(weight: Tensor) -> Tensor:
    """Declares that the matrix's memory never changes, so that it is laid out once a process."""
    _constants.setdefault((weight.data_ptr(), weight.shape), _Layouts(weight))
    return weight


def without_copies(model: nn.Module) -> None:
    """Gives up a tenth of the products' speed for the memory of the laid-out matrices."""
    for layer in model.modules():
        if isinstance(layer, Linear):
            layer.copies = False


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None, copies: bool = True) -> Tensor:
    if ONEDNN and x.is_cpu and x.dtype == torch.float and not torch.is_autocast_enabled("cpu"):
        rows = _Product.apply(x.reshape(-1, x.shape[-1]).contiguous(), weight, bias, copies)
        return rows.unflatten(0, x.shape[:-1]) if x.ndim > 1 else rows[0]
    return F.linear(x, weight, bias)


class Linear(nn.Linear):
    copies = True

    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias, self.copies)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None, copies: bool) -> Tensor:
        worthwhile = copies and len(x) <= FEW_ROWS and not weight.requires_grad
        ctx.layouts = worthwhile and _constants.get((weight.data_ptr(), weight.shape))
        ctx.save_for_backward(x if weight.requires_grad else None, weight)
        return _times_transpose(x, ctx.layouts.forward if ctx.layouts else weight, bias)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight), (of_x, of_weight, of_bias, _) = ctx.saved_tensors, ctx.needs_input_grad
        gradient = gradient.contiguous()
        return (
            _times_transpose(gradient, ctx.layouts.backward if ctx.layouts else weight.T)
            if of_x
            else None,
            _times_transpose(gradient.T, x.T) if of_weight else None,
            gradient.sum(0) if of_bias else None,
            None,
        )


def _times_transpose(left: Tensor, right: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(left, right, bias, "none", [], "")
