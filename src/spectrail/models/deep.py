"""The published 1D-CNN1, 1D-CNN2 and 2D-CNN for the origin of plants."""

from typing import TYPE_CHECKING

from spectrail.models.estimator import Classifier, Regressor
from spectrail.models.nets import Net
from spectrail.models.space import LogRange, Space

if TYPE_CHECKING:
    from torch import nn


class DeepNet(Net):
    """`1d-cnn1` is like AlexNet, `1d-cnn2` like ResNet, and `2d-cnn` folds rows of `row_length`.

    `scale` multiplies the published numbers of kernels. The `staged` schedule is the published
    one, by SGD. `one-cycle` and `constant` use AdamW, which wants a `learning_rate` near 0.002.
    """

    space = Space(ranges={"learning_rate": LogRange(0.02, 0.2)}, starts=({"learning_rate": 0.1},))
    gpu_share = 1.0
    # These nets would be ten times slower in double precision, and their maps are large.
    double_precision, rows_at_once, path_steps = False, 16, 24

    def __init__(
        self,
        architecture: str = "2d-cnn",
        *,
        scale: float = 1.0,
        row_length: int | None = None,
        dropout: float = 0.3,
        class_weight: str | None = None,
        epochs: int | None = None,
        batch_size: int = 16,
        learning_rate: float = 0.1,
        weight_decay: float = 0.0,
        schedule: str = "staged",
        device: str = "auto",
        random_state: int = 0,
    ) -> None:
        self.architecture = architecture
        self.scale = scale
        self.row_length = row_length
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
        self._require_count("row_length", 1 if self.row_length is None else self.row_length)
        self.require(0 < self.scale <= 4, "scale must be above 0 and at most 4", self.scale)
        self._require_among("architecture", ("1d-cnn1", "1d-cnn2", "2d-cnn"))

    def layers(self, channels: int, outputs: int) -> nn.Sequential:
        from spectrail.models.deep_layers import folded_2d, plain_1d, residual_1d

        if self.architecture == "2d-cnn":
            return folded_2d(channels, outputs, self.scale, self.dropout, self.row_length)
        build = plain_1d if self.architecture == "1d-cnn1" else residual_1d
        return build(channels, outputs, self.scale, self.dropout)

    def describe(self) -> str:
        folded = self.architecture == "2d-cnn" and self.row_length
        rows = f" on rows of {self.row_length}" if folded else ""
        size = f" ({self.scale:g} of the kernels)" if self.scale != 1 else ""
        return f"{self.architecture.upper()}{rows}{size}"


class DeepNetRegressor(Regressor, DeepNet):
    """A published CNN trained on squared error."""


class DeepNetClassifier(Classifier, DeepNet):
    """A published CNN trained on cross-entropy."""
