"""A net's layers as they run fastest in training. Every form shares the net's own weights."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from spectrail.models.architectures import CompactCNN
from spectrail.models.deep_layers import Residual, SinglePrecision

#: Layers that need a 2D twin for pictures of one row, and those that take them as they are.
_ONE_DIMENSIONAL = (nn.Unflatten, nn.Conv1d, nn.MaxPool1d, nn.AvgPool1d)
_INDIFFERENT = (nn.Sequential, Residual, SinglePrecision, nn.Identity, nn.ReLU, nn.BatchNorm1d)


def training_form(net: nn.Module, device: torch.device, mixed: bool) -> Callable[[Tensor], Tensor]:
    """If `mixed`, the convolutions run in bfloat16. The dense layers after them never do."""
    layers = list(net.children())
    end = next((at for at, layer in enumerate(layers) if isinstance(layer, nn.Flatten)), 0)
    if not end or device.type not in ("cpu", "cuda"):
        return net
    body: nn.Module = nn.Sequential(*layers[:end])
    head = nn.Sequential(*layers[end:])
    if isinstance(net, CompactCNN) and device.type == "cpu":
        from spectrail.models.compact_body import CompactBody

        parts: list[Any] = layers
        compact = CompactBody(parts[0].unflattened_size[1], parts[1], parts[3])
        return lambda inputs: head(compact(inputs))
    if all(isinstance(part, _ONE_DIMENSIONAL + _INDIFFERENT) for part in body.modules()):
        body = _for_pictures(body)

    def in_mixed_precision(inputs: Tensor) -> Any:
        # A CUDA graph must record the casts of the weights, so they are not cached.
        with torch.autocast(device.type, torch.bfloat16, cache_enabled=False):
            maps = body(inputs)
        return head(maps.float())

    return in_mixed_precision if mixed else nn.Sequential(body, head)


class _OneRow(nn.Module):
    """A 1D layer on pictures of one row, which can be laid out channels last as 1D maps cannot."""

    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.layer: Any = layer

    def forward(self, maps: Tensor) -> Tensor:
        layer = self.layer
        if isinstance(layer, nn.Unflatten):
            return maps[:, None, :, None].permute(0, 3, 1, 2)
        size, stride, padding = (
            [down, np.ravel(getattr(layer, name)).item()]
            for down, name in ((1, "kernel_size"), (1, "stride"), (0, "padding"))
        )
        if isinstance(layer, nn.Conv1d):
            weight = layer.weight[:, :, None].contiguous(memory_format=torch.channels_last)
            spacing = (1, layer.dilation[0])
            return functional.conv2d(
                maps, weight, layer.bias, stride, padding, spacing, layer.groups
            )
        if isinstance(layer, nn.MaxPool1d):
            return functional.max_pool2d(maps, size, stride, padding, ceil_mode=layer.ceil_mode)
        return functional.avg_pool2d(maps, size, stride, padding, layer.ceil_mode)


def _for_pictures(layer: nn.Module) -> nn.Module:
    """A twin in training mode, with 2D layers for the 1D ones."""
    if isinstance(layer, _ONE_DIMENSIONAL):
        return _OneRow(layer)
    twin = copy.copy(layer)
    if isinstance(layer, nn.BatchNorm1d):
        twin.__class__ = nn.BatchNorm2d
    twin._modules = {name: _for_pictures(child) for name, child in layer.named_children()}
    twin.training = True
    return twin
