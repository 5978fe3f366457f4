"""The work that the official code of a method does and ours skips, put back."""

from itertools import product

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from harness.method import Method
from methods.fatformer import FatFormer
from methods.fatformer.prompts import WORDS, Prompts
from methods.pfg import PFG
from methods.recce import RECCE
from methods.ucf import UCF


class PaddedPrompts(nn.Module):
    """FatFormer's two prompts at the text tower's full length, one image after another."""

    def __init__(self, ours: Prompts) -> None:
        super().__init__()
        self.tower = ours.tower
        self.ids = self.tower.tokenize(WORDS).to(ours.start.device)

    def forward(self, context: Tensor) -> Tensor:
        tower, words = self.tower, self.tower.vocabulary[self.ids]
        length, end = tower.context_length, context.shape[1] + words.shape[1] - 1
        causal = torch.ones(length, length, dtype=torch.bool, device=context.device).tril()
        texts = []
        for own in context:
            tokens = torch.cat([words[:, :1], own.expand(2, -1, -1), words[:, 1:]], 1)
            tokens = F.pad(tokens, (0, 0, 0, length - end - 1)) + tower.positions
            texts.append(tower(tokens, causal, (slice(None), torch.tensor(end))))
        return torch.stack(texts)


class PositionByPosition(nn.Module):
    """RECCE's graph reasoning, as a loop."""

    def __init__(self, ours: nn.Module) -> None:
        super().__init__()
        self.graph = ours

    def forward(self, *maps: Tensor) -> Tensor:
        side = maps[0].shape[2]
        cells = [x.unflatten(3, (side, -1)).unflatten(2, (side, -1)) for x in maps]
        outputs = [
            self.graph(*(x[:, :, row, :, column] for x in cells))
            for row, column in product(range(side), repeat=2)
        ]
        return torch.cat(outputs, 2).view(maps[0].shape)


def restore(method: Method) -> None:
    if isinstance(method, FatFormer):
        method.set_submodule("prompts", PaddedPrompts(method.prompts))
    elif isinstance(method, RECCE):
        method.set_submodule("graph", PositionByPosition(method.graph))
    elif isinstance(method, UCF | PFG):
        unread = [method.content_encoder]
        unread += [method.group_encoder] if isinstance(method, PFG) else []

        def run_unread(encoder: nn.Module, inputs: tuple[Tensor]) -> None:
            for other in () if encoder.training else unread:
                other(*inputs)

        method.forgery_encoder.register_forward_pre_hook(run_unread)
