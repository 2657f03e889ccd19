"""Every format, on files of our own."""

import re
import sys

import numpy as np
import pytest
from readers.instruments.instrument_files import (
    EEM,
    EM,
    EX,
    FILES,
    NM,
    SHOTS,
    Y,
    cary,
    hitachi,
    jcamp,
    rows,
)
from support import ROOT

from spectrail.errors import InputError
from spectrail.readers import ReadOptions, read_spectra
from spectrail.readers.instruments import read_instrument

TEXT = [name for name, file in FILES.items() if isinstance(file.content, str) and name != "ccs.csv"]


def read(path, **options):
    return read_spectra([path], options=ReadOptions(**options)).sensor


def written(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    return tmp_path / name


def assert_reads_as(path, file):
    sensor = read(path)
    np.testing.assert_allclose(sensor.values, file.values, rtol=1e-6)
    for axis, expected in zip(sensor.axes, file.axes, strict=True):
        np.testing.assert_allclose(axis.values, expected)
    assert (sensor.signal, sensor.axes[-1].unit) == (file.signal, file.unit)
    assert sensor.ids == (path.stem,) * len(file.values)
    return sensor


@pytest.mark.parametrize("name", FILES)
def test_a_file_gives_what_was_written_into_it(name, tmp_path):
    sensor = assert_reads_as(FILES[name].write(tmp_path), FILES[name])
    assert sensor.axes[0].assumed == (name in ("andor.asc", "wire.txt", "map.txt"))
    if len(sensor) > 1:
        assert sensor.rows["shot"].cells == tuple(str(n + 1) for n in range(len(sensor)))
    if len(sensor.axes) == 2:
        assert [axis.name for axis in sensor.axes] == ["excitation", "emission"]


@pytest.mark.parametrize("name", TEXT)
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.replace("\n", "\r").encode("utf-8-sig"),
        lambda text: text.rstrip("\n"),
    ],
)
def test_encodings_and_line_ends_do_not_matter(name, save, tmp_path):
    assert_reads_as(FILES[name].write(tmp_path, save(FILES[name].content)), FILES[name])


@pytest.mark.parametrize("name", [name for name in TEXT if not name.endswith(".jdx")])
def test_decimal_commas_do_not_matter(name, tmp_path):
    text = re.sub(r"(?<=\d)\.(?=\d)", ",", FILES[name].content.replace(",", ";"))
    assert_reads_as(FILES[name].write(tmp_path, text), FILES[name])


def test_detector_joins(tmp_path):
    assert read(FILES["v7.asd"].write(tmp_path)).axes[0].joins == (422, 442)
    assert read(FILES["ccs.csv"].write(tmp_path)).axes[0].joins == (382, 473)


def test_variable_or_signal_picks_another_block(tmp_path):
    asd, sed = FILES["v7.asd"].write(tmp_path), FILES["leaf.sed"].write(tmp_path)
    for sensor in read(asd, variable="Reflectance"), read(asd, signal="reflectance"):
        assert sensor.signal == "reflectance"
        np.testing.assert_allclose(sensor.values, 0.25)
    np.testing.assert_allclose(read(sed, variable="norm. dn (target)").values[0], SHOTS[1])
    mean = read(FILES["ccs.csv"].write(tmp_path), variable="mean").values
    np.testing.assert_allclose(mean, FILES["ccs.csv"].values.mean(0, keepdims=True))
    with pytest.raises(InputError, match='Did you mean "reference"'):
        read(asd, variable="referense")


def test_off_scale_cells_are_missing(tmp_path):
    sensor = read(written(tmp_path, "a.txt", hitachi(np.where(EEM > 800, 9999.9, EEM))))
    np.testing.assert_array_equal(sensor.values[0], np.where(EEM > 800, np.nan, EEM))


def test_a_single_hitachi_scan_skips_the_peak_list(tmp_path):
    head = "Model:\tF-2700\nROM Version:\t1\nEM Start WL:\t400.0 nm\nEM End WL:\t458.0 nm\n"
    text = head + "Peaks\n1\t402\t410\t90\nData Points\nnm\tData\n" + rows(NM, Y)
    np.testing.assert_allclose(read(written(tmp_path, "a.txt", text)).values, [Y])


def test_named_samples_keep_their_names(tmp_path):
    scans = read(written(tmp_path, "a.csv", cary(["tea", "ink", "tea"], NM, SHOTS, "Abs")))
    assert (scans.ids, scans.signal) == (("tea", "ink", "tea"), "absorbance")
    assert scans.rows["shot"].cells == ("1", "1", "2")
    names = [f"{sample}_EX_{x:.2f}" for sample in ("tea", "ink") for x in EX]
    series = read(written(tmp_path, "b.csv", cary(names, EM, [*EEM, *(2 * EEM)])))
    assert series.ids == ("tea", "ink")
    np.testing.assert_allclose(series.values, [EEM, 2 * EEM], rtol=1e-5)
    blocks = "".join(jcamp(f"400 {n} 4 6\n", 3, title=t) for n, t in enumerate(("tea", "ink")))
    path = written(tmp_path, "c.jdx", f"##TITLE=both\n##JCAMP-DX=5\n{blocks}##END=\n")
    assert read(path).ids == ("tea", "ink")
    assert read(path, variable="ink").values.tolist() == [[0.5, 2, 3]]


