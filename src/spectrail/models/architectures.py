"""The layers of each net. Every net maps (spectra, channels) to (spectra, outputs)."""

import math
from collections.abc import Sequence
from itertools import pairwise

from torch import nn

ACTIVATIONS = {"silu": nn.SiLU, "relu": nn.ReLU}
#: The positions that a CNN keeps before its dense layers. It never pools globally, because in
#: a spectrum it is a peak's position that says what it is.
_POSITIONS = 256


def dense_net(
    channels: int, hidden: Sequence[int], outputs: int, activation: str, dropout: float
) -> nn.Sequential:
    widths = [channels, *hidden]
    layers: list[nn.Module] = []
    for before, after in pairwise(widths):
        layers += [_linear(before, after), ACTIVATIONS[activation](), nn.Dropout(dropout)]
    return nn.Sequential(*layers, _linear(widths[-1], outputs))


def _linear(before: int, after: int) -> nn.Linear:
    """Initialised after Glorot and Bengio (2010), as the published nets were."""
    layer = nn.Linear(before, after)
    nn.init.xavier_uniform_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


class CompactCNN(nn.Sequential):
    """What `conv_net` builds. On a CPU it trains through `compact_body`, which must match it."""


def conv_net(
    channels: int, filters: int, kernel_size: int, outputs: int, dropout: float
) -> nn.Sequential:
    """Two convolutions, strided as the spectrum's length needs, and a dense head."""
    stride = math.ceil(math.sqrt(channels / _POSITIONS))
    size = max(kernel_size, 2 * stride - 1) | 1
    positions = math.ceil(math.ceil(channels / stride) / stride)
    return CompactCNN(
        nn.Unflatten(1, (1, channels)),
        nn.Conv1d(1, filters, size, stride, padding=size // 2),
        nn.SiLU(),
        nn.Conv1d(filters, filters, size, stride, padding=size // 2),
        nn.SiLU(),
        nn.Flatten(),
        *dense_net(filters * positions, [32], outputs, "silu", dropout),
    )
