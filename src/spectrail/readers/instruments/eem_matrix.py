"""A bare EEM, as Horiba and many scripts write it: wavelengths along two edges of a matrix.

A table of spectra whose samples are numbered looks the same. So the matrix is taken only if its
corner says what it is, or if it shows what only an EEM does: light that starts at a diagonal.
"""

import re
from pathlib import Path

import numpy as np

from spectrail.errors import InputError
from spectrail.readers.instruments.export import Export
from spectrail.readers.instruments.sensors import (
    build_eems,
    choose,
)
from spectrail.readers.options import ReadOptions
from spectrail.readers.text import decode_excerpt, parse_number, split_lines
from spectrail.readers.workbook import read_workbook
from spectrail.spectra import Spectra
from spectrail.spectra.arrays import Array

EMISSION_ROWS, EXCITATION_ROWS = "emission-rows", "excitation-rows"
_CORNERS = {
    r"sample - blank|em(ission)?\b.*\bex(citation)?\b.*": EMISSION_ROWS,
    r"ex(citation)?\b.*\bem(ission)?\b.*": EXCITATION_ROWS,
}
_ID_HEADING = r"(sample|spectrum)?[ _]?(id|name|no\.?|number|#)|sample|time.*|temp.*"
_SHORTEST, _LONGEST, _FEWEST = 180, 1200, 5
#: In nm from the diagonal: where Rayleigh scatter ends, and how far to look on either side.
_SCATTER, _NEAR = 15, 60
#: The least ratio of light between the two sides of the diagonal that counts.
_CONTRAST = 3
_HEAD, _LARGEST_BOOK = 2**17, 2**21


def read(path: Path, options: ReadOptions) -> Spectra | None:
    export = None if options.layout else _open(path, options)
    if export is None or (top := _top(export)) is None:
        return None
    corner, across = export.cells(top)[0].lower(), export.edge(top)
    if _lacks_row_labels(export, top, across):
        raise InputError(f'The column under "{corner}" is empty. Put its wavelengths back.')
    down = _row_labels(export, top)
    regular = _is_scan(down) and _is_scan(across)
    layout = next((way for text, way in _CORNERS.items() if re.fullmatch(text, corner)), None)
    if regular and corner == "wavelength" and across[0] > across[-1]:
        layout = EMISSION_ROWS  # An Aqualog scans excitation downwards.
    try:
        down, across, values = export.bordered(top)
    except InputError:
        if layout or regular:
            raise
        return None
    if layout or options.variable or _has_diagonal(down, across, values):
        return orient(path.stem, down, across, values, options, layout)
    if regular:
        raise InputError(
            f"Both its edges could be wavelengths. If it is an EEM, give --variable {EMISSION_ROWS}"
            f" or {EXCITATION_ROWS}; if it is a table of spectra, give --layout rows or columns."
        )
    return None


def orient(
    sample: str, down: Array, across: Array, values: Array, options: ReadOptions, usual: str | None
) -> Spectra:
    """The EEM, laid out as the user says, or else as its light shows, or else as is usual."""
    layout = _brighter_side(down, across, values) or usual or _redder_edge(down, across)
    if layout is None and options.variable is None:
        raise InputError(
            "It does not show which of its edges is emission. "
            f"Give --variable {EMISSION_ROWS} or {EXCITATION_ROWS}."
        )
    layouts = dict.fromkeys((EMISSION_ROWS, EXCITATION_ROWS), "intensity")
    if choose(layouts, layout or EMISSION_ROWS, options) == EMISSION_ROWS:
        return build_eems(sample, across, down, values.T)
    return build_eems(sample, down, across, values)


def _brighter_side(down: Array, across: Array, values: Array) -> str | None:
    """Light is emitted at longer wavelengths than those that excite it."""
    shift, light = down[:, None] - across, np.nan_to_num(values)
    for layout, stokes in ((EMISSION_ROWS, shift), (EXCITATION_ROWS, -shift)):
        lit, dark = light[stokes > _SCATTER], light[stokes < -_SCATTER]
        if lit.size and dark.size and lit.mean() > _CONTRAST * np.abs(dark).mean():
            return layout
    return None


