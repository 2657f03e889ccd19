"""Spectra with planted batch drift, repacks or dates."""

import numpy as np
from support import WAVELENGTHS, mixtures

from spectrail import Spectra


def make_spectra(count, first_frequency=1, seed=0):
    """Return independent smooth spectra that vary in eight directions."""
    frequencies = np.arange(first_frequency, first_frequency + 8)
    basis = np.cos(np.outer(frequencies, np.linspace(0, np.pi, len(WAVELENGTHS))))
    return 1 + np.random.default_rng(seed).normal(0, 0.05, (count, 8)) @ basis


def make_batches(batch_indices, task="classification", drift=0.05, **columns):
    """Return spectra whose label `a` follows only the batch, each batch with its own drift."""
    rng = np.random.default_rng(1)
    batch_count = batch_indices.max() + 1
    values = make_spectra(len(batch_indices))
    values += drift * (make_spectra(batch_count, 12, seed=2) - 1)[batch_indices]
    values += rng.normal(0, 1e-4, values.shape)
    labels = np.where(batch_indices % 2, "odd", "even")
    if task == "regression":
        labels = rng.normal(size=batch_count)[batch_indices] + rng.normal(0, 0.1, len(values))
    return Spectra.from_arrays(values, WAVELENGTHS, columns={"a": labels, **columns})


def make_repacks(sample_indices, seed=3, ids=None):
    """Return a row for each of `sample_indices`, with its own gain, offset and slope."""
    rng = np.random.default_rng(seed)
    gain, offset, slope = rng.normal(0, 0.1, (3, len(sample_indices), 1))
    values = make_spectra(sample_indices.max() + 1)[sample_indices] * (1 + gain) + offset
    values += slope * np.linspace(-1, 1, len(WAVELENGTHS)) + rng.normal(0, 1e-3, values.shape)
    labels = np.where(sample_indices % 2, "odd", "even")
    return Spectra.from_arrays(values, WAVELENGTHS, ids=ids, columns={"a": labels})


def make_dated(count, **columns):
    """Return mixtures measured one a day, in order."""
    days = (np.datetime64("2026-01-01") + np.arange(count)).astype(str)
    return mixtures(count, day=days, **columns)
