"""Dark, reference and target spectra are not samples."""

import numpy as np
import pytest

from spectrail.errors import InputError
from spectrail.readers import ReadOptions, read_spectra

WAVELENGTHS = np.arange(400, 500, 5)
RATIO = np.linspace(0.2, 0.7, 20) ** 2
DARK = 100 + WAVELENGTHS % 7
REFERENCE = 30_000 + 500 * np.sin(WAVELENGTHS)
TARGET = DARK + RATIO * (REFERENCE - DARK)


@pytest.fixture(params=["columns", "rows"])
def layout(request):
    return request.param


def read_table(directory, spectra, layout="columns", **options):
    corner = "Wavelength (nm)" if layout == "columns" else "id"
    rows = [[corner, *WAVELENGTHS], *([name, *values] for name, values in spectra.items())]
    rows = zip(*rows, strict=True) if layout == "columns" else rows
    path = directory / "leaf.csv"
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return read_spectra([path], options=ReadOptions(**options))


def test_processed_spectrum_is_selected(tmp_path, layout):
    table = {"Reference": REFERENCE, "Target": TARGET, "Reflectance (%)": 100 * RATIO}
    spectra = read_table(tmp_path, table, layout)
    assert (spectra.ids, spectra.sensor.signal) == (("leaf",), "reflectance")
    np.testing.assert_allclose(spectra.values, [100 * RATIO])
    np.testing.assert_allclose(read_table(tmp_path, table, variable="target").values, [TARGET])


def test_dark_reference_and_sample_give_ratio(tmp_path, layout):
    table = {"Dark": DARK, "White ref": REFERENCE, "Sample": TARGET}
    spectra = read_table(tmp_path, table, layout)
    assert spectra.ids == ("leaf",)
    np.testing.assert_allclose(spectra.values, [RATIO])
    absorbance = read_table(tmp_path, table, layout, signal="absorbance")
    np.testing.assert_allclose(absorbance.values, [-np.log10(RATIO)])


def test_each_offered_option_resolves_ambiguity(tmp_path, layout):
    table = {"dark": DARK, "white": REFERENCE, "oak": TARGET, "elm": TARGET + 1}
    with pytest.raises(InputError, match=r'"oak".*corrected.*samples.*--variable all'):
        read_table(tmp_path, table, layout)
    corrected = read_table(tmp_path, table, layout, variable="corrected")
    assert corrected.ids == ("oak", "elm")
    np.testing.assert_allclose(corrected.values[0], RATIO)
    assert read_table(tmp_path, table, layout, variable="samples").ids == ("oak", "elm")
    assert read_table(tmp_path, table, layout, variable="all").ids == tuple(table)
    np.testing.assert_allclose(read_table(tmp_path, table, layout, variable="oak").values, [TARGET])


def test_roles_with_sample_prefix(tmp_path):
    stages = {"ref": REFERENCE, "target": TARGET, "refl": RATIO}
    table = {f"{leaf}_{role}": values for leaf in ("a1", "a2") for role, values in stages.items()}
    assert read_table(tmp_path, table).ids == ("a1_refl", "a2_refl")


def test_standard_deviation_is_not_a_sample(tmp_path):
    spectra = read_table(tmp_path, {"Intensity": TARGET, "Error": DARK})
    np.testing.assert_allclose(spectra.values, [TARGET])


@pytest.mark.parametrize(
    "names",
    [
        ("Dark chocolate", "White chocolate", "Milk chocolate"),
        ("Sample 1", "Sample 2", "Sample 3"),
        ("Ref A", "wheat", "rye"),
        ("cis fat", "trans fat", "oil"),
    ],
)
def test_sample_names_are_not_roles(tmp_path, layout, names):
    table = dict(zip(names, (DARK, REFERENCE, TARGET), strict=True))
    assert read_table(tmp_path, table, layout).ids == names


def test_unnamed_ratio_column_is_not_a_sample(tmp_path):
    path = tmp_path / "leaf.txt"
    np.savetxt(path, np.c_[WAVELENGTHS, REFERENCE, RATIO * REFERENCE, 100 * RATIO])
    with pytest.raises(InputError, match='--variable "spectrum 1"'):
        read_spectra([path])
    spectra = read_spectra([path], options=ReadOptions(variable="spectrum 3"))
    np.testing.assert_allclose(spectra.values, [100 * RATIO])


def test_processed_array_is_selected(tmp_path):
    np.savez(tmp_path / "leaf.npz", wavelength=WAVELENGTHS, dark=DARK, reflectance=RATIO)
    spectra = read_spectra([tmp_path / "leaf.npz"])
    assert (spectra.ids, spectra.sensor.signal) == (("leaf",), "reflectance")
    np.testing.assert_allclose(spectra.values, [RATIO])


@pytest.mark.parametrize(
    "names",
    [
        ("White", "Wholemeal", "Rye"),
        ("Black", "Green", "White"),
        ("ABS", "PET", "PVC"),
        ("Sigma", "Merck", "Fluka"),
        ("SD", "ND", "MN"),
        ("Reference", "S1", "S2"),
        ("stilbene", "trans-stilbene", "cis-stilbene"),
        ("Reflectance", "Reflectance_1", "Reflectance_2"),
    ],
)
def test_role_words_on_sample_scale_are_samples(tmp_path, layout, names):
    table = dict(zip(names, (RATIO, RATIO + 0.1, 1.3 * RATIO), strict=True))
    assert read_table(tmp_path, table, layout).ids == names


@pytest.mark.parametrize(
    "table",
    [
        {"I0": REFERENCE, "I": RATIO * REFERENCE, "T": RATIO},
        {"I0": REFERENCE, "I": RATIO * REFERENCE, "A": -np.log10(RATIO)},
        {"Dark [ADU]": DARK, "Reference [ADU]": REFERENCE, "Leaf [ADU]": TARGET},
        {"Reference": REFERENCE, "oak": 0.9 * REFERENCE, "elm": 0.8 * REFERENCE + DARK},
        {"Dark": DARK, "Raw": TARGET, "Absorbance": 0 * RATIO},
    ],
)
def test_ambiguous_stages_require_variable(tmp_path, table):
    with pytest.raises(InputError, match="--variable"):
        read_table(tmp_path, table)


def test_dark_subtracted_is_the_result(tmp_path):
    spectra = read_table(tmp_path, {"Raw": TARGET, "Dark": DARK, "Dark subtracted": TARGET - DARK})
    np.testing.assert_allclose(spectra.values, [TARGET - DARK])


@pytest.mark.parametrize("headings", [("milk raw", "milk processed"), ("R", "T", "A")])
def test_headings_that_may_be_samples_or_quantities_need_an_option(tmp_path, headings):
    columns = {heading: RATIO + 0.1 * index for index, heading in enumerate(headings)}
    with pytest.raises(InputError, match="--variable all"):
        read_table(tmp_path, columns)
    assert read_table(tmp_path, columns, variable="all").ids == headings