def _redder_edge(down: Array, across: Array) -> str | None:
    """An emission scan that starts and ends beyond the excitation scan."""
    ends = np.sign([down.min() - across.min(), down.max() - across.max()]).sum()
    return {2: EMISSION_ROWS, -2: EXCITATION_ROWS}.get(int(ends))


def _open(path: Path, options: ReadOptions) -> Export | None:
    """The file, unless it can be ruled out without reading a large table."""
    if path.suffix.lower() in (".xlsx", ".xls"):
        try:
            sheets = read_workbook(path, options) if path.stat().st_size < _LARGEST_BOOK else []
        except InputError:
            return None
        return Export.of_sheet(sheets[0], options) if len(sheets) == 1 else None
    with path.open("rb") as file:
        head = decode_excerpt(file.read(_HEAD))
    start = Export(path.name, split_lines(head)[:-1][:40], options)
    return None if _top(start) is None else Export.open(path, options)


def _top(export: Export) -> int | None:
    """The first wide row, if both it and the column under its corner could be wavelengths."""
    top = next((row for row in range(len(export)) if len(export.cells(row)) >= _FEWEST), None)
    if top is None or re.fullmatch(_ID_HEADING, export.cells(top)[0], re.I):
        return None
    try:
        across = export.edge(top)
        if _lacks_row_labels(export, top, across):
            return top
        down = _row_labels(export, top)
    except InputError:
        return None
    corner = parse_number(export.cells(top)[0]) if len(across) < len(export.cells(top)) else None
    has_header = corner is None or corner < _SHORTEST
    return (
        top
        if has_header and len(across) >= _FEWEST and _is_axis(across) and _is_axis(down)
        else None
    )


def _lacks_row_labels(export: Export, top: int, across: Array) -> bool:
    """A corner that promises wavelengths, over a column with none: the rows are not spectra."""
    promised = re.fullmatch("|".join([*_CORNERS, "wavelength"]), export.cells(top)[0], re.I)
    below = range(top + 1, len(export))
    return bool(promised and below and _is_scan(across)) and not any(
        "".join(export.cells(row)[:1]) for row in below
    )


def _row_labels(export: Export, top: int) -> Array:
    """Without the last, which may be cut short."""
    firsts = ("".join(export.cells(row)[:1]) for row in export.data_rows(top)[:-1])
    return np.array([parse_number(first) for first in firsts], dtype=np.float64)


def _is_axis(edge: Array) -> bool:
    """A few spoilt cells do not make it something else."""
    known = edge[np.isfinite(edge)]
    ordered = (np.diff(known) > 0).all() or (np.diff(known) < 0).all()
    return bool(
        len(known) > 0.8 * len(edge)
        and ordered
        and _SHORTEST <= min(known) <= max(known) <= _LONGEST
    )


def _is_scan(edge: Array) -> bool:
    """Whether it steps as a monochromator does, and as sample numbers do not."""
    steps = np.abs(np.diff(edge))
    steps = steps[np.isfinite(steps)]
    if len(steps) + 1 < _FEWEST or ((steps == 1).all() and np.nanmin(edge) % 1 == 0):
        return False
    return bool(steps.max() <= min(25, 1.4 * steps.min()))


def _has_diagonal(down: Array, across: Array, values: Array) -> bool:
    """Whether most rows and most columns go dark as they cross the diagonal one way."""
    shift, light = down[:, None] - across, np.abs(np.nan_to_num(values))

    def darkens(stokes: Array, axis: int) -> bool:
        near, lit = np.abs(stokes) < _NEAR, stokes > -_SCATTER
        bright, dim = ((light * s).sum(axis) / s.sum(axis) for s in (near & lit, near & ~lit))
        crossing = max(int((bright + dim > 0).sum()), _FEWEST)
        return bool((bright > _CONTRAST * dim).sum() > crossing * 2 / 3)

    return any(darkens(stokes, 0) and darkens(stokes, 1) for stokes in (shift, -shift))
