"""Cary Eclipse and Cary UV-Vis CSV: a pair of columns per scan or one shared axis, then a log."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from spectrail.errors import InputError
from spectrail.readers.instruments.blocks import (
    Block,
    check_compatible,
    select_blocks,
    stack_blocks,
)
from spectrail.readers.instruments.export import Export
from spectrail.readers.instruments.quantities import infer_signal, parse_axis_label
from spectrail.readers.instruments.sensors import (
    build_eems,
)
from spectrail.readers.options import ReadOptions
from spectrail.readers.text import parse_number
from spectrail.spectra import Spectra
from spectrail.spectra.arrays import Array

#: How a scan of a 3-D series is named: its sample, the monochromator held still, and where.
_SLICE = re.compile(r"(.*)[ _](EX|EM)[ _](\d+(?:[.,]\d+)?)", re.I)
_AXIS_UNIT = re.compile(r"\((nm|cm-1|1/cm|Å)\)", re.I)
#: The monochromator reports slightly different wavelengths in each scan.
_WAVELENGTH_TOLERANCE = 0.1


def read(path: Path, options: ReadOptions) -> Spectra | None:
    export = Export.open(path, options)
    top = next((row for row, line in enumerate(export.lines) if _AXIS_UNIT.search(line)), None)
    if top is None:
        return None
    has_shared_axis = export.cells(top)[-1].lower() == "z axis"
    scans = _read_shared_axis(export, top) if has_shared_axis else _read_column_pairs(export, top)
    if not scans:
        return None
    samples = [scan for scan in scans if not scan.title.lower().startswith("baseline")]
    scans = select_blocks(scans, options) if options.variable else samples or scans
    slices = [match for scan in scans if (match := _SLICE.fullmatch(scan.title))]
    if len(slices) < 2:
        return stack_blocks(path.stem, scans, tolerance=_WAVELENGTH_TOLERANCE)
    if len(slices) < len(scans):
        raise InputError("It mixes a 3-D series with other scans. Export each by itself.")
    check_compatible(scans, _WAVELENGTH_TOLERANCE)
    return _stack(path.stem, slices, scans[0].positions, np.array([s.values for s in scans]))


def _read_column_pairs(export: Export, top: int) -> Sequence[Block]:
    """Return the scans, or none if the row above `top` does not name pairs of columns."""
    names, headings = export.cells(top - 1), export.cells(top)
    if not top or any(names[1::2]) or len(headings) != len(names) + 1 or not all(names[::2]):
        return []
    table = _read_table(export, top + 1, len(headings))
    scans = []
    for column in range(0, len(headings), 2):
        positions, values = table[:, column : column + 2].T
        # A scan that is shorter than the others ends in empty cells.
        size = len(np.trim_zeros(np.isfinite(positions) | np.isfinite(values), "b"))
        label, signal = parse_axis_label(headings[column]), infer_signal(headings[column + 1])
        scans.append(Block(names[column], positions[:size], values[:size], label, signal))
    return scans


def _read_shared_axis(export: Export, top: int) -> Sequence[Block]:
    """Under the axis titles, one row names the scans and one gives their Z values."""
    x_title, y_title, _ = export.cells(top)
    name_row = next((row for row in range(top, len(export)) if not export.cells(row)[0]), None)
    if name_row is None:
        return []
    _, *names = export.cells(name_row)
    first_row = name_row + 1 if export.is_data(name_row + 1) else name_row + 2
    positions, *columns = _read_table(export, first_row, len(names) + 1).T
    label, signal = parse_axis_label(x_title), infer_signal(y_title)
    return [
        Block(name, positions, values, label, signal)
        for name, values in zip(names, columns, strict=True)
    ]


def _read_table(export: Export, first_row: int, width: int) -> Array:
    """Read up to the method log, which starts with a name on its own line and holds numbers too."""
    single_cells = (row for row in range(first_row, len(export)) if len(export.cells(row)) == 1)
    end = next((row for row in single_cells if not export.is_data(row)), len(export))
    return export.matrix(range(first_row, end), width, has_axis_column=False)


def _stack(stem: str, slices: list[re.Match[str]], scanned: Array, values: Array) -> Spectra:
    held = np.array([parse_number(found[3]) for found in slices])
    starts = np.flatnonzero(held == held[0])
    series = held[: len(held) // len(starts)]
    if not np.array_equal(held, np.tile(series, len(starts))):
        raise InputError("Its 3-D series differ in wavelengths. Export each by itself.")
    names = [slices[start][1] for start in starts]
    ids = names if len(set(names)) > 1 else stem
    stack = values.reshape(len(starts), len(series), -1)
    if slices[0][2].upper() == "EM":
        return build_eems(ids, scanned, series, stack.transpose(0, 2, 1))
    return build_eems(ids, series, scanned, stack)
