"""A linear layer for wide matrices."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

# PyTorch multiplies with MKL, which leaves AVX-512 unused on AMD's processors. oneDNN uses it.
ONEDNN = torch.backends.mkldnn.is_available() and (
    torch.backends.cpu.get_cpu_capability() == "AVX512"
)


class Linear(nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        if ONEDNN and x.is_cpu and x.dtype == torch.float and not torch.is_autocast_enabled("cpu"):
            return F.linear(x.to_mkldnn(), self.weight, self.bias).to_dense()
        return super().forward(x)
