import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import polars as pl
import pytest
from support import case

from spectrail.errors import InputError
from spectrail.readers import ReadOptions, read_spectra


@pytest.fixture
def read(tmp_path):
    def read(text, encode="utf-8", **options):
        path = tmp_path / "lab.csv"
        path.write_bytes(text.replace(" / ", "\n").encode(encode))
        return read_spectra([path], options=ReadOptions(**options))

    return read


def wide(headings, *rows):
    """A table with these leading columns and three channels."""
    lines = (f"{row},{n},0.5,{n / 4}" for n, row in enumerate(rows))
    return " / ".join([f"{headings},400,402,404", *lines])


def test_the_lab_cases():
    spectra = read_spectra([case("spectra.csv")])
    assert spectra.values.shape == (90, 41)
    assert (spectra.ids[:4], spectra.id_column) == (("001", "001", "001", "002"), "Probe")
    assert spectra.values[0, :2].tolist() == [0.20484, 0.20905]
    assert spectra.axes[0].assumed
    assert read_spectra([case("new_reversed.csv")]) == read_spectra([case("new_ok.csv")])
    assert read_spectra([case("new_cm-1.csv")]).axes[0].unit == "cm-1"
    garbage = read_spectra([case("new_garbage.csv")])
    assert [garbage.ids[row] for row in np.flatnonzero(np.isnan(garbage.values).any(1))] == ["gap"]


@pytest.mark.parametrize(
    "text",
    [
        "id,998,1000,1002 / a,1,2.5,3 / b,4,5,1600",
        'id,998,"1,000","1,002" / a,1,2.5,3 / b,4,5,"1,600"',
        "id;998,0;1.000,0;1.002,0 / a;1;2,5;3 / b;4;5;1.600,0",
        "id\t998\t1 000\t1 002 / a\t1\t2,5\t3 / b\t4\t5\t1 600",
        "id   998  1000 1002 /  a  1  2.5  3 /  b  4  5  1600",
        '"X998" "X1000" "X1002" / "a" 1 2.5 3 / "b" 4 5 1600',
        "sep=; / id;998;1000;1002 / a;1;2,5;3 / id;998;1000;1002 / b;4;5;1600",
        ',id,998,1000,1002 / 0,="a",1,2.5,3 / 1,b,4,5,1.6e3',
        "id,1000,1002,998 / a,2.5,3,1 / b,5,1600,4",
        "id,998,1000,1002 / a,1,2.5,3 / b,4,5,1600 /  / Mean,2.5,3.75,801.5 / SD,2,2,9",
        "id,998,1000,1002 / a,1,2.5,3 / b,4,5,1600 / Measured by the night shift",
        "meta,wvl,wvl,wvl / id,998,1000,1002 / a,1,2.5,3 / b,4,5,1600",
        "Wavelength,a,b / 998,1,4 / 1000,2.5,5 / 1002,3,1600",
        "Pixel,nm,a,b,Mean / 1,998,1,4,2.5 / 2,1000,2.5,5,3.75 / 3,1002,3,1600,801.5",
        "a,b,Wavelength,Remarks / 1,4,998,ok / 2.5,5,1000, / 3,1600,1002,noisy",
        "Wavelength,a,b / nm,-,- / 1002,3,1600 / 1000,2.5,5 / 998,1,4",
    ],
)
def test_ways_to_write_one_table(read, text):
    spectra = read(text)
    assert spectra.ids == ("a", "b")
    assert spectra.axes[0].values.tolist() == [998, 1000, 1002]
    assert spectra.values.tolist() == [[1, 2.5, 3], [4, 5, 1600]]
    assert not spectra.samples.columns


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("id,400,402,404", "no rows"),
        ("id,fat / 1,2.5 / 2,3.5 / 3,1.2", "--labels"),
        ("T /  / id,400,402,404 / a,1,2,3 / b,1,7.2.1,3", 'row 5, column 402: "7.2.1" is not'),
        ("id,400,402,404 / a,1,2,3 / b,1,2", "row 3 has 3 cells"),
        ("id,400,402,404 / a,1,2,3 / b,1,2,3,4", "row 3 has 5 cells"),
        ("id,400,402,404 / a,1,2,3 / ,1,2,4 / b,1,2,5", "row 3: id is empty"),
        ('id,400,402,404 / "a,1,2,3 / b,1,2,3', "row 2: a quotation mark"),
        ("id,400,402,4O4,406,408,410 / a,1,2,3,4,5,6", '"4O4"'),
        ("id,400,402,404,#REF! / a,1,2,3,4", '"#REF!"'),
        ("id,400,402,402,404 / a,1,2,3,4", "402 more than once"),
        ("id,fat,Fat,400,402,404 / a,1,2,3,4,5", "two different columns"),
        ("id\t400\t402\t404 / a\t1,234\t987\t5", "--decimal"),
        (",400,402,404 / 500,1,2,3 / 502,4,7,5 / 504,9,6,8", "--layout"),
        ("nm,a / 400,1 / 402,2 / 404,2 / 4O6,3 / 408,4 / 410,5", 'row 5: "4O6"'),
        ("nm,a,nm,b / 400,1,500,2 / 402,2,502,3 / 404,2,504,1", "axis in several columns"),
    ],
)
def test_refusals_name_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_options_settle_what_is_ambiguous(read):
    counts = "id\t400\t402\t404 / a\t1,234\t987\t5"
    assert read(counts, decimal=".").values[0, 0] == 1234
    assert read(counts, decimal=",").values[0, 0] == 1.234
    square = ",400,402,404 / 500,1,2,3 / 502,4,7,5 / 504,9,6,8"
    assert read(square, layout="rows").ids == ("500", "502", "504")
    assert read(square, layout="columns").ids == ("400", "402", "404")
    assert read(wide("id", "試料"), "cp932", encoding="cp932").ids == ("試料",)
    declared = read(wide("id", "a"), unit="cm-1", signal="intensity").sensor
    assert (declared.axes[0].title, declared.axes[0].assumed) == ("Wavenumber (cm⁻¹)", False)
    assert declared.signal == "intensity"
    with pytest.raises(InputError, match='Did you mean "cm-1"'):
        ReadOptions(unit="cm1")


