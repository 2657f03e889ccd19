"""Where a table keeps its axis: along a header row, down a column, or nowhere."""

import re
from dataclasses import dataclass, replace

import numpy as np

from spectrail.errors import InputError
from spectrail.readers.grid import Grid, NoSuchTableError
from spectrail.readers.headings import (
    Channels,
    channel_runs,
    counts_up,
    is_time_heading,
    looks_like_axis,
    names_an_axis,
)
from spectrail.readers.ids import id_rank
from spectrail.readers.notation import looks_numeric
from spectrail.readers.text import parse_number
from spectrail.spectra.arrays import Array, spread_out

_MOST_TITLE_ROWS = 500
#: Enough cells of a row, or rows of a column, to judge it by.
_GLANCE = 300


@dataclass(frozen=True)
class AxisRow:
    """Each spectrum is a row under this header."""

    row: int
    channels: Channels


@dataclass(frozen=True)
class AxisColumn:
    """Each spectrum is a column beside this one, whose numbers begin at row `start`."""

    column: int
    start: int
    heading: str
    first_positions: Array


@dataclass(frozen=True)
class NoAxis:
    """Each spectrum is a row, from row `start` on, and there is no header."""

    start: int


def find_layout(grid: Grid, asked: str | None) -> AxisRow | AxisColumn | NoAxis:
    across = _find_header(grid) if asked != "columns" else None
    if isinstance(across, AxisRow):
        across = _drop_corner_cell(across)
    down = _find_axis_column(grid, insist=asked == "columns") if asked != "rows" else None
    if isinstance(across, AxisRow) and down:
        return _decide(grid, across, down)
    if across and down and not down.heading and len(grid.cells(down.start)) > len(grid):
        raise _ambiguous(grid)
    if found := down or across:
        return found
    raise NoSuchTableError(
        f"{grid.name} holds no spectra that can be recognised: they need wavelengths along a "
        "header row (1100, 1100 nm or X1100) or down a column. Check --separator and --layout; "
        "a table of reference values goes with --labels."
    )


def _drop_corner_cell(across: AxisRow) -> AxisRow:
    """Exclude the 0 that numeric exports write where the header row meets the first column."""
    channels, positions = across.channels, across.channels.positions
    if channels.span.start or len(positions) < 5 or positions[0] != 0:
        return across
    if abs(positions[1]) <= 10 * np.abs(np.diff(positions[1:])).max():
        return across
    channels = replace(channels, span=channels.span[1:], numbers=channels.numbers[1:])
    return AxisRow(across.row, channels)


def _find_header(grid: Grid) -> AxisRow | NoAxis | None:
    sample = [grid.cells(row, _GLANCE) for row in spread_out(len(grid), 12)]
    usual = sorted(sum(map(looks_numeric, cells)) for cells in sample)[-min(2, len(sample))]
    for row in range(min(len(grid), _MOST_TITLE_ROWS)):
        glance = grid.cells(row, _GLANCE)
        if usual < 3 and row > 30:
            break
        if sum(map(bool, glance)) < max(2, usual / 2):
            continue
        cells = grid.cells(row)
        runs = channel_runs(cells)
        if runs and _is_header(grid, row, cells, runs[0]):
            return AxisRow(row, runs[0])
        if sum(map(looks_numeric, glance)) > max(2, usual / 2):
            # Under a row of names, these are a table of something else.
            titled = row and len(grid.cells(row - 1, _GLANCE)) >= len(glance) - 1
            return None if titled or usual < 8 else NoAxis(row)
    return None


def _is_header(grid: Grid, row: int, cells: list[str], channels: Channels) -> bool:
    if len(channels.span) < 2:
        return False
    beside = cells[: channels.span.start] + cells[channels.span.stop :]
    if channels.unit or any(id_rank(cell) is not None for cell in beside[:50]):
        return True
    positions = channels.positions
    if not np.isfinite(positions).all():
        return False
    if not looks_like_axis(positions):
        # A few chosen wavelengths, as of a filter instrument, are whole numbers at uneven steps.
        chosen = (positions % 1 == 0).all() and (np.diff(positions) > 0).all()
        return bool(chosen and len(positions) > 2 and positions[0] >= 150 and row == 0 and beside)
    if channels.prefix or row + 1 == len(grid):
        return True
    # A smooth, rising spectrum looks like an axis too, but so does the one after it.
    under = grid.cells(row + 1, channels.span.start + _GLANCE)[channels.span.start :]
    pairs = zip(positions, map(parse_number, under), strict=False)
    both = np.array([p for p in pairs if p[1] is not None and np.isfinite(p[1])]).reshape(-1, 2).T
    if both.shape[1] < 3 or not both.std(axis=1).all():
        return True
    near = np.median(np.abs(both[0] - both[1])) < 0.5 * np.abs(both[0]).max()
    return not (near and np.corrcoef(both)[0, 1] > 0.9 and not counts_up(positions))


