"""The AlexNet-like net of the EEM attention paper, with or without CBAM."""

from typing import TYPE_CHECKING

import numpy as np

from spectrail.models.estimator import Classifier, Regressor
from spectrail.models.nets import Net
from spectrail.models.space import LogRange, Space
from spectrail.spectra.arrays import Array
from spectrail.spectra.plane import Plane
from spectrail.spectra.rows import Block

if TYPE_CHECKING:
    from torch import nn

    from spectrail.models.training import Training


class AlexNet(Net):
    """Five convolutions, three pools and two dense layers, at `width` times AlexNet's widths.

    It sees the matrix at its own size, or resized to `size` × `size` (224 in the paper). Without
    a `plane`, a spectrum is a picture of one row.
    """

    space = Space(
        ranges={"learning_rate": LogRange(1e-3, 6e-3), "weight_decay": LogRange(1e-3, 0.3)},
        starts=({"learning_rate": 3e-3, "weight_decay": 0.03},),
    )
    cbam = False
    # Convolutions are many times slower in double precision.
    double_precision, rows_at_once = False, 32

    def __init__(
        self,
        width: float = 0.0625,
        *,
        size: int | None = None,
        dropout: float = 0.0,
        class_weight: str | None = "balanced",
        epochs: int | None = None,
        batch_size: int = 16,
        learning_rate: float = 3e-3,
        weight_decay: float = 0.03,
        schedule: str = "one-cycle",
        device: str = "auto",
        random_state: int = 0,
        plane: Plane | None = None,
    ) -> None:
        self.width = width
        self.size = size
        self.dropout = dropout
        self.class_weight = class_weight
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.schedule = schedule
        self.device = device
        self.random_state = random_state
        self.plane = plane

    def check(self) -> None:
        super().check()
        self._require_count("size", 1 if self.size is None else self.size)
        self.require(0 < self.width <= 2, "width must be above 0 and at most 2", self.width)

    def _start(self, spectra: Block, targets: Array) -> Training:
        channels, plane = spectra.shape[1], self.plane
        self.cells_ = plane.cells if plane else np.arange(channels)
        self.shape_ = np.array(plane.shape if plane else (1, channels))
        self.require(len(self.cells_) == channels, "a row must hold the plane's cells", channels)
        return super()._start(spectra, targets)

    def inputs(self, spectra: Array) -> Array:
        """Not centred: darkness stays zero, so that a map shows light and not its absence."""
        return spectra / self.scale_

    def layers(self, channels: int, outputs: int) -> nn.Sequential:
        from torch import nn

        from spectrail.models.matrix.layers import Picture, alexnet

        shape = (int(self.shape_[0]), int(self.shape_[1]))
        rest = alexnet(shape, self.size, self.width, self.cbam, self.dropout, outputs)
        return nn.Sequential(Picture(self.cells_, shape), *rest)

    def describe(self) -> str:
        size = f", {self.size} × {self.size}" if self.size else ""
        return f"AlexNet-like CNN{' with CBAM' * self.cbam} (width {self.width:.3g}{size})"


class AlexNetRegressor(Regressor, AlexNet):
    """The AlexNet-like net, trained on squared error."""


class AlexNetClassifier(Classifier, AlexNet):
    """The AlexNet-like net, trained on cross-entropy."""


class CbamNetRegressor(AlexNetRegressor):
    """With a CBAM block before each pool."""

    cbam = True


class CbamNetClassifier(AlexNetClassifier):
    """With a CBAM block before each pool."""

    cbam = True
