"""Simulated LIBS spectra of any shape, for the benchmarks of single models."""

import numpy as np

from spectrail.simulate import LibsDesign, simulate_libs
from spectrail.spectra import Spectra
from spectrail.spectra.arrays import Array
from spectrail.spectra.labels import read_labels


def rocks(count: int, channels: int, seed: int = 0) -> Spectra:
    """Random rocks, each with its own temperature, baseline and noise."""
    part = {"composition": "rocks", "count": count, "temperature": {"low": 8000, "high": 12000}}
    design = {"points": channels, "fwhm": 0.15, "baseline": 0.02, "noise": 0.003, "faintest": 3e-4}
    return simulate_libs(LibsDesign(parts=[part | {"seed": seed}], **design)).spectra


def calcium(count: int, channels: int, seed: int = 0) -> tuple[Array, Array]:
    """Spectra in double precision, and each rock's calcium content."""
    spectra = rocks(count, channels, seed)
    return spectra.values.astype(float), read_labels(spectra, "Ca").values


def grades(contents: Array, classes: int) -> Array:
    """Equally large classes, by content."""
    return np.argsort(np.argsort(contents)) * classes // len(contents)
