"""Each sample's standard peaks and indices."""

from pathlib import Path
from typing import Any

import numpy as np

from spectrail.api.eem.reading import read_eems
from spectrail.errors import InputError, listing
from spectrail.files import write_csv
from spectrail.physics.fluorescence import peaks_and_indices
from spectrail.spectra import Spectra
from spectrail.spectra.arrays import Array, mean_by


def indices(*sources: Any, out: str | Path | None = None, **options: Any) -> dict[str, Any]:
    """`samples` holds each one's peaks and indices, None where a wavelength is missing.

    Replicates are averaged first. `out` is a new CSV file.
    """
    if out and Path(out).exists():
        raise InputError(f"{out} already exists. Name a new file.")
    spectra = read_eems(sources, **options)
    ex, em = spectra.axes
    found = peaks_and_indices(
        mean_by(spectra.values, owners_of(spectra)).astype(float), ex.values, em.values
    )
    samples = [
        {"id": sample, **{name: finite(values[row]) for name, values in found.items()}}
        for row, sample in enumerate(spectra.samples.ids)
    ]
    notes = list(spectra.notes)
    if lacking := [name for name, values in found.items() if np.isnan(values).any()]:
        notes.append(
            f"Left empty where a cell is missing or outside {ex} × {em}, or a divisor is not "
            f"above zero: {listing(lacking, 12)}."
        )
    if out:
        write_csv(Path(out), [["sample_id", *found], *(list(row.values()) for row in samples)])
    return {"samples": samples, "notes": notes, "out": out and str(Path(out).resolve())}


def owners_of(spectra: Spectra) -> Array:
    """Each spectrum's row in the sample table."""
    row_of = {sample: row for row, sample in enumerate(spectra.samples.ids)}
    return np.array([row_of[sample] for sample in spectra.ids])


def finite(value: Any) -> float | None:
    return float(value) if np.isfinite(value) else None
