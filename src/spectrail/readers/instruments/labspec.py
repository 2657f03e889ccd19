"""Horiba LabSpec text: one spectrum in two columns, or a series or map with one spectrum a row.

In a series or map, the axis row is indented by one empty cell per coordinate (time, X, Y, Z).
The `#key=value` header is optional.
"""

import re
from pathlib import Path

import numpy as np

from spectrail.errors import InputError
from spectrail.readers.instruments.export import Export
from spectrail.readers.instruments.quantities import (
    AxisLabel,
    infer_signal,
    parse_axis_label,
)
from spectrail.readers.instruments.sensors import UNSUPPORTED, build_spectra
from spectrail.readers.options import ReadOptions
from spectrail.spectra import Column, Spectra
from spectrail.spectra.arrays import Array
from spectrail.spectra.axis import RAMAN_SHIFT

#: The header numbers its axes: 0 is the signal, 1 the spectral axis, and the rest are coordinates.
_FIRST_COORDINATE = 2
_MAX_NUMERIC_REMARK_LINES = 2
_HEADER_LINE = re.compile(r'[" ]*#.*=')


def read(path: Path, options: ReadOptions) -> Spectra | None:
    export = Export.open(path, options)
    is_header = [bool(_HEADER_LINE.match(line)) for line in export.lines]
    if not any(is_header):
        return None if options.layout else _read_headerless_map(path.stem, export)
    # A multi-line remark continues without "#", so the data start after the last header line.
    body = export.slice_rows(len(export) - is_header[::-1].index(True))
    header_rows = range(len(export) - len(body))
    if sum(map(export.is_data, header_rows)) > _MAX_NUMERIC_REMARK_LINES:
        raise InputError("A header line follows its data. Keep one export per file.")
    header = _parse_header(export.lines[: header_rows.stop])
    if not len(body):
        raise InputError(f"It holds only a header. {UNSUPPORTED}")
    label = _parse_spectral_axis(header)
    signal = infer_signal(header.get("axistype[0]", "intensity"))
    first_row = next((n for n in range(len(body)) if body.is_data(n) or not body.cells(n)[0]), 0)
    if body.cells(first_row)[0]:
        table = body.matrix(range(body.data_rows().start, len(body)))
        if table.shape[1] != 2:
            raise InputError(
                f"It has {table.shape[1]} columns and no indented axis row; expected 2 columns. "
                f"{UNSUPPORTED}"
            )
        return build_spectra(path.stem, table[:, 0], table[:, 1], label, signal)
    positions, coordinates, values = _read_rows(body.slice_rows(first_row))
    columns = _build_coordinate_columns(coordinates, header)
    return build_spectra(path.stem, positions, values, label, signal, coordinates=columns)


def _parse_header(lines: list[str]) -> dict[str, str]:
    pairs = (line.partition("=") for line in lines)
    return {key.strip('#" ').lower(): value.strip('\t ",;|') for key, _, value in pairs}


def _parse_spectral_axis(header: dict[str, str]) -> AxisLabel:
    """Older versions state the unit only in keys such as `Range (cm-1)` or `Spectro (nm)`."""
    keys = (re.fullmatch(r"(?:range|spectro) \((.+)\)", key) for key in header)
    unit = header.get("axisunit[1]") or next((match[1] for match in keys if match), "")
    # The superscript in "cm-¹" depends on the file's encoding.
    label = parse_axis_label("cm-1" if unit.startswith("cm-") else unit, is_raman=True)
    return label if label.unit else AxisLabel("cm-1", RAMAN_SHIFT, assumed=True)


def _read_rows(body: Export) -> tuple[Array, Array, Array]:
    """Return the positions, the coordinates (n_spectra, n_coordinates) and the values."""
    cells = body.cells(0)
    indent = next(index for index, cell in enumerate(cells) if cell)
    positions = body.matrix(range(1), skip=indent)[0]
    table = body.matrix(range(1, len(body)), len(cells), has_axis_column=False)
    return positions, table[:, :indent], table[:, indent:]


def _build_coordinate_columns(coordinates: Array, header: dict[str, str]) -> dict[str, Column]:
    indices = range(_FIRST_COORDINATE, _FIRST_COORDINATE + coordinates.shape[1])
    names = [header.get(f"axistype[{index}]", "") for index in indices]
    if not all(names) or len(set(names)) < len(names):
        names = [f"coordinate {number}" for number in range(1, len(names) + 1)]
    return {
        name: Column.of(column.tolist(), header.get(f"axisunit[{index}]", ""))
        for name, index, column in zip(names, indices, coordinates.T, strict=True)
    }


def _read_headerless_map(sample_id: str, export: Export) -> Spectra | None:
    """Return None unless the unnamed columns are points of a line or of a raster, even aborted."""
    if len(export) < 3 or any(export.cells(0)[:2]) or not all(map(export.is_data, (1, -1))):
        return None
    try:
        positions, coordinates, values = _read_rows(export)
    except InputError:
        return None
    sizes = [len(np.unique(column)) for column in coordinates.T]
    raster_size = int(np.prod(sizes))
    missing_count = raster_size - len(coordinates)
    steps = np.diff(coordinates, axis=0)
    is_line = len(steps) > 3 and np.allclose(steps, steps[0], rtol=0.05)
    if (
        not np.isfinite(coordinates).all()
        # Counters, such as sample and replicate numbers, are not stage positions.
        or all(np.isin(np.diff(np.unique([0, *column])), 1).all() for column in coordinates.T)
        or len(np.unique(coordinates, axis=0)) < len(coordinates)
        or (not is_line and missing_count >= raster_size / min(size for size in sizes if size > 1))
    ):
        return None
    columns = _build_coordinate_columns(coordinates, {})
    label = _parse_spectral_axis({})
    return build_spectra(sample_id, positions, values, label, "intensity", coordinates=columns)
