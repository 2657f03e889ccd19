"""A compact 1D CNN."""

from typing import TYPE_CHECKING

from spectrail.models.estimator import Classifier, Regressor
from spectrail.models.nets import Net
from spectrail.models.space import LogRange, Space

if TYPE_CHECKING:
    from torch import nn


class ConvNet(Net):
    """Two 1D convolutions of `filters` kernels each, and a small dense head."""

    space = Space(
        ranges={
            "learning_rate": LogRange(5e-4, 1e-2),
            "weight_decay": LogRange(1e-3, 0.3),
            "kernel_size": (5, 9, 15),
        },
        starts=({"learning_rate": 3e-3, "weight_decay": 0.03, "kernel_size": 9},),
    )

    def __init__(
        self,
        filters: int = 8,
        *,
        kernel_size: int = 9,
        dropout: float = 0.0,
        class_weight: str | None = None,
        epochs: int | None = None,
        batch_size: int = 32,
        learning_rate: float = 3e-3,
        weight_decay: float = 0.03,
        schedule: str = "one-cycle",
        device: str = "auto",
        random_state: int = 0,
    ) -> None:
        self.filters = filters
        self.kernel_size = kernel_size
        self.dropout = dropout
        self.class_weight = class_weight
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.schedule = schedule
        self.device = device
        self.random_state = random_state

    def check(self) -> None:
        super().check()
        self._require_count("filters", self.filters)
        self._require_count("kernel_size", self.kernel_size)

    def layers(self, channels: int, outputs: int) -> nn.Sequential:
        from spectrail.models.architectures import conv_net

        return conv_net(channels, self.filters, self.kernel_size, outputs, self.dropout)

    def describe(self) -> str:
        return f"1D CNN ({self.filters} filters of {self.kernel_size} channels)"


class ConvNetRegressor(Regressor, ConvNet):
    """A 1D CNN trained on squared error."""


class ConvNetClassifier(Classifier, ConvNet):
    """A 1D CNN trained on cross-entropy."""
