"""Telling a bare EEM from a table of numbered spectra, and finding which way it lies."""

import numpy as np
import openpyxl
import pytest
from readers.instruments.instrument_files import EEM, EM, EX, matrix
from support import shared

from spectrail.errors import InputError
from spectrail.readers import ReadOptions
from spectrail.readers.instruments import read_instrument


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "m.txt").write_text(text)
        return read_instrument(tmp_path / "m.txt", ReadOptions(**options))

    return read


@pytest.mark.parametrize(
    "name", ["amino", "apple-juice", "cell-counts", "portsurvey", "smoke-sources"]
)
def test_real_matrices_are_found_either_way_round(name, read):
    data = np.load(shared(f"data/eem/{name}/eem.npz"))
    ex, em, stack = data["ex"], data["em"], data["X"]
    for values in stack[:: len(stack) // 3]:
        for text in matrix(ex, em, values), matrix(em, ex, values.T):
            np.testing.assert_allclose(read(text).values[0], values, rtol=1e-5)


def test_numbered_samples_are_not_an_eem(read):
    np.testing.assert_allclose(read(matrix(EX, EM, EEM)).values[0], EEM)
    random = np.random.default_rng(0)
    for _ in range(20):
        ids = random.integers(250, 400) + np.arange(random.integers(6, 80))
        band = np.exp(-(((EM - random.uniform(300, 480)) / 30) ** 2))
        values = (
            np.outer(np.linspace(5, 1, len(ids)), band) + random.random((len(ids), len(EM))) / 9
        )
        assert read(matrix(ids, EM, values)) is None
        assert read(matrix(EM, ids, values.T, "Wavelength")) is None


def test_an_id_heading_or_a_stated_layout_means_a_table(read):
    np.testing.assert_allclose(read(matrix(EX, EM, EEM)).values[0], EEM)
    assert read(matrix(EX, EM, EEM, "Sample ID")) is None
    assert read(matrix(EX, EM, EEM), layout="rows") is None


def test_a_matrix_without_a_diagonal_is_asked_about(read):
    values = 1 + np.outer(EX, EM) % 7
    with pytest.raises(InputError, match=r"--variable emission-rows.*--layout"):
        read(matrix(EX, EM, values))
    for sensor in (
        read(matrix(EX, EM, values), variable="excitation-rows"),
        read(matrix(EM, EX, values.T), variable="emission-rows"),
        read(matrix(EM, EX, values.T, "Em \\ Ex")),
    ):
        np.testing.assert_array_equal(sensor.values[0], values)


def test_scatter_alone_on_equal_ranges_does_not_say_which_edge_is_which(read):
    with pytest.raises(InputError, match="which of its edges is emission"):
        read(matrix(EX, EX, 1 + 500 * np.eye(len(EX))))


def test_light_overrules_a_corner_that_names_the_edges_the_other_way(read):
    np.testing.assert_allclose(read(matrix(EM, EX, EEM.T, "Ex/Em")).values[0], EEM)


def test_empty_cells_and_a_missing_corner(read):
    cut = np.where(EX[:, None] > EM, np.nan, EEM)
    np.testing.assert_allclose(read(matrix(EM, EX, cut.T).replace("nan", "")).values[0], cut)
    np.testing.assert_allclose(read(matrix(EM, EX, EEM.T, sep=" ")).values[0], EEM)


def test_a_matrix_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [[None, *EX], *np.column_stack([EM, EEM.T]).tolist()]:
        book.active.append(row)
    book.save(tmp_path / "m.xlsx")
    np.testing.assert_allclose(read_instrument(tmp_path / "m.xlsx", ReadOptions()).values[0], EEM)


@pytest.mark.parametrize("wavelength", ["\t250\t", "\t300\t", "\n300\t"])
def test_a_spoilt_wavelength_does_not_turn_an_eem_into_a_table(wavelength, read):
    text = matrix(EM, EX, EEM.T).replace(wavelength, wavelength[0] + "#REF!\t", 1)
    with pytest.raises(InputError, match=r"only wavelengths|not a number"):
        read(text)