def test_a_cary_series_of_excitation_scans_is_turned(tmp_path):
    path = written(tmp_path, "a.csv", cary([f"a_EM_{x:.2f}" for x in EM], EX, EEM.T))
    np.testing.assert_allclose(read(path).values[0], EEM)


@pytest.mark.parametrize(
    "table",
    [
        "1 1 2 3 3 2 1 0 -1 -2 -3\n",
        "1+1+2+3+3+2\n6+1+0-1-2-3\n",
        "1 1.0E+00 2E0 3 3 2 1 0 -1 -2 -3\n",
        "1ABCCBA@abc\n",
        "1ABCTBA@abc\n",
        "1AJJ%jjjjjj\n",
        "1AJT%jX\n",
        "1AJT%j\n5BjW\n10c\n",
    ],
)
def test_every_jcamp_compression_gives_the_same_numbers(table, tmp_path):
    sensor = read(written(tmp_path, "a.dx", jcamp(table, 10)))
    assert (2 * sensor.values[0]).tolist() == [1, 2, 3, 3, 2, 1, 0, -1, -2, -3]


def test_chemicam_takes_its_axis_from_the_calibration_file(tmp_path):
    shot = "20160314,112117,828,680,800,0,5e-7,8e-7,1,  7.4," + rows([np.arange(1024)], sep=",")
    path = written(tmp_path, "run.csv", 2 * shot)
    assert read(path).axes[0].unit == "index"
    written(tmp_path, "wavelength_2015.txt", rows(300 + np.arange(1024) / 4))
    assert str(read(path).axes[0]) == "300–555.75 nm"
    np.testing.assert_array_equal(read(path).values, [np.arange(1024)] * 2)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.spa", "Spectral Data File\0\0", "Thermo OMNIC"),
        ("a.RAW8", "AVS84\0", "Avantes binary"),
        ("a.spc", "\0L" + 600 * "\0", "Big-endian"),
        ("a.dx", jcamp("", 3, form="NTUPLES=NMR"), "no XYDATA, XYPOINTS or NTUPLES spectrum"),
        ("a.dx", jcamp("1,2\n", 1, form="PEAK TABLE=(XY..XY)"), "peak tables"),
        ("a.dx", jcamp("1AJT%j\n5CjW\n", 10), "check value"),
        ("a.dx", jcamp("1As99999999999\n", 10), "more than its 10 points"),
        ("a.asc", rows(NM, Y) + "Acquisition Mode: Single\nReadout Mode: Image\n", "Images"),
        ("a.txt", FILES["ocean.txt"].content.replace(": 30", ": 29"), "29 points, but holds 30"),
        ("a.txt", FILES["ocean.txt"].content.replace("410\t", "470\t"), "412 follows 470"),
        ("a.txt", FILES["ocean.txt"].content.replace("410\t", "410\tx"), "row 11.*not a number"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(name, content, message, tmp_path):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(written(tmp_path, name, content))


def test_a_missing_library_names_the_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "brukeropus.file", None)
    with pytest.raises(InputError, match=r"brukeropus.*instruments extra"):
        read(FILES["opus.0"].write(tmp_path))


def test_ordinary_tables_are_left_alone(tmp_path):
    tables = [
        *(ROOT / "tests" / "cases").glob("*.csv"),
        written(tmp_path, "a.csv", "ASD_id,400,402\nx,1,2\n"),
        written(tmp_path, "b.asc", rows(NM, Y)),
        written(tmp_path, "c.csv", "Run 4\n" + "Wavelength (nm),Abs," * 2 + "\n1,2,1,2\n"),
        written(tmp_path, "d.txt", "".join(f"{x:f}  \t1.0\n" for x in NM)),
    ]
    assert len(tables) > 10
    assert [path.name for path in tables if read_instrument(path, ReadOptions()) is not None] == []
    assert read_instrument(FILES["andor.asc"].write(tmp_path), ReadOptions()) is not None


@pytest.mark.parametrize("name", ["aqualog.dat", "leaf.sed", "cary.csv"])
def test_full_width_digits_and_colour_codes_change_nothing(name, tmp_path):
    file = FILES[name]
    wide = file.content.translate(str.maketrans("0123456789", "０１２３４５６７８９"))
    coloured = re.sub(r"Wvl|Wavelength|Reflect", "\x1b[1;31m\\g<0>\x1b[0m", file.content)
    for content in (wide, coloured):
        assert_reads_as(file.write(tmp_path, content), file)


def test_a_line_break_in_a_cary_name_loses_no_sample(tmp_path):
    text = cary(["oil", '"old\noil"', "fat"], NM, SHOTS, "Abs")
    sensor = read(written(tmp_path, "scans.csv", text))
    assert sensor.ids == ("oil", "old oil", "fat")
    np.testing.assert_allclose(sensor.values, SHOTS)


def test_an_eem_without_its_emission_wavelengths_is_not_taken_for_spectra(tmp_path):
    text = re.sub(r"(?m)^\d+", "", FILES["aqualog.dat"].content)
    with pytest.raises(InputError, match='column under "wavelength" is empty'):
        read(written(tmp_path, "aqualog.dat", text))
