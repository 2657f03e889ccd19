"""Dense nets."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from spectrail.models.components import half_whitened_components
from spectrail.models.estimator import Classifier, Regressor
from spectrail.models.nets import Net
from spectrail.models.space import LogRange, Space
from spectrail.spectra.arrays import Array
from spectrail.spectra.rows import Block, moments

if TYPE_CHECKING:
    from torch import nn

    from spectrail.models.training import Training


class DenseNet(Net):
    """Dense layers of the `hidden` widths, with `silu` or `relu` between them.

    The first layer is learnt within the training spectra's leading `components` (None for all
    channels). That is far faster, and leaves no random weight on channels that hold only noise.
    `l1` and `l2` add the weights' summed magnitudes and squares to the loss. With
    `standardize=False`, spectra and targets go in as they are. `nonnegative` ends in a ReLU.
    """

    space = Space(
        ranges={
            "learning_rate": LogRange(1e-3, 2e-2),
            "weight_decay": LogRange(1e-3, 0.3),
            "components": (16, 24, 32, 64),
        },
        starts=({"learning_rate": 6e-3, "weight_decay": 0.01, "components": 32},),
    )

    def __init__(
        self,
        hidden: Sequence[int] = (64, 32),
        *,
        components: int | None = 32,
        activation: str = "silu",
        dropout: float = 0.0,
        l1: float = 0.0,
        l2: float = 0.0,
        standardize: bool = True,
        nonnegative: bool = False,
        class_weight: str | None = None,
        epochs: int | None = None,
        batch_size: int = 32,
        learning_rate: float = 3e-3,
        weight_decay: float = 0.03,
        schedule: str = "one-cycle",
        device: str = "auto",
        random_state: int = 0,
    ) -> None:
        self.hidden = hidden
        self.components = components
        self.activation = activation
        self.dropout = dropout
        self.l1 = l1
        self.l2 = l2
        self.standardize = standardize
        self.nonnegative = nonnegative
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
        self._require_count("components", 1 if self.components is None else self.components)
        for width in self.hidden:
            self._require_count("each hidden width", width)
        self._require_among("activation", ("silu", "relu"))

    def layers(self, channels: int, outputs: int) -> nn.Sequential:
        from spectrail.models.architectures import ACTIVATIONS, dense_net

        net = dense_net(channels, self.hidden, outputs, self.activation, self.dropout)
        return net.append(ACTIVATIONS["relu"]()) if self.nonnegative else net

    def _start(self, spectra: Block, targets: Array) -> Training:
        if self.components is None:
            return super()._start(spectra, targets)
        centre, _ = moments(spectra)
        basis, scores = half_whitened_components(spectra, centre, self.components)
        training = super()._start(scores, targets)
        self._basis, self.centre_, self.scale_ = basis / self.scale_, centre, 1.0
        return training

    def _keep(self, training: Training) -> None:
        super()._keep(training)
        if self.components is not None:
            self.weights_["0.weight"] = (self.weights_["0.weight"] @ self._basis).astype(np.float32)

    def describe(self) -> str:
        on = f", on {self.components} components" if self.components else ""
        return f"dense net ({'-'.join(map(str, self.hidden))}{on})"


class DenseNetRegressor(Regressor, DenseNet):
    """A dense net trained on squared error."""


class DenseNetClassifier(Classifier, DenseNet):
    """A dense net trained on cross-entropy."""
