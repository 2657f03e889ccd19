"""A file of reference values, joined to spectra by sample id and never by row."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from spectrail.errors import InputError, count, listing
from spectrail.readers.formats import is_workbook, read_table
from spectrail.readers.grid import Grid, NoSuchTableError
from spectrail.readers.ids import is_bookkeeping, is_made_up, loose_id
from spectrail.readers.label_table import read_label_table
from spectrail.readers.options import DETECT_EVERYTHING, ReadOptions
from spectrail.readers.text import read_with_encoding_notes
from spectrail.spectra import Column, Spectra, Table
from spectrail.spectra.labels import is_missing, is_number
from spectrail.spectra.table import fold_name


def attach_labels(
    spectra: Spectra, path: str | Path, options: ReadOptions = DETECT_EVERYTHING
) -> Spectra:
    """Add the columns of a table to the samples that it names."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"There is no labels file {path}.")
    if any(map(is_made_up, spectra.samples.ids)):
        raise InputError(
            f"{path} cannot be joined, because the spectra have no sample ids and labels are never "
            "paired by row. Give both files a column of ids, and name it with --id."
        )
    join = partial(_join, spectra, asked=options.id)
    try:
        labelled = read_with_encoding_notes(partial(read_table, path, options, join))
    except NoSuchTableError:
        if not (options.sheet and any(map(is_workbook, spectra.sources))):
            raise
        # The sheet that was named is the spectra's.
        options = replace(options, sheet=None)
        labelled = read_with_encoding_notes(partial(read_table, path, options, join))
    return replace(labelled, sources=tuple(dict.fromkeys((*spectra.sources, str(path)))))


def _join(spectra: Spectra, grid: Grid, asked: str | None) -> Spectra:
    notes: list[str] = []
    samples = spectra.samples
    wanted = [fold_name(name) for name in (asked, spectra.id_column) if name]
    table, places = read_label_table(grid, samples.ids, wanted, notes)
    rows = _match(samples.ids, table, places, grid.name, notes)
    merged = dict(samples.columns)
    for name, column in table.columns.items():
        try:
            joined = column.take([_one_row(name, column, table.ids, found) for found in rows])
            if any(t.find(name) for t in (samples, *(s.rows for s in spectra.sensors.values()))):
                joined = _merge(name, spectra.column(name), joined, samples.ids)
            merged[samples.find(name) or name] = joined
        except InputError:
            if not is_bookkeeping(name):
                raise
            notes.append(f'{grid.name}: "{name}" is left out, as it varies within a sample.')
    return replace(spectra, samples=Table(samples.ids, merged), notes=(*spectra.notes, *notes))


def _match(
    samples: Sequence[str], table: Table, places: Sequence[str], where: str, notes: list[str]
) -> list[list[int]]:
    """For each sample, its rows in the table."""
    rows = table.rows_by_id()
    if nameless := rows.pop("", None):
        notes.append(f"Left out for having no id: {listing(places[row] for row in nameless)}.")
    measured = set(samples)
    spare: dict[str, list[str]] = {}
    for label in rows.keys() - measured:
        spare.setdefault(loose_id(label), []).append(label)
    alike: dict[str, list[str]] = {}
    for sample in samples:
        alike.setdefault(loose_id(sample), []).append(sample)
    respelled = []
    for key, group in alike.items():
        if key not in spare or (len(group) > 1 and all(sample in rows for sample in group)):
            continue
        if len(group) > 1:
            raise InputError(
                f'{where}: "{min(spare[key])}" may mean any of the samples {listing(group)}. '
                "Spell the ids as the spectra do."
            )
        for label in sorted(spare[key]):
            rows.setdefault(group[0], []).extend(rows.pop(label))
            respelled.append(f"{label} = {group[0]}")
    findings = {
        "matched in spite of case or leading zeros": respelled,
        "listed more than once": [s for s in samples if len(rows.get(s, ())) > 1],
        "without a spectrum": [label for label in rows if label not in measured],
        "with a spectrum but no row": [sample for sample in samples if sample not in rows],
    }
    for finding, found in findings.items():
        if found:
            notes.append(f"{where}: {count(len(found), 'sample')} {finding}: {listing(found)}.")
    return [rows.get(sample, []) for sample in samples]


def _one_row(name: str, column: Column, ids: Sequence[str], rows: list[int]) -> int | None:
    """The row that gives a sample's value, where repeated rows must agree."""
    stated = [row for row in rows if not is_missing(column.cells[row])]
    for row in stated[1:]:
        if _differ(column.cells[row], column.cells[stated[0]]):
            raise _conflict(name, ids[row], (column, stated[0]), (column, row))
    return next(iter(stated + rows), None)


def _merge(name: str, own: Column, new: Column, ids: Sequence[str]) -> Column:
    """A column that both the spectra and the labels have: each fills the other's gaps."""
    if own.unit and new.unit and own.unit != new.unit:
        raise InputError(f"{name} is in {own.unit} with the spectra, but {new.unit} in the labels.")
    pairs = list(zip(own.cells, new.cells, strict=True))
    for row, pair in enumerate(pairs):
        if _differ(*pair) and not any(map(is_missing, pair)):
            raise _conflict(name, ids[row], (own, row), (new, row))
    cells = tuple(old if is_missing(cell) and old else cell for old, cell in pairs)
    return Column(cells, new.unit or own.unit, new.places)


def _differ(first: str, second: str) -> bool:
    """A number that has been through a spreadsheet keeps only fifteen digits."""
    if first != second and is_number(first) and is_number(second):
        return not math.isclose(float(first), float(second), rel_tol=1e-14)
    return first != second


def _conflict(name: str, sample: str, *cells: tuple[Column, int]) -> InputError:
    first, second = (
        f'"{column.cells[row]}" ({column.places[row] if column.places else "with the spectra"})'
        for column, row in cells
    )
    return InputError(
        f'Sample "{sample}" has more than one {name}: {first} and {second}. Keep one.'
    )