@pytest.mark.parametrize(
    ("headings", "rows", "chosen"),
    [
        ("ID,Sample", ["1,a", "2,a", "3,b"], "Sample"),
        ("split,SampleID", ["train,a", "test,b"], "SampleID"),
        ("Échantillon", ["a", "a"], "Échantillon"),
        ("set,when,tablet", ["cal,2024-01-02,T1", "val,2024-01-03,T2"], "tablet"),
        ("shot_file,core,zn", ["f1,A,1.5", "f2,A,1.5", "f3,B,2.5", "f4,B,2.5"], "core"),
        ("tablet,assay", ["1,9.5", "1,9.5", "2,8.5", "2,8.5"], "tablet"),
        ("pellet", ["P1", "P1", "P1", "P2", "P2", "P2"], "pellet"),
        ("fruit", ["apple", "apple", "apple", "pear", "pear", "pear"], ""),
        ("farm,fat", ["F1,1.5", "F1,2.5", "F2,3.5", "F2,4.5"], ""),
        ("species", ["oak", "elm"], ""),
        ("hardness", ["3", "7", "5"], ""),
    ],
)
def test_the_column_of_ids(read, headings, rows, chosen):
    spectra = read(wide(headings, *rows))
    assert spectra.id_column == chosen
    assert (f'"{chosen}"' if chosen else "separate samples") in spectra.notes[0]
    assert chosen or len(spectra.samples) == len(rows)


def test_ids_as_asked(read):
    text = wide("id,core", "a,x", "a,y", "b,y")
    assert read(text, id="CORE").ids == ("x", "y", "y")
    assert len(read(text, id="none").samples) == 3
    with pytest.raises(InputError, match='Did you mean "core"'):
        read(text, id="cor")


def test_cells_of_labels(read):
    text = "id;Fat (%);lot;Zn [ppm];400;402;404 / a;7,50;007;<LOD;1;2;3 /  / b;NA;12;1.234,5;1;2;4"
    samples = read(text).samples
    assert (samples["fat"].cells, samples["fat"].unit) == (("7.5", "NA"), "%")
    assert samples["lot"].cells == ("007", "12")
    assert (samples["Zn"].cells, samples["Zn"].unit) == (("<LOD", "1234.5"), "ppm")
    assert samples["Zn"].places == ("lab.csv, row 2", "lab.csv, row 4")


def test_a_lone_spectrum_is_named_after_its_file(read):
    sensor = read("Wavenumber (1/cm);Absorbance / 900;0,1 / 902;0,3 / 904;0,2").sensor
    assert (sensor.ids, sensor.signal, sensor.axes[0].unit) == (("lab",), "absorbance", "cm-1")
    assert not sensor.axes[0].assumed
    assert read("400,5 0,1 / 401,5 0,3 / 402,5 0,2").values.tolist() == [[0.1, 0.3, 0.2]]


def test_a_smooth_first_spectrum_is_not_taken_for_a_header(read):
    values = np.linspace(0.2, 0.9, 30) + np.array([[0.02], [0], [0.05], [0.01]])
    spectra = read(" / ".join(",".join(map(str, row)) for row in values))
    np.testing.assert_array_equal(spectra.values, values)
    assert spectra.axes[0].unit == "index"


