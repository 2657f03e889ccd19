"""Where an axis unit comes from, and which bands may be named from it."""

import re

import numpy as np
import pytest
from support import shared

import spectrail
from spectrail.explain.features import assignments
from spectrail.readers import ReadOptions, read_spectra
from spectrail.spectra import Axis
from spectrail.spectra.align import align
from spectrail.spectra.kind import apply_kind, guess_kind
from spectrail.spectra.store import load_spectra, save_spectra
from spectrail.study.channels import choose_channels

POSITIONS = list(range(700, 1800, 50))


def write_rows(path, corner="id", title="", positions=POSITIONS):
    values = np.random.default_rng(0).random((3, len(positions))).round(3)
    rows = [[corner, *positions], *([f"s{index}", *row] for index, row in enumerate(values))]
    path.parent.mkdir(exist_ok=True)
    path.write_text(title + "".join(",".join(map(str, row)) + "\n" for row in rows), "utf-8")
    return path


def write_columns(path, heading, title=""):
    rows = "".join(f"{position},{position % 7}\n" for position in POSITIONS)
    path.write_text(f"{title}{heading},y\n{rows}", "utf-8")
    return path


@pytest.mark.parametrize(
    ("heading", "title", "unit", "name"),
    [
        ("Raman shift (cm-1)", "", "cm-1", "Raman shift"),
        ("Wavenumber [1/cm]", "", "cm-1", "wavenumber"),
        ("Raman shift (nm)", "", "nm", "wavelength"),
        ("Wavelength (Å)", "", "index", "Wavelength (Å)"),
        ("x", "X units: cm^-1\n", "cm-1", "wavenumber"),
        ("x", "# unit = nm\n", "nm", "wavelength"),
    ],
)
@pytest.mark.parametrize("write", [write_rows, write_columns])
def test_stated_unit_is_used(tmp_path, write, heading, title, unit, name):
    options = ReadOptions(layout="rows" if write is write_rows else None)
    axis = read_spectra([write(tmp_path / "a.csv", heading, title)], options=options).axes[0]
    assert (axis.unit, axis.name) == (unit, name)
    assert axis.has_known_unit or unit == "index"


def test_laser_wavelength_is_not_the_axis_unit(tmp_path):
    path = write_columns(tmp_path / "a.csv", "x", "Wavelength: 785 nm\n")
    assert not read_spectra([path]).axes[0].has_known_unit


def test_npz_unit_array_is_used(tmp_path):
    np.savez(tmp_path / "a.npz", X=np.eye(3, len(POSITIONS)), axis=POSITIONS, axis_unit="cm-1")
    axis = read_spectra([tmp_path / "a.npz"]).axes[0]
    assert (axis.unit, axis.assumed) == ("cm-1", False)


@pytest.mark.parametrize(
    ("source", "unit", "kind", "is_known"),
    [
        ("lab.csv", "nm", "nir", False),
        ("raman.csv", "cm-1", "raman", True),
        ("raman/lab.csv", "cm-1", "raman", True),
        ("soil_FTIR.csv", "cm-1", "ir", True),
        ("nir.csv", "nm", "nir", True),
        ("nir_and_raman.csv", "nm", "nir", False),
        ("raman=lab.csv", "cm-1", "raman", True),
    ],
)
def test_unit_follows_sensor_name(tmp_path, source, unit, kind, is_known):
    sensor_name, equals, name = source.rpartition("=")
    sensor = read_spectra([f"{sensor_name}{equals}{write_rows(tmp_path / name)}"]).sensor
    assert (sensor.axes[0].unit, guess_kind(sensor)) == (unit, kind)
    assert sensor.axes[0].has_known_unit == is_known


def test_name_does_not_override_stated_unit(tmp_path):
    sensor = read_spectra([write_columns(tmp_path / "raman.csv", "Wavelength (nm)")]).sensor
    assert (sensor.axes[0].unit, guess_kind(sensor)) == ("nm", "raman")


def test_raman_range_that_may_be_wavelengths_stays_unknown(tmp_path):
    path = write_rows(tmp_path / "raman.csv", positions=range(800, 1000, 10))
    assert not read_spectra([path]).axes[0].has_known_unit


def test_model_trained_with_assumed_nm_accepts_implied_unit(tmp_path):
    sensor = read_spectra([write_rows(tmp_path / "raman.csv")]).sensor
    values, _ = align(sensor.values, sensor.axes[0], Axis(POSITIONS, "nm"))
    np.testing.assert_array_equal(values, sensor.values)


def test_assumed_unit_names_no_band_after_storage(tmp_path):
    save_spectra(read_spectra([write_rows(tmp_path / "lab.csv")]), tmp_path / "stored")
    sensor = load_spectra(tmp_path / "stored").sensor

    def name_band(sensor, kind):
        axes = choose_channels(sensor, kind, [], [])[0].axes
        axes = tuple(Axis(**axis.state()) for axis in axes)
        return assignments([POSITIONS.index(1650)], axes, kind, sensor.values[0])[0]

    assert name_band(sensor, "nir") is None
    assert "C–H 1st overtone" in name_band(apply_kind(sensor, "nir"), "nir")
    assert "C=C stretch" in name_band(apply_kind(sensor, "raman"), "raman")