def _find_axis_column(grid: Grid, insist: bool) -> AxisColumn | None:
    found = []
    for column in _columns_that_may_be_the_axis(grid):
        # Most files show their axis within a few rows; a long preamble needs a longer look.
        for depth in (40, _MOST_TITLE_ROWS):
            cells = grid.column(column, range(min(len(grid), depth)))
            runs = [r for r in channel_runs(cells) if r.prefix in ("", "x") and len(r.span) > 1]
            if runs and len(runs[0].span) >= 20:
                break
        # Two numbers in a preamble are not the table.
        runs = [r for r in runs if any(len(grid.cells(row, column + 3)) > 1 for row in r.span)]
        if not runs:
            continue
        # A mistyped position splits the run; reading from the top will name it.
        start = min(r.span.start for r in runs if r is runs[0] or len(r.span) > 2)
        above = [
            cells[row]
            for row in range(max(0, start - 3), start)
            if names_an_axis(cells[row]) and not _is_setting(grid, row, column, start)
        ]
        heading = " ".join(above) or (cells[start - 1] if start else "")
        positions = runs[0].positions
        # Small whole numbers under a heading that names no axis are the ids of a table of labels.
        if heading and not (above or insist) and positions[0] < 150 and not (positions % 1).any():
            continue
        monotonic = abs(np.sign(np.diff(positions)).sum()) == len(positions) - 1
        if looks_like_axis(positions) or (monotonic and (above or insist)):
            found.append(AxisColumn(column, start, heading, positions))
    named = [axis for axis in found if names_an_axis(axis.heading)]
    # Pixel numbers may stand beside the wavelengths.
    named.sort(key=lambda axis: counts_up(axis.first_positions))
    return next(iter(named + [axis for axis in found if axis.column == 0]), None)


def _is_setting(grid: Grid, row: int, column: int, data_row: int) -> bool:
    """Whether a cell is a setting, such as `Wavelength: 785 nm` or `Laser (nm),785`."""
    key, *values = grid.cells(row, column + 3)[column:]
    is_source = bool(re.search(r"laser|excitation", key, re.IGNORECASE))
    has_value = len(values) == 1 and looks_numeric(values[0]) and row + 1 < data_row
    return (is_source and has_value) or bool(re.search(r"[:=] ?\d\d", key))


def _columns_that_may_be_the_axis(grid: Grid) -> list[int]:
    columns = {0}
    for row in range(min(len(grid), _MOST_TITLE_ROWS)):
        # After a long preamble, only a pixel column can precede the axis.
        if row >= 30 and not re.match(r"\W*(pixel|channel)", grid.lines[row], re.IGNORECASE):
            continue
        if "".join(grid.cells(row, 3)).lower().islower():
            cells = grid.cells(row, _GLANCE)
            called = [cell for cell in cells if cell[:1].isalpha() and names_an_axis(cell)]
            columns.update(cells.index(cell) for cell in called[:3] if cells.count(cell) == 1)
    return sorted(columns)[:5]


def _decide(grid: Grid, across: AxisRow, down: AxisColumn) -> AxisRow | AxisColumn:
    """Both the header and a column hold numbers in order: one of them is ids."""
    channels, header = across.channels, across.channels.positions
    if down.column in channels.span:
        if names_an_axis(down.heading):
            return down
        raise _ambiguous(grid)
    headings = grid.cells(across.row, channels.span.start)
    corner = "".join(headings[down.column : down.column + 1])
    if is_time_heading(corner) and not counts_up(header):
        return across
    other_ids = any(id_rank(c) is not None for i, c in enumerate(headings) if i != down.column)
    if other_ids or channels.unit or (counts_up(down.first_positions) and not counts_up(header)):
        return across
    names = re.match(r"0\d", channels.numbers[0]) or not looks_like_axis(header)
    if names_an_axis(down.heading) or (names and len(down.first_positions) > 7):
        return down
    # Samples are numbered one by one, with some left out; wavelengths seldom are.
    header_numbered, column_numbered = (
        not (numbers % 1).any() and np.abs(np.diff(numbers)).min() == 1
        for numbers in (header, down.first_positions)
    )
    if header_numbered and not column_numbered:
        # Times or positions that start near zero, under wavelengths in steps of 1.
        if header.min() >= 100 and len(header) >= 20 and down.first_positions.min() < 100:
            raise _ambiguous(grid)
        even = np.ptp(np.diff(down.first_positions)) < 1 and counts_up(header)
        if id_rank(down.heading) is None or channels.prefix not in ("", "x", "v") or even:
            return down
    elif id_rank(down.heading) is not None or (column_numbered and not header_numbered):
        return across
    elif counts_up(header):
        return down
    raise _ambiguous(grid)


def _ambiguous(grid: Grid) -> InputError:
    return InputError(
        f"{grid.name}: the spectra may be its rows or its columns. "
        "Say which with --layout rows or --layout columns."
    )
