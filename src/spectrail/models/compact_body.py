"""The compact CNN's two convolutions and their SiLUs, as they train on a CPU.

With so few filters, torch spends most of a step rearranging maps that no cache holds. Here each
spectrum is dealt into `stride²` phases, and its first maps come out in `stride` phases. Every tap
of a kernel then reads one contiguous row, and a convolution is a weighted sum of rows.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from spectrail.models.conv_kernels import convolve, pull_back
from spectrail.spectra.arrays import Array


def _up_to(number: int, multiple: int) -> int:
    return number + -number % multiple


def _filled(table: Array, *shape: int) -> Array:
    """With zeros after it in each dimension."""
    whole = np.zeros(shape, table.dtype)
    whole[tuple(map(slice, table.shape))] = table
    return whole


class CompactBody:
    """From (spectra, channels) to the second maps. Every row of a map is `length` long."""

    def __init__(self, channels: int, first: nn.Conv1d, second: nn.Conv1d) -> None:
        self.weights = (first.weight, first.bias, second.weight, second.bias)
        (self.filters, _, size), stride = first.weight.shape, first.stride[0]
        middle, self.reach = -(-channels // stride), -(-size // stride)
        self.stride, self.positions = stride, -(-middle // stride)
        self.length = length = _up_to(self.positions + self.reach, 16)
        # Both convolutions' padding stands before the spectrum, and the second's in the first maps.
        self.padding, self.phase_length = size // 2 * (stride + 1), length + size
        places = np.arange(length) * stride + np.arange(stride)[:, None] - size // 2
        self.inside = ((places >= 0) & (places < middle)).astype(np.float32).ravel()
        self.last_inside = (np.arange(length) < self.positions).astype(np.float32)

        # Where in the flat maps each tap reads (`at`), and each filter writes (`to`).
        own, wide = np.arange(self.filters)[:, None], np.arange(_up_to(self.filters, 4))
        shift, phase = divmod(np.arange(stride)[:, None] * stride + np.arange(size), stride**2)
        at = phase * self.phase_length + shift
        to = (wide * stride + np.arange(stride)[:, None]) * length
        shift, phase = divmod(np.arange(size), stride)
        last_at = ((own * stride + phase) * length + shift).reshape(1, -1)
        back_at = ((own + 1) * length - np.arange(self.reach)).reshape(1, -1)
        at, last_at, back_at = (
            _filled(table, len(table), _up_to(table.shape[1], 3))
            for table in (at, last_at, back_at)
        )
        self.starts = at, to, last_at, wide[None] * length, back_at[0]

    def __call__(self, inputs: Tensor) -> Tensor:
        maps: Tensor = _Pass.apply(self, inputs, *self.weights)
        return maps

    def forward(self, spectra: Array, weights: list[Array]) -> tuple[Array, tuple[Array, ...]]:
        at, to, last_at, last_to, _ = self.starts
        rows, wide, width = len(spectra), to.shape[1], self.stride**2
        padded = np.zeros((rows, self.phase_length * width), np.float32)
        padded[:, self.padding :][:, : spectra.shape[1]] = spectra
        found = [np.ascontiguousarray(padded.reshape(rows, -1, width).mT).reshape(rows, -1)]
        slopes = []
        layers = (at, to, self.inside), (last_at, last_to, self.last_inside)
        for kernel, bias, (at, to, inside) in zip(weights[::2], weights[1::2], layers, strict=True):
            kernel = _filled(kernel.reshape(self.filters, -1), wide, at.shape[1])
            # The last rows' taps read a little past their end.
            maps, slope = np.empty((2, rows, wide * len(inside) + _up_to(self.reach, 16)), "f4")
            convolve(found[-1], kernel, _filled(bias, wide), at, to, inside, maps, slope)
            found.append(maps)
            slopes.append(slope)
        return self._maps(found[2]), (*found[:2], *slopes)

    def backward(self, pulls: Array, kept: tuple[Array, ...], second: Array) -> list[Array]:
        at, to, last_at, _, back_at = self.starts
        (filters, _, size), wide = second.shape, to.shape[1]
        # A row of zeros stands first, for the taps that reach back before the first position.
        flat = np.zeros((len(pulls), (wide + 1) * self.length), np.float32)
        self._maps(flat[:, self.length :])[:] = pulls
        turned = _filled(second, filters, filters, self.reach * self.stride)
        turned = turned.reshape(filters, filters, self.reach, -1).transpose(3, 1, 0, 2)
        turned = _filled(turned.reshape(self.stride, filters, -1), self.stride, wide, len(back_at))
        shapes = (wide, at.shape[1]), wide, (wide, last_at.shape[1]), wide
        sums = tuple(np.zeros(shape, np.float32) for shape in shapes)
        pull_back(flat, kept, self.starts, turned, self.length, sums)
        to_first, to_bias, to_second, to_last_bias = (each[:filters] for each in sums)
        to_second = to_second[:, : filters * size].reshape(second.shape)
        return [to_first[:, None, :size], to_bias, to_second, to_last_bias]

    def _maps(self, flat: Array) -> Array:
        """A view of the second maps, as (spectra, filters, positions)."""
        rows = flat[:, : self.filters * self.length].reshape(len(flat), self.filters, self.length)
        return rows[:, :, : self.positions]


class _Pass(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, body: CompactBody, inputs: Tensor, *weights: Tensor) -> Tensor:
        arrays = [weight.detach().numpy() for weight in weights]
        maps, kept = body.forward(inputs.numpy(), arrays)
        ctx.body, ctx.kept, ctx.second = body, kept, arrays[2]
        return torch.from_numpy(maps)

    @staticmethod
    def backward(ctx: Any, *pulls: Tensor) -> tuple[Tensor | None, ...]:
        gradients = ctx.body.backward(pulls[0].numpy(), ctx.kept, ctx.second)
        return None, None, *map(torch.from_numpy, gradients)
