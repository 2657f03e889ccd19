"""Scaling of channels."""

from spectrail.preprocess.step import Step, divide_or_zero
from spectrail.spectra.arrays import Array


class Autoscale(Step):
    """Zero mean and unit deviation for each channel. A channel that never varies gives zeros."""

    learns_from_values = True

    def learn(self, spectra: Array) -> None:
        self.mean_ = spectra.mean(axis=0)
        deviation = spectra.std(axis=0)
        # Rounding leaves a constant channel a tiny deviation, which must not be blown up.
        self.deviation_ = deviation * (deviation > 1e-10 * abs(self.mean_).max())

    def apply(self, spectra: Array) -> Array:
        return divide_or_zero(spectra - self.mean_, self.deviation_)

    def describe(self) -> str:
        return "autoscaling"
