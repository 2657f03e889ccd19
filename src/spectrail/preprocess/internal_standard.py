"""Scaling of whole spectra by one line."""

import numpy as np

from spectrail.errors import InputError
from spectrail.preprocess.step import Step, divide_or_zero, layout, require
from spectrail.spectra import Axis
from spectrail.spectra.arrays import Array


class InternalStandard(Step):
    """Divide each spectrum by the height of a `line` of an element that all samples share.

    `line` is in the axis' unit, or a channel's number without an axis; left out, it is the
    training spectra's tallest. The top is sought within `neighbours` channels a side, which
    allows for drift. Remove the offset first.
    """

    def __init__(
        self, line: float | None = None, neighbours: int = 2, axis: Axis | Array | None = None
    ) -> None:
        self.line = line
        self.neighbours = neighbours
        self.axis = axis

    @property
    def learns_from_values(self) -> bool:  # type: ignore[override]
        return self.line is None

    def check(self) -> None:
        name, holds = "internal-standard", self.neighbours in range(1000)
        require(holds, name, "neighbours must be a whole number, 0 or more", self.neighbours)
        if self.line is not None and self.axis is not None:
            self._channel(len(self.axis), self.line)

    def _channel(self, channels: int, line: float) -> int:
        positions, segments = layout(self.axis, channels)
        if not any(positions[s].min() <= line <= positions[s].max() for s in segments):
            raise InputError(
                f"internal-standard: no channel lies at {line:g}, on an axis from "
                f"{positions.min():g} to {positions.max():g}. Choose a line that was measured."
            )
        return int(np.abs(positions - line).argmin())

    def learn(self, spectra: Array) -> None:
        channels = spectra.shape[1]
        tallest = int(spectra.mean(axis=0).argmax())
        top = tallest if self.line is None else self._channel(channels, self.line)
        own = next(part for part in layout(self.axis, channels)[1] if top < part.stop)
        reach = int(self.neighbours)
        self.channels_ = np.arange(max(top - reach, own.start), min(top + reach + 1, own.stop))

    def apply(self, spectra: Array) -> Array:
        return divide_or_zero(
            spectra, spectra[:, self.channels_].max(axis=1, keepdims=True).clip(0)
        )

    def describe(self) -> str:
        return f"internal standard ({'the tallest line' if self.line is None else self.line})"
