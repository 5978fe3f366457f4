"""Checkpoints as safetensors. They hold what training changes, and no frozen weight."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save as serialized
from torch import Tensor, nn
from torch.optim import Optimizer

from harness.errors import FlipbenchError
from harness.files import FORMAT, check_format, replacing

Tensors = dict[str, Tensor]


def trained_state(model: nn.Module) -> Tensors:
    """The parameters that train, and the persistent buffers."""
    return {
        name: tensor.detach()
        for name, tensor in model.state_dict(keep_vars=True).items()
        if tensor.requires_grad or not isinstance(tensor, nn.Parameter)
    }


def load_trained_state(model: nn.Module, state: Tensors) -> None:
    expected = {name: tensor.shape for name, tensor in trained_state(model).items()}
    found = {name: tensor.shape for name, tensor in state.items()}
    if differing := expected.items() ^ found.items():
        raise FlipbenchError(
            f"the checkpoint does not fit this method at '{min(differing)[0]}'; "
            "load it with the settings that it was trained with"
        )
    model.load_state_dict(state, strict=False)


def optimizer_state(optimizer: Optimizer) -> Tensors:
    return {
        f"{position}.{name}": value
        for position, state in optimizer.state_dict()["state"].items()
        for name, value in state.items()
    }


def load_optimizer_state(optimizer: Optimizer, tensors: Tensors) -> None:
    parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    state: dict[int, Tensors] = {}
    for key, value in tensors.items():
        position, _, name = key.partition(".")
        # A fused optimiser assumes that its state is laid out like the parameter.
        if value.shape == (parameter := parameters[int(position)]).shape:
            value = torch.empty_like(parameter, dtype=value.dtype).copy_(value)
        state.setdefault(int(position), {})[name] = value
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})


def save(path: Path, record: dict[str, Any], **groups: Tensors) -> None:
    tensors = {
        f"{group}/{name}": tensor.cpu().contiguous()
        for group, members in groups.items()
        for name, tensor in members.items()
    }
    metadata = {"flipbench": json.dumps({"format": FORMAT, **record})}
    with replacing(path) as temporary:
        temporary.write_bytes(serialized(tensors, metadata))  # `save_file` hides an error's number.


def load(path: Path, group: str) -> Tensors:
    with safe_open(path, "pt") as file:
        names = [name for name in file.keys() if name.startswith(f"{group}/")]  # noqa: SIM118
        return {name.partition("/")[2]: file.get_tensor(name).clone() for name in names}


def load_record(path: Path) -> dict[str, Any]:
    with safe_open(path, "pt") as file:
        return check_format(json.loads(file.metadata()["flipbench"]), path)
