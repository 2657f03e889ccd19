"""The layers of the three published nets for origin. `scale` multiplies every count of kernels."""

import math
from collections.abc import Sequence

from torch import Tensor, nn

from spectrail.models.architectures import dense_net
from spectrail.preprocess.fold import folded_shape

#: The residual net is averaged down to this many positions. One would forget where a line is.
_POSITIONS = 64


class SinglePrecision(nn.Module):
    def forward(self, inputs: Tensor) -> Tensor:
        return inputs.float()


class Folded(nn.Module):
    """Each spectrum as a matrix, laid out channels last, which convolves 1.5 times faster."""

    def __init__(self, rows: int, columns: int) -> None:
        super().__init__()
        self.rows, self.columns = rows, columns

    def forward(self, inputs: Tensor) -> Tensor:
        padded = nn.functional.pad(inputs, (0, self.rows * self.columns - inputs.shape[1]))
        return padded.view(-1, self.rows, self.columns, 1).permute(0, 3, 1, 2)


class Residual(nn.Module):
    """He et al., CVPR 2016."""

    def __init__(self, before: int, after: int, stride: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv1d(before, after, 3, stride, padding=1),
            nn.BatchNorm1d(after),
            nn.ReLU(),
            nn.Conv1d(after, after, 3, padding=1),
            nn.BatchNorm1d(after),
        )
        same = before == after and stride == 1
        self.shortcut = nn.Identity() if same else nn.Conv1d(before, after, 1, stride)

    def forward(self, inputs: Tensor) -> Tensor:
        return nn.functional.relu(self.body(inputs) + self.shortcut(inputs))


def _scaled(kernels: Sequence[int], scale: float) -> list[int]:
    return [1, *(max(4, round(count * scale)) for count in kernels)]


def _block(dimensions: int, before: int, after: int, size: int) -> nn.Sequential:
    convolution, norm, pool = {
        1: (nn.Conv1d, nn.BatchNorm1d, nn.MaxPool1d),
        2: (nn.Conv2d, nn.BatchNorm2d, nn.MaxPool2d),
    }[dimensions]
    first = convolution(before, after, size, padding=size // 2)
    return nn.Sequential(first, nn.ReLU(), norm(after), pool(2, ceil_mode=True))


def plain_1d(channels: int, outputs: int, scale: float, dropout: float) -> nn.Sequential:
    widths = _scaled((512, 128, 64, 16), scale)
    return nn.Sequential(
        SinglePrecision(),
        nn.Unflatten(1, (1, channels)),
        *(_block(1, widths[index], widths[index + 1], 3) for index in range(4)),
        nn.Flatten(),
        *dense_net(widths[-1] * math.ceil(channels / 16), (256, 64, 32), outputs, "relu", dropout),
    )


def residual_1d(channels: int, outputs: int, scale: float, dropout: float) -> nn.Sequential:
    _, first, *widths = _scaled((64, 64, 128, 256), scale)
    stages = [
        nn.Sequential(Residual(before, after, stride), Residual(after, after, 1))
        for before, after, stride in zip((first, *widths), widths, (1, 2, 2), strict=False)
    ]
    length = math.ceil(channels / 4)
    pooled = math.ceil(length / _POSITIONS)
    return nn.Sequential(
        SinglePrecision(),
        nn.Unflatten(1, (1, channels)),
        nn.Sequential(nn.Conv1d(1, first, 3, padding=1), nn.BatchNorm1d(first), nn.ReLU()),
        *stages,
        nn.AvgPool1d(pooled, ceil_mode=True),
        nn.Flatten(),
        *dense_net(widths[-1] * math.ceil(length / pooled), (128,), outputs, "relu", dropout),
    )


def folded_2d(
    channels: int, outputs: int, scale: float, dropout: float, row_length: int | None
) -> nn.Sequential:
    """It folds the spectrum itself, so that gradients arrive unfolded, on the wavelengths."""
    rows, columns = folded_shape(channels, row_length)
    _, first, second = _scaled((64, 16), scale)
    cells = math.ceil(rows / 4) * math.ceil(columns / 4)
    return nn.Sequential(
        SinglePrecision(),
        Folded(rows, columns),
        _block(2, 1, first, 7),
        _block(2, first, second, 3),
        nn.Flatten(),
        *dense_net(second * cells, (256, 64), outputs, "relu", dropout),
    )
