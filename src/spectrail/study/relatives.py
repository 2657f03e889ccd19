"""Which samples are related, and so must never be tested on each other."""

from collections.abc import Sequence

import numpy as np

from spectrail.spectra import Spectra
from spectrail.spectra.arrays import Array
from spectrail.spectra.labels import Labels

#: Rows of the sample table, each with a key that it shares with its relatives.
Ties = list[tuple[int, str]]

#: With fewer different values, a column or a label marks treatments rather than origins.
LEAST_GROUPS = 8


def sample_rows(spectra: Spectra, sensor: str) -> Array:
    """For each spectrum of a sensor, its row in the sample table."""
    rows = {sample: row for row, sample in enumerate(spectra.samples.ids)}
    return np.array([rows[sample] for sample in spectra.sensors[sensor].ids], dtype=int)


def copy_ties(spectra: Spectra) -> Ties:
    """Each sample with the fingerprint of each of its spectra."""
    return [
        (int(row), fingerprint)
        for name, sensor in spectra.sensors.items()
        for row, fingerprint in zip(sample_rows(spectra, name), sensor.fingerprints(), strict=True)
    ]


def group_column(spectra: Spectra, asked: str | None, labels: list[Labels]) -> str | None:
    """The column that was asked for, or else one that is itself called `group`."""
    if asked:
        return None if asked == "none" else asked
    found = spectra.samples.find("group")
    if found is None or found in [each.target.name for each in labels]:
        return None
    groups = len(set(spectra.samples[found].cells))
    return found if groups >= enough_groups(labels) else None


def group_ties(spectra: Spectra, column: str) -> Ties:
    """Samples with the groups they are in. A sample measured in two groups links them."""
    per_spectrum = [name for name, s in spectra.sensors.items() if s.rows.find(column)]
    cells: list[tuple[int, str]] = []
    for name in per_spectrum:
        rows = sample_rows(spectra, name).tolist()
        cells += zip(rows, spectra.sensors[name].rows[column].cells, strict=True)
    cells = cells or list(enumerate(spectra.column(column).cells))
    return [(row, cell.casefold()) for row, cell in cells if cell]


def encode_labels(labels: Sequence[Labels]) -> Array:
    """Number the distinct combinations of labels 0, 1, … in ascending order, for each sample."""
    values = np.nan_to_num(np.column_stack([each.values for each in labels]), nan=np.inf)
    return np.asarray(np.unique(values, axis=0, return_inverse=True)[1])


def enough_groups(labels: list[Labels]) -> int:
    return max(LEAST_GROUPS, *(2 * len(each.target.classes) for each in labels))
