"""A table without spectra, such as compositions to simulate."""

from pathlib import Path

from spectrail.errors import InputError
from spectrail.readers.formats import read_table
from spectrail.readers.grid import Grid
from spectrail.readers.ids import find_id_column
from spectrail.readers.options import ReadOptions
from spectrail.readers.records import find_body, text_columns, with_numbers_respelled
from spectrail.spectra import Column, Table


def read_plain_table(path: Path) -> Table:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    return read_table(path, ReadOptions(), _as_table)


def _as_table(grid: Grid) -> Table:
    filled = [sum(map(bool, grid.cells(row))) for row in range(min(len(grid), 50))]
    header = next(row for row, cells in enumerate(filled) if cells > 0.8 * max(filled))
    body = find_body(grid, header, [])
    rows, places = [grid.cells(row) for row in body.rows], [grid.place(row) for row in body.rows]
    columns = text_columns(grid.cells(header), rows, places, grid.name, body.units)
    found = find_id_column(columns, None, grid.name)
    ids = columns.pop(found) if found else Column.of(range(1, len(rows) + 1))
    return Table(ids.cells, with_numbers_respelled(columns, grid))
