"""Weights that authors released as a PyTorch file."""

import pickle
from collections.abc import Callable

import torch
from torch import nn

from harness.backbones.weights import named_file
from harness.errors import FlipbenchError


def load_released(
    module: nn.Module, name: str, rename: Callable[[str], str | None] = lambda key: key
) -> None:
    """Loads `file:PATH` strictly and freezes the module. `rename` gives None for a key to skip."""
    path = named_file(name)
    try:
        released = torch.load(path, "cpu", weights_only=True)
        state = {ours: value for key, value in released.items() if (ours := rename(key))}
        found = {key: value.shape for key, value in state.items()}
    except (pickle.UnpicklingError, RuntimeError, EOFError, AttributeError, IndexError) as error:
        raise FlipbenchError(
            f"{path} is not a plain PyTorch file of tensors; download the released weights again"
        ) from error
    expected = {key: value.shape for key, value in module.state_dict().items()}
    if differing := expected.items() ^ found.items():
        key = min(differing)[0]
        has, needs = (tuple(x[key]) if key in x else "nothing" for x in (found, expected))
        raise FlipbenchError(
            f"{path} has {has} for '{key}', and the model needs {needs}; "
            "name the backbone and the sizes that these weights were trained with"
        )
    module.load_state_dict(state)
    module.requires_grad_(False)