def test_inspect_takes_unit_from_kind(tmp_path):
    path = write_rows(tmp_path / "lab.csv")
    assumed = spectrail.inspect(path, workspace=tmp_path)
    assert assumed["unit_assumed"]
    assert "--unit or --kind" in assumed["understood"][0]
    raman = spectrail.inspect(path, kind="raman", workspace=tmp_path)
    assert (raman["axes"][0]["unit"], raman["unit_assumed"]) == ("cm-1", False)


def name_peak(sensor, kind, low, high):
    """Return the position and name of the mean spectrum's maximum within a range."""
    positions, mean = sensor.axes[0].values, sensor.values.mean(axis=0)
    channel = int(np.argmax(np.where((positions > low) & (positions < high), mean, -np.inf)))
    return positions[channel], assignments([channel], sensor.axes, kind, mean)[0]


def test_raman_bands_of_measured_emulsions():
    sensor = read_spectra([shared("data/fusion/emulsions/raman.csv")]).sensor
    assert guess_kind(sensor) == "raman"
    position, name = name_peak(sensor, "raman", 1550, 1700)
    assert position == pytest.approx(1656, abs=4)
    assert name.startswith("C=C stretch")
    assert name_peak(sensor, "raman", 1350, 1550)[1].startswith("CH₂ and CH₃ deformation")
    assert name_peak(sensor, "raman", 1710, 1770)[1] == "C=O stretch (ester)"


def test_infrared_bands_of_measured_soil():
    pytest.importorskip("brukeropus")
    sensor = read_spectra([shared("data/formats/bruker-opus/BF_lo_01_soil_cal.1")]).sensor
    assert guess_kind(sensor) == "ir"
    assert "O–H stretch" in name_peak(sensor, "ir", 3000, 4000)[1]


@pytest.mark.parametrize("name", ["a.csv", "raman.csv", "mir21.csv"])
def test_second_axis_column_does_not_set_unit(tmp_path, name):
    body = "".join(f"{x},{1e7 / 785 - 1e7 / x:.1f},{x % 7}\n" for x in range(800, 1000, 5))
    (tmp_path / name).write_text("Wavelength,Raman Shift,Intensity\n" + body)
    assert str(read_spectra([tmp_path / name]).axes[0]) == "800–995 nm"


def test_wavelength_column_after_long_preamble(tmp_path):
    body = "".join(f"{pixel},{x},{x % 7}\n" for pixel, x in enumerate(POSITIONS))
    (tmp_path / "a.csv").write_text("Enabled,True\n" * 40 + "Pixel,Wavelength,Processed\n" + body)
    assert str(read_spectra([tmp_path / "a.csv"]).axes[0]) == "700–1750 nm"


def test_file_name_does_not_make_absorbance_raman(tmp_path):
    path = write_columns(tmp_path / "sers_particles.csv", "x")
    path.write_text(path.read_text().replace("x,y", "x,Absorbance"))
    sensor = read_spectra([path]).sensor
    assert (sensor.axes[0].unit, guess_kind(sensor)) == ("nm", "nir")


def test_relative_wavenumbers_are_raman_shifts(tmp_path):
    path = write_columns(tmp_path / "a.csv", "rel. 1/cm")
    assert read_spectra([path]).axes[0].name == "Raman shift"


@pytest.mark.parametrize(("scale", "kind"), [(1, "ir"), (100, "ir"), (5000, "raman")])
def test_counts_by_wavenumber_are_raman(tmp_path, scale, kind):
    values = scale * np.random.default_rng(0).random((3, len(POSITIONS)))
    np.savez(tmp_path / "a.npz", X=values, wavenumber=POSITIONS)
    assert guess_kind(read_spectra([tmp_path / "a.npz"]).sensor) == kind


def test_laser_setting_in_two_cells_is_not_the_axis_unit(tmp_path):
    path = write_columns(tmp_path / "a.csv", "Shift", "Laser wavelength (nm),785\n")
    assert not read_spectra([path]).axes[0].has_known_unit


@pytest.mark.parametrize("label", ["d um", "wavelength_nm", "microwave Fe (ppm)"])
def test_label_unit_is_not_the_axis_unit(tmp_path, label):
    path = write_rows(tmp_path / "a.csv", corner=f"id,{label}")
    path.write_text(re.sub(r"(?m)^s(\d),", r"s\1,78\1,", path.read_text()))
    axis = read_spectra([path]).axes[0]
    assert (axis.unit, axis.has_known_unit) == ("nm", False)


@pytest.mark.parametrize(("heading", "unit"), [("Fe (ppm)", "nm"), ("Shift (ppm)", "ppm")])
def test_concentration_in_ppm_is_not_the_axis_unit(tmp_path, heading, unit):
    assert read_spectra([write_columns(tmp_path / "a.csv", heading)]).axes[0].unit == unit


def test_pyhat_group_row_implies_wavelengths(tmp_path):
    path = write_rows(tmp_path / "a.csv", title="meta" + ",wvl" * len(POSITIONS) + "\n")
    assert read_spectra([path]).axes[0].has_known_unit
