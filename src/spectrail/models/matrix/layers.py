"""The layers of the AlexNet-like net, which maps (spectra, cells) to (spectra, outputs)."""

import torch
from torch import Tensor, nn

from spectrail.spectra.arrays import Array

#: AlexNet's kernels in each convolution and its dense width. Krizhevsky et al., NeurIPS 2012.
_FILTERS, _DENSE = (64, 192, 384, 256, 256), 4096
#: Strides leave the last convolution's map at least this long on a side, where the input is.
_LEAST_SIDE = 12

Pair = tuple[int, int]


class Picture(nn.Module):
    """Rows as one-channel pictures, with zeros in the cells that they lack."""

    cells: Tensor

    def __init__(self, cells: Array, shape: Pair) -> None:
        super().__init__()
        self.shape = shape
        self.register_buffer("cells", torch.from_numpy(cells.copy()), persistent=False)

    def forward(self, rows: Tensor) -> Tensor:
        if len(self.cells) < (size := self.shape[0] * self.shape[1]):
            rows = rows.new_zeros(len(rows), size).index_copy(1, self.cells, rows)
        # Channels last, in which a CPU pools several times faster.
        return rows.float().reshape(len(rows), *self.shape, 1).permute(0, 3, 1, 2)


class CBAM(nn.Module):
    """Channel attention, then spatial attention. Woo et al., ECCV 2018."""

    #: Explanations count it as part of the convolution before it.
    reweighs = True

    def __init__(self, filters: int) -> None:
        super().__init__()
        hidden = max(filters // 16, 2)
        self.channel = nn.Sequential(
            nn.Linear(filters, hidden), nn.ReLU(), nn.Linear(hidden, filters)
        )
        self.spatial = nn.Conv2d(2, 1, 7, padding=3)

    def forward(self, maps: Tensor) -> Tensor:
        highest = nn.functional.max_pool2d(maps, list(maps.shape[2:])).flatten(1)
        weights = self.channel(maps.mean((2, 3))) + self.channel(highest)
        maps = maps * weights.sigmoid()[:, :, None, None]
        summary = torch.stack([maps.mean(1), maps.max(1).values], -1).permute(0, 3, 1, 2)
        return maps * self.spatial(summary).sigmoid()


def _strides(side: int) -> tuple[int, int, int]:
    """Of the first convolution and the first two pools. At 224 they are AlexNet's own."""
    allowed = max(1, side // _LEAST_SIDE)
    first_pool, second_pool = 1 + (allowed >= 2), 1 + (allowed >= 8)
    return allowed // first_pool // second_pool, first_pool, second_pool


def alexnet(
    shape: Pair, size: int | None, width: float, cbam: bool, dropout: float, outputs: int
) -> list[nn.Module]:
    """Five convolutions, three pools and two dense layers, from a picture of `shape`."""
    layers: list[nn.Module] = [nn.Upsample((size, size), mode="bilinear")] if size else []
    sides = (size, size) if size else shape
    stride, *pools = zip(*map(_strides, sides), strict=True)
    first_kernel = tuple(max(2 * step + 1, min(2 * step + 3, 11)) for step in stride)
    kernels = [first_kernel, (5, 5), (3, 3), (3, 3), (3, 3)]
    after = {0: pools[0], 1: pools[1], 4: (2, 2)}

    def window(kernel: tuple[int, ...], step: tuple[int, ...]) -> tuple[Pair, Pair, Pair]:
        nonlocal sides
        high, wide = (k if side > 1 else 1 for k, side in zip(kernel, sides, strict=True))
        sides = (-(-sides[0] // step[0]), -(-sides[1] // step[1]))
        return (high, wide), (step[0], step[1]), (high // 2, wide // 2)

    before = 1
    for index, (published, kernel) in enumerate(zip(_FILTERS, kernels, strict=True)):
        filters = max(8, round(published * width))
        geometry = window(kernel, (1, 1) if index else stride)
        layers += [_lively(nn.Conv2d(before, filters, *geometry)), nn.ReLU()]
        if index in after:
            layers += [CBAM(filters)] if cbam else []
            layers.append(nn.MaxPool2d(*window((3, 3), after[index])))
        before = filters
    dense = max(16, round(_DENSE * width))
    return [
        *layers,
        nn.Flatten(),
        nn.Dropout(dropout),
        *(_lively(nn.Linear(before * sides[0] * sides[1], dense)), nn.ReLU()),
        *(_lively(nn.Linear(dense, dense)), nn.ReLU()),
        nn.Linear(dense, outputs),
    ]


def _lively(layer: nn.Conv2d | nn.Linear) -> nn.Module:
    """After He et al. (2015). With torch's default, the input fades out over so many layers."""
    nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
    return layer
