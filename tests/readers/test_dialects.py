"""Any dataset, written in any dialect, reads back equal; damage gives a message."""

import csv
import io
import random

import numpy as np
import openpyxl
import polars as pl
import pytest
import scipy.io

from spectrail.errors import InputError
from spectrail.readers import ReadOptions, read_spectra
from spectrail.readers.sources import as_declared
from spectrail.spectra import Spectra
from spectrail.spectra.store import content_hash


def dataset(rng):
    samples, replicates, channels = rng.randint(2, 9), rng.randint(1, 3), rng.randint(8, 40)
    spelling = rng.choice(["{:03d}", "S{}", "Öl {}", "lot, {}", '5" core;{}', "=1+{}", "{}"])
    numbers = rng.sample(range(1, 99), samples)
    axis = rng.choice([240.25, 400, 980, 1100]) + rng.choice([0.5, 2, 2.5, 6]) * np.arange(channels)
    noise = np.random.default_rng(rng.getrandbits(32)).normal(size=(samples * replicates, channels))
    scale, decimals = rng.choice([(0.3, 5), (1e-6, 12), (4000, 1), (50_000, 0)])
    values = (noise * scale).round(decimals) + 0.0
    if rng.random() < 0.3:
        values[rng.randrange(len(values)), rng.randrange(channels)] = np.nan
    columns = {
        "fat": [round(rng.uniform(0, 50), 2) for _ in numbers],
        "variety": [rng.choice(["blé dur", "rye"]) for _ in numbers],
    }
    ids = np.repeat([spelling.format(number) for number in numbers], replicates).tolist()
    columns = {name: np.repeat(cells, replicates).tolist() for name, cells in columns.items()}
    return values, axis, ids, columns


def table(rng, values, axis, ids, columns, transposed):
    if rng.random() < 0.3:
        values, axis = values[:, ::-1], axis[::-1]
    form = rng.choice([None, "{:g} nm"] if transposed else [None, "{:g} nm", "X{:g}"])
    header = [form.format(x) if form else x for x in axis.tolist()]
    labels = [[name, *cells] for name, cells in columns.items()]
    spectra = [[name, *cells] for name, cells in zip(header, values.T.tolist(), strict=True)]
    heading = rng.choice(["sample_id", "ID", "Probe", "Sample Name"])
    after = not transposed and rng.random() < 0.3
    by_column = [[heading, *ids], *(spectra + labels if after else labels + spectra)]
    return by_column if transposed else [list(row) for row in zip(*by_column, strict=True)]


def write_text(rng, path, rows):
    separator, decimal = rng.choice([",", ";", "\t", "|"]), rng.choice(".,")
    gap, end = rng.choice(["", "NaN", "n/a"]), rng.choice(["\n", "\r\n", "\r"])

    def spell(cell):
        if not isinstance(cell, float):
            return cell
        return gap if np.isnan(cell) else repr(cell).removesuffix(".0").replace(".", decimal)

    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(text, delimiter=separator, lineterminator=end, quoting=quoting)
    if rng.random() < 0.4:
        text.write(f"Export of 3 March, 2024{end}Operator: Zoë{end}{end}")
    trailing = [""] * rng.choice([0, 0, 1])
    for row in rows:
        writer.writerow([*map(spell, row), *trailing])
        text.write(rng.choice([""] * 8 + [end, separator * 3 + end]))
    path.write_bytes(text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))


def write_workbook(rng, path, rows):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    for row in rng.choice([[], [["Title"], []]]) + rows:
        sheet.append([None if cell != cell else cell for cell in row])
    for cell in (cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"):
        cell.data_type = "s"
    book.save(path)


def write(rng, folder, suffix, values, axis, ids, columns):
    path = folder / f"data.{suffix}"
    arrays = {"X": values, "wavelength": axis, "sample_id": np.array(ids), **columns}
    if suffix == "npz":
        np.savez(path, **arrays)
    elif suffix == "mat":
        scipy.io.savemat(path, arrays)
    elif suffix == "parquet":
        header, *rows = table(rng, values, axis, ids, columns, transposed=False)
        pl.DataFrame(rows, schema=list(map(str, header)), orient="row").write_parquet(path)
    else:
        rows = table(rng, values, axis, ids, columns, transposed=rng.random() < 0.3)
        (write_workbook if suffix == "xlsx" else write_text)(rng, path, rows)
    return path


@pytest.mark.parametrize(
    ("suffix", "cases"), [("csv", 400), ("xlsx", 40), ("parquet", 15), ("npz", 15), ("mat", 15)]
)
def test_every_dialect_reads_back_equal(tmp_path, suffix, cases):
    for seed in range(cases):
        rng = random.Random(seed)
        values, axis, ids, columns = dataset(rng)
        expected = Spectra.from_arrays(values, axis, ids=ids, columns=columns)
        path = write(rng, tmp_path, suffix, values, axis, ids, columns)
        square = suffix in ("npz", "mat") and len(values) == len(axis)
        found = read_spectra([path], options=ReadOptions(layout="rows" if square else None))
        assert found == expected, f"seed {seed}"
        found = as_declared(found, path, ReadOptions(unit="nm"))
        assert content_hash(found) == content_hash(expected), f"seed {seed}"


def test_a_truncated_table_is_refused_or_keeps_its_shape(tmp_path):
    refused = 0
    for seed in range(200):
        rng = random.Random(seed)
        values, axis, ids, columns = dataset(rng)
        path = tmp_path / "cut.csv"
        write_text(rng, path, table(rng, values, axis, ids, columns, transposed=False))
        whole = path.read_bytes()
        path.write_bytes(whole[: rng.randrange(len(whole))])
        try:
            found = read_spectra([path])
        except InputError as error:
            refused += "cut.csv" in str(error)
            continue
        # A cut at the end of a row, or within its last cell, leaves a well-formed table.
        np.testing.assert_array_equal(found.axes[0].values, axis, f"seed {seed}")
        np.testing.assert_array_equal(found.values[:-1], values[: len(found.values) - 1])
    assert refused > 150


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "npz", "mat"])
def test_a_truncated_binary_file_is_refused(tmp_path, suffix):
    rng = random.Random(0)
    path = write(rng, tmp_path, suffix, *dataset(rng))
    whole = path.read_bytes()
    for size in (0, 3, 140, len(whole) // 2, len(whole) - 30):
        path.write_bytes(whole[:size])
        with pytest.raises(InputError, match=path.name):
            read_spectra([path])


@pytest.mark.parametrize(("suffix", "cases"), [("csv", 400), ("xlsx", 20), ("npz", 40)])
def test_damage_never_gives_a_traceback_or_another_width(tmp_path, suffix, cases):
    for seed in range(cases):
        rng = random.Random(seed)
        values, axis, ids, columns = dataset(rng)
        path = tmp_path / "data.csv"
        if suffix == "csv":
            write_text(rng, path, table(rng, values, axis, ids, columns, transposed=False))
        else:
            path = write(rng, tmp_path, suffix, values, axis, ids, columns)
        damaged = bytearray(path.read_bytes())
        start = rng.randrange(len(damaged))
        damaged[start : start + 3] = rng.choice([rng.randbytes(3), b"\0\0\0", b'"', b"\n", b";,"])
        path.write_bytes(damaged)
        try:
            found = read_spectra([path])
        except InputError:
            continue
        # A heading at either end of the axis can be turned into the name of a label.
        assert len(axis) - 2 <= found.values.shape[1] <= len(axis), f"seed {seed}"
