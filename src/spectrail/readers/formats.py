"""Which reader a file goes to."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from spectrail.errors import InputError, listing
from spectrail.readers.delimited import read_delimited
from spectrail.readers.grid import Grid, NoSuchTableError
from spectrail.readers.in_columns import read_columns
from spectrail.readers.in_rows import read_rows
from spectrail.readers.instruments import read_instrument
from spectrail.readers.layout import AxisColumn, find_layout
from spectrail.readers.matlab import read_matlab
from spectrail.readers.named_arrays import read_arrays
from spectrail.readers.npz import read_npz
from spectrail.readers.options import ReadOptions
from spectrail.readers.orange import strip_orange_header
from spectrail.readers.parquet import read_parquet
from spectrail.readers.text import read_with_encoding_notes
from spectrail.readers.workbook import read_workbook
from spectrail.spectra import Spectra
from spectrail.spectra.arrays import Array
from spectrail.spectra.kind import apply_named_kind, parse_kind
from spectrail.spectra.table import as_cell

#: Formats made of cells, by suffix. Any other file is taken as delimited text.
_TABLES: dict[str, Callable[[Path, ReadOptions], list[Grid]]] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), read_workbook),
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
}
#: Formats made of named arrays.
_ARRAYS: dict[str, Callable[[Path], dict[str, Array]]] = {".npz": read_npz, ".mat": read_matlab}


def is_workbook(path: str | Path) -> bool:
    return _TABLES.get(Path(path).suffix.lower()) is read_workbook


def read_file(path: Path, options: ReadOptions) -> Spectra:
    spectra = read_with_encoding_notes(lambda: _dispatch_file(path, options))
    # A directory counts only if the kind is its whole name, as in raman/sample1.txt.
    directory_name = path.parent.name if path.parent.name.isalpha() else ""
    kind = parse_kind(path.stem) or parse_kind(directory_name)
    sensors = {name: apply_named_kind(sensor, kind) for name, sensor in spectra.sensors.items()}
    return replace(spectra, sensors=sensors)


def _dispatch_file(path: Path, options: ReadOptions) -> Spectra:
    if read := _ARRAYS.get(path.suffix.lower()):
        return read_arrays(read(path), path, options)
    if (spectra := read_instrument(path, options)) is not None:
        return spectra

    def spectra_in(grid: Grid) -> Spectra:
        layout = find_layout(grid, options.layout)
        if isinstance(layout, AxisColumn):
            return read_columns(grid, layout, options, as_cell(path.stem))
        return read_rows(grid, layout, options, as_cell(path.stem))

    return read_table(path, options, spectra_in)


def read_table[T](path: Path, options: ReadOptions, interpret: Callable[[Grid], T]) -> T:
    """What `interpret` makes of a table file, or of the one sheet in which it finds its table."""
    grids = _TABLES.get(path.suffix.lower(), read_delimited)(path, options)
    grids = list(map(strip_orange_header, grids))
    if len(grids) == 1:
        return interpret(grids[0])
    results, errors = {}, []
    for grid in grids:
        try:
            results[grid.name] = interpret(grid)
        except NoSuchTableError as error:
            errors.append(str(error))
    if len(results) > 1:
        sheets = listing(name.rpartition(", sheet ")[2] for name in results)
        raise InputError(f"{path} has such a table in the sheets {sheets}. Pick one with --sheet.")
    if not results:
        raise InputError(" ".join(errors[:3]))
    return results.popitem()[1]
