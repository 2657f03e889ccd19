"""Grad-CAM of every convolution, and guided gradients, from one pass through a net.

It serves any `nn.Sequential` over 1D or 2D maps, however its first layers fold the spectrum.
Selvaraju et al., ICCV 2017; Springenberg et al., ICLR 2015; Draelos and Carin, arXiv:2011.08891.
"""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from spectrail.spectra.arrays import Array

_CONVOLUTIONS = (nn.Conv1d, nn.Conv2d)
_ACTIVATIONS = ("relu", "silu", "gelu", "leaky_relu")


@dataclass(frozen=True)
class ActivationMaps:
    """Signed maps, first layer first: `coarse` at their own size, `layers` on the input's channels.

    `guided` holds the guided gradients, whose product with a layer's map is guided Grad-CAM.
    """

    coarse: list[Array]
    layers: list[Array]
    guided: Array | None


class _Guide(TorchFunctionMode):
    """Marks each activation, so that once `guiding`, it passes only positive gradients back."""

    guiding = False

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if func.__name__ in _ACTIVATIONS:
            result.register_hook(lambda slope: slope.clamp(min=0) if self.guiding else slope)
        return result


def flat_layers(net: nn.Module) -> Iterator[nn.Module]:
    if isinstance(net, nn.Sequential):
        for layer in net:
            yield from flat_layers(layer)
    else:
        yield net


def _convolves(layer: nn.Module) -> bool:
    inside = any(isinstance(part, _CONVOLUTIONS) for part in layer.modules())
    return inside and not getattr(layer, "reweighs", False)


def stage_ends(layers: list[nn.Module]) -> list[int]:
    """For each convolution or block of them, the last layer before its map is pooled or used."""
    ends, running = list[int](), False
    for index, layer in enumerate(layers):
        if _convolves(layer):
            ends.append(index)
            running = True
        elif "Pool" in type(layer).__name__ or isinstance(layer, nn.Flatten):
            running = False
        elif running:
            ends[-1] = index
    return ends


def activation_maps(
    net: nn.Module, inputs: Tensor, directions: Tensor, pooled: bool = True, guided: bool = False
) -> ActivationMaps:
    """Of `directions · net(inputs)`. Unless `pooled`, each position keeps its own gradient."""
    layers = list(flat_layers(net))
    ends, guide, values = stage_ends(layers), _Guide(), [inputs.detach().requires_grad_()]
    with guide if guided else nullcontext():
        for layer in layers:
            values.append(layer(values[-1]))
    maps = [values[end + 1] for end in ends]
    slopes = torch.autograd.grad(values[-1], maps, directions, retain_graph=True)
    coarse = []
    for own, slope in zip(maps, slopes, strict=True):
        weights = slope.mean(dim=tuple(range(2, own.ndim)), keepdim=True) if pooled else slope
        coarse.append((weights * own.detach()).sum(dim=1))

    # The first value that has the maps' shape is the picture. Its gradient unfolds a map.
    start = next(i for i, value in enumerate(values) if value.ndim == maps[0].ndim)
    picture, places = values[start], _places(layers[start : ends[-1] + 1], values[start:])
    spread = []
    for end, own in zip(ends, coarse, strict=True):
        fine = _enlarged(own, places[end - start], picture.shape[2:])[:, None].expand_as(picture)
        spread.append(
            torch.autograd.grad(picture, values[0], fine, retain_graph=True)[0].numpy(force=True)
        )
    guide.guiding, gradients = True, None
    if guided:
        gradients = torch.autograd.grad(values[-1], values[0], directions)[0].numpy(force=True)
    return ActivationMaps([own.numpy(force=True) for own in coarse], spread, gradients)


def _places(layers: list[nn.Module], values: list[Tensor]) -> list[list[Array]]:
    """After each layer, where along each side of the picture its positions are centred."""
    sides = np.array(values[0].shape[2:])
    first, step, places = np.zeros(len(sides)), np.ones(len(sides)), []
    for layer, value in zip(layers, values[1:], strict=False):
        before, sides = sides, np.array(value.shape[2:])
        window = next((part for part in layer.modules() if hasattr(part, "kernel_size")), None)
        if (before != sides).any():
            shift, stride = (before / sides - 1) / 2, before / sides
            if window is not None:
                shift = (np.array(window.kernel_size) - 1) / 2 - np.array(window.padding)
                stride = np.array(window.stride)
            first, step = first + shift * step, step * stride
        places.append([f + s * np.arange(n) for f, s, n in zip(first, step, sides, strict=True)])
    return places


def _enlarged(maps: Tensor, places: list[Array], sides: torch.Size) -> Tensor:
    for seen, side in zip(places, sides, strict=True):
        at = torch.from_numpy(np.interp(np.arange(side), seen, np.arange(len(seen))))
        at = at.to(maps.device)
        below, part = at.long(), at.frac().to(maps.dtype)
        # Each side in turn comes last, so all end in their own order.
        maps = maps.movedim(1, -1)
        maps = torch.lerp(maps[..., below], maps[..., (below + 1).clamp(max=len(seen) - 1)], part)
    return maps
