"""Tuned weights, stored as each matrix's difference from the base model's, in a byte a number."""

from typing import Any

import torch
from torch import Tensor, nn


def differences(tuned: nn.Module, fresh: nn.Module, prefix: str, levels: int) -> dict[str, Tensor]:
    """The matrices under `prefix` get so many `levels` each way. Other weights are kept whole."""
    base = dict(fresh.named_parameters())
    tensors: dict[str, Tensor] = {}
    for name, weight in tuned.named_parameters():
        if weight.requires_grad and name.startswith(prefix) and weight.dim() == 2:
            change = weight.detach() - base[name].detach()
            step = change.abs().amax(1, keepdim=True).clamp(min=1e-9) / levels
            tensors |= {name: (change / step).round().to(torch.int8), f"{name}.step": step}
        elif weight.requires_grad:
            tensors[name] = weight.detach().half()
    return tensors


def apply_differences(fresh: nn.Module, stored: Any) -> None:
    """`stored` is an open safetensors file."""
    with torch.no_grad():
        for name, weight in fresh.named_parameters():
            if weight.requires_grad:
                tensor = stored.get_tensor(name)
                if tensor.dtype is torch.int8:
                    tensor = weight + tensor * stored.get_tensor(f"{name}.step")
                weight.copy_(tensor)
