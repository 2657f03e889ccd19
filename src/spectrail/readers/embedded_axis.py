"""A spectral axis stored as the first column or row of the matrix of spectra."""

from typing import NamedTuple

import numpy as np

from spectrail.errors import InputError
from spectrail.readers.headings import counts_up, looks_like_axis
from spectrail.spectra.arrays import Array

_MIN_AXIS_LENGTH = 8
#: Below this, an ordered vector may as well hold times, concentrations or sample numbers.
_MIN_CERTAIN_POSITION = 100


class EmbeddedAxis(NamedTuple):
    positions: Array
    #: Shape (n_spectra, n_channels).
    values: Array
    #: The other border, such as times: one value for each spectrum.
    coordinates: Array | None


def split_embedded_axis(
    matrix: Array, layout: str | None, where: str, notes: list[str]
) -> EmbeddedAxis | None:
    """Separate the axis from `matrix`. Return None if neither border is an ordered vector."""
    if min(matrix.shape) < 2:
        return None
    has_column, has_row = _has_ordered_first_row(matrix.T), _has_ordered_first_row(matrix)
    if not (has_column or has_row):
        return None
    if layout is None:
        border = matrix[1:, 0] if has_column else matrix[0, 1:]
        spectrum_count = matrix.shape[1 if has_column else 0] - 1
        is_numbering = bool((np.abs(np.diff(border)) == 1).all()) and len(border) < spectrum_count
        is_position = np.abs(border).max() >= _MIN_CERTAIN_POSITION and border[0] not in (1, 2)
        is_label = len(border) < spectrum_count and _is_smoother_along_rows(
            matrix[:, 1:] if has_column else matrix[1:].T
        )
        if (has_column and has_row) or is_numbering or is_label or not is_position:
            raise InputError(
                f"{where} has ordered values in its first {'column' if has_column else 'row'}, "
                "so the spectra may be its rows or its columns. Give --layout rows (an axis is "
                "then the first row) or --layout columns (an axis is then the first column)."
            )
        layout = "columns" if has_column else "rows"
    has_axis, has_coordinates = has_row, has_column
    if layout == "columns":
        matrix = matrix.T
        has_axis, has_coordinates = has_column, has_row
    first_row = int(has_axis)
    # A corner cell of 0 or NaN marks the first column as a border even if it is short or unordered.
    has_coordinates = has_coordinates or (has_axis and not _is_ordered(matrix[0]))
    first_column = int(has_coordinates)
    values = matrix[first_row:, first_column:]
    positions = matrix[0, first_column:] if has_axis else np.arange(1, values.shape[1] + 1)
    along, across = ("row", "column") if layout == "rows" else ("column", "row")
    if has_axis:
        notes.append(f"{where} has its axis in the first {along}.")
    if has_coordinates:
        notes.append(f'{where} has "coordinate", not a channel, in its first {across}.')
    coordinates = matrix[first_row:, 0] if has_coordinates else None
    return EmbeddedAxis(positions.astype(np.float64), values, coordinates)


def _has_ordered_first_row(matrix: Array) -> bool:
    """A smooth, rising spectrum is ordered too, but it resembles the spectrum after it."""
    first, second = matrix[0, 1:].astype(float), matrix[1, 1:].astype(float)
    if len(first) < _MIN_AXIS_LENGTH - 1 or not _is_ordered(first):
        return False
    if counts_up(first - 1) or not np.isfinite(second).all() or not second.std():
        return True
    is_near = np.median(np.abs(first - second)) < 0.5 * np.abs(first).max()
    return not (is_near and np.corrcoef(first, second)[0, 1] > 0.9)


def _is_smoother_along_rows(matrix: Array) -> bool:
    """Whether rows resemble spectra more than columns do, by their median second difference."""
    corner = np.nan_to_num(matrix[:300, :300])
    down, across = (np.median(np.abs(np.diff(corner, 2, axis))) for axis in (0, 1))
    return bool(across < 0.5 * down)


def _is_ordered(vector: Array) -> bool:
    """Whether `vector` is monotonic with regular steps, from its first element on."""
    steps = np.diff(vector)
    is_monotonic = bool((steps > 0).all() or (steps < 0).all())
    return is_monotonic and looks_like_axis(vector) and abs(steps[0]) <= 3 * abs(steps[1])