def test_overlapping_detectors_are_cut_and_joined(read):
    positions = [400, 402, 404, 406, 408, 405, 407, 409, 411, 413]
    spectra = read(f"id,{str(positions)[1:-1]} / a,1,1,1,1,1,2,2,2,2,2")
    assert spectra.axes[0].values.tolist() == [400, 402, 404, 406, 407, 409, 411, 413]
    assert spectra.axes[0].joins == (407,)
    assert spectra.values.tolist() == [[1, 1, 1, 1, 2, 2, 2, 2]]


def test_sheets(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "lab.xlsx"
    sheets = {"Lab": [["id", "fat"], [1, 2.345]], "Mon": [["id", 400, 402, 404], [1, 1, 5, 3]]}
    for name, rows in (sheets | {"Tue": [[], ["id", 400, 402, 404], [1, 1, "x", 3]]}).items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    spectra = read_spectra([path], labels=path, options=ReadOptions(sheet="mon"))
    assert (spectra.ids, spectra.samples["fat"].cells) == (("1",), ("2.345",))
    with pytest.raises(InputError, match='sheet "Tue", row 3, column 402'):
        read_spectra([path], options=ReadOptions(sheet="Tue"))
    book["Tue"]["C3"] = 2
    book.save(path)
    with pytest.raises(InputError, match=r'"Mon", "Tue"\. Pick one with --sheet'):
        read_spectra([path])


@pytest.mark.parametrize("name", ["big.xlsx", "big.npz"])
def test_what_would_unpack_beyond_the_limit_is_refused(tmp_path, name):
    with zipfile.ZipFile(tmp_path / name, "w") as archive:
        archive.writestr("X.npy", b"0")
        archive.filelist[0].file_size = 5 * 2**30
    with pytest.raises(InputError, match="over the limit"):
        read_spectra([tmp_path / name])


def test_a_small_table_loads_no_heavy_library():
    program = (
        "import sys; from spectrail.readers import read_spectra;"
        "read_spectra(sys.argv[1:2], labels=sys.argv[2]);"
        "print(sorted({'pandas', 'scipy', 'sklearn', 'polars'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", program, case("spectra.csv"), case("labels_lab.csv")]
    assert subprocess.check_output(command, text=True).strip() == "[]"


def test_an_id_merged_over_its_replicates(tmp_path):
    book = openpyxl.Workbook()
    for row in [[], ["id", 400, 402, 404], ["a", 1, 5, 3], [None, 2, 5, 3], ["b", 3, 1, 3]]:
        book.active.append([None, *row])
    book.active.merge_cells("B3:B4")
    book.save(tmp_path / "lab.xlsx")
    assert read_spectra([tmp_path / "lab.xlsx"]).ids == ("a", "a", "b")


def test_a_wide_parquet_table(tmp_path):
    values = np.random.default_rng(0).random((3, 60))
    frame = pl.DataFrame(values, schema=[f"{400 + 2 * n} nm" for n in range(60)], orient="row")
    frame = frame.select(pl.Series("id", ["a", "b", "Mean"]), pl.all(), fat=pl.Series([1.5, 2, 3]))
    frame.write_parquet(tmp_path / "wide.parquet")
    spectra = read_spectra([tmp_path / "wide.parquet"])
    np.testing.assert_array_equal(spectra.values, values[:2])
    assert (spectra.ids, spectra.samples["fat"].cells) == (("a", "b"), ("1.5", "2"))


def test_numbered_samples_in_columns(read):
    spectra = read("sample_id,1,2,3 / 850,4,1,7 / 852,2,9,3 / 854,5,5,1 / 856,0,2,8")
    assert (spectra.ids, spectra.values[0].tolist()) == (("1", "2", "3"), [4, 2, 5, 0])


def test_codes_that_repeat_are_replicates_only_if_something_shows_it(read, tmp_path):
    random, silos = np.random.default_rng(0), np.repeat(["S1", "S2", "S3", "S4"], 3)

    def table(values):
        rows = (",".join([silo, *map(str, row)]) for silo, row in zip(silos, values, strict=True))
        return " / ".join(["Silo," + ",".join(map(str, range(400, 420, 2))), *rows])

    different = random.uniform(size=(12, 10))
    assert len(read(table(different[::3].repeat(3, axis=0) + different / 50)).samples) == 4
    with pytest.raises(InputError, match=r'Give --id "Silo" if they are replicates, or --id none'):
        read(table(different))
    assert [len(read(table(different), id=id).samples) for id in ("Silo", "none")] == [4, 12]
    (tmp_path / "refs.csv").write_text("Silo,fat\nS1,1\nS2,2\nS3,3\nS4,4\n")
    assert len(read_spectra([tmp_path / "lab.csv"], labels=tmp_path / "refs.csv").samples) == 4
