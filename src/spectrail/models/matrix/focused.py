"""The AlexNet-like net, trained to look at the fluorescence and nothing else."""

from typing import TYPE_CHECKING

import numpy as np

from spectrail.models.estimator import Classifier, Regressor
from spectrail.models.matrix.alexnet import AlexNet
from spectrail.models.space import Space
from spectrail.physics.scatter import scatter_mask
from spectrail.spectra.arrays import Array
from spectrail.spectra.plane import Plane
from spectrail.spectra.rows import Block

if TYPE_CHECKING:
    from spectrail.models.training import Training


class FocusedNet(AlexNet):
    """Scatter is randomised in training, and attention off the signal costs `focus`.

    Signal is what stands above `level` times a matrix's peak as the net sees it: 0.1 suits plain
    intensities, and 0.33 is the same contour after a square root or asinh.
    """

    space = Space(
        ranges={**AlexNet.space.ranges, "level": (0.1, 0.33)},
        starts=tuple({**AlexNet.space.starts[0], "level": level} for level in (0.1, 0.33)),
    )

    def __init__(
        self,
        width: float = 0.0625,
        *,
        focus: float = 1.0,
        level: float = 0.1,
        size: int | None = None,
        dropout: float = 0.0,
        class_weight: str | None = "balanced",
        epochs: int | None = None,
        batch_size: int = 16,
        learning_rate: float = 3e-3,
        weight_decay: float = 0.03,
        device: str = "auto",
        random_state: int = 0,
        plane: Plane | None = None,
    ) -> None:
        self.focus = focus
        self.level = level
        super().__init__(
            width,
            size=size,
            dropout=dropout,
            class_weight=class_weight,
            epochs=epochs,
            batch_size=batch_size,
            learning_rate=learning_rate,
            weight_decay=weight_decay,
            device=device,
            random_state=random_state,
            plane=plane,
        )

    def check(self) -> None:
        super().check()
        self.require(self.focus >= 0, "focus must be 0 or more", self.focus)
        self.require(0 < self.level < 1, "level must lie between 0 and 1", self.level)

    def _start(self, spectra: Block, targets: Array) -> Training:
        from spectrail.models.matrix.focus import Focus

        training, plane = super()._start(spectra, targets), self.plane
        scatter = np.zeros(self.shape_, dtype=bool)
        if plane:
            scatter = scatter_mask(plane.excitation, plane.emission)
        training.penalty = Focus(training.net, scatter, self.focus, self.level)
        return training

    def describe(self) -> str:
        return f"focused {super().describe()}"


class FocusedNetRegressor(Regressor, FocusedNet):
    """The focused net, trained on squared error."""


class FocusedNetClassifier(Classifier, FocusedNet):
    """The focused net, trained on cross-entropy."""
