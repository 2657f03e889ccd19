"""Axes inside matrices, PLS_Toolbox DataSet objects and Orange tables."""

import numpy as np
import pytest
import scipy.io
from support import case

from spectrail.errors import InputError
from spectrail.readers import ReadOptions, read_spectra

AXIS = np.arange(400.0, 440.0)
VALUES = np.random.default_rng(0).random((12, 40)).round(4)
TIMES = np.arange(12) * 0.5


@pytest.mark.parametrize(
    ("name", "layout", "shape", "axis_text", "peak_position"),
    [
        ("dataset_unit.mat", None, (6, 80), "2210–2289 cm⁻¹", 2250),
        ("axis_in_matrix.mat", None, (8, 100), "300–498 nm", 400),
        ("axis_in_matrix.mat", "columns", (8, 100), "300–498 nm", 400),
        ("orange_header.csv", None, (6, 40), "1100–1178 nm", 1140),
    ],
)
def test_reader_cases(name, layout, shape, axis_text, peak_position):
    spectra = read_spectra([case(f"readers/{name}")], options=ReadOptions(layout=layout))
    axis = spectra.axes[0]
    assert (spectra.values.shape, len(spectra.samples), str(axis)) == (shape, shape[0], axis_text)
    assert spectra.values[0, axis.values == peak_position] == pytest.approx([1.1])
    assert list(spectra.samples.columns) == (["kind"] if name.startswith("orange") else [])


@pytest.mark.parametrize("is_transposed", [False, True])
@pytest.mark.parametrize("step", [1, -1])
def test_axis_in_matrix_border(tmp_path, is_transposed, step):
    matrix = np.vstack([AXIS, VALUES])[:, ::step]
    np.savez(tmp_path / "a.npz", run=matrix.T if is_transposed else matrix)
    spectra = read_spectra([tmp_path / "a.npz"])
    np.testing.assert_array_equal(spectra.axes[0].values, AXIS)
    np.testing.assert_array_equal(spectra.values, VALUES)


def test_rising_spectra_are_not_an_axis(tmp_path):
    values = np.random.default_rng(1).uniform(0.9, 1.1, (12, 1)) * AXIS
    np.savez(tmp_path / "a.npz", X=values)
    np.testing.assert_array_equal(read_spectra([tmp_path / "a.npz"]).values, values)


@pytest.mark.parametrize(
    ("suffix", "corner"), [("npz", 0), ("npz", np.nan), ("csv", "0"), ("csv", "")]
)
def test_time_series_with_two_borders_needs_layout(tmp_path, suffix, corner):
    path = write_time_series(tmp_path / f"a.{suffix}", corner)
    with pytest.raises(InputError, match="--layout rows"):
        read_spectra([path])
    spectra = read_spectra([path], options=ReadOptions(layout="rows"))
    np.testing.assert_array_equal(spectra.axes[0].values, AXIS)
    np.testing.assert_array_equal(spectra.values, VALUES)


def test_time_heading_puts_axis_across(tmp_path):
    spectra = read_spectra([write_time_series(tmp_path / "a.csv", "Time (s)")])
    np.testing.assert_array_equal(spectra.values, VALUES)
    assert spectra.samples["Time"].cells[:2] == ("0", "0.5")


def write_time_series(path, corner):
    rows = [[corner, *AXIS], *np.c_[TIMES, VALUES]]
    if path.suffix == ".npz":
        np.savez(path, run=np.array(rows))
    else:
        path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return path


def build_cells(shape, entries):
    cells = np.empty(shape, dtype=object)
    for index in np.ndindex(shape):
        cells[index] = entries.get(index, np.empty((0, 0)))
    return cells


def test_dataset_object_with_several_sets(tmp_path):
    ids = [f"s{index:02}" for index in range(12)]
    lookup = np.array([[0, "Class 0"], [1, "oak"], [2, "elm"]], dtype=object)
    scales = {(1, 0, 0): np.arange(1, 41), (1, 0, 1): AXIS, (1, 1, 1): "Raman Shift (cm^{-1})"}
    fields = {
        "data": VALUES,
        "label": build_cells((2, 2, 2), {(0, 0, 0): ids, (0, 0, 1): ["x"] * 12, (0, 1, 1): "lot"}),
        "axisscale": build_cells((2, 2, 2), scales),
        "class": build_cells((2, 2), {(0, 0): np.tile([1, 2], 6), (0, 1): "species"}),
        "classlookup": build_cells((2, 1), {(0, 0): lookup}),
        "include": build_cells((2, 2), {(0, 0): np.arange(2, 13), (1, 0): np.arange(1, 41)}),
    }
    scipy.io.savemat(tmp_path / "a.mat", {"wood": fields})
    spectra = read_spectra([tmp_path / "a.mat"])
    np.testing.assert_array_equal(spectra.values, VALUES)
    assert (spectra.ids, str(spectra.axes[0])) == (tuple(ids), "400–439 cm⁻¹")
    assert spectra.axes[0].name == "Raman shift"
    columns = {name: column.cells[:2] for name, column in spectra.samples.columns.items()}
    assert columns == {"lot": ("x", "x"), "species": ("oak", "elm"), "included": ("no", "yes")}


def test_three_way_dataset_object(tmp_path):
    cube = np.random.default_rng(0).random((2, 5, 4))
    scales = {
        (1, 0): np.arange(300, 350, 10),
        (1, 1): "Emission (nm)",
        (2, 0): np.arange(240, 280, 10),
        (2, 1): "Excitation (nm)",
    }
    fields = {
        "data": cube,
        "label": build_cells((3, 2), {}),
        "axisscale": build_cells((3, 2), scales),
    }
    scipy.io.savemat(tmp_path / "a.mat", {"EEM": fields})
    np.testing.assert_array_equal(read_spectra([tmp_path / "a.mat"]).values, cube.swapaxes(1, 2))


@pytest.mark.parametrize(
    "header",
    [
        "400,402,404,junk,kind,name\ncontinuous,continuous,c,c,a b,string\n,,,i,class,meta",
        "400,402,404,junk,kind,name\nc,c,c,c,d,s\n,,,ignore,class origin=lab,m",
        "400,402,404,junk,kind,name\nC,C,C,iC,cD,mS",
        "C#400,C#402,C#404,i#junk,cD#kind,mS#name",
        "400,402,404,i#junk,cD#kind,mS#name",
    ],
)
@pytest.mark.parametrize(("suffix", "separator"), [("csv", ","), ("tab", "\t")])
def test_orange_headers(tmp_path, header, suffix, separator):
    path = tmp_path / f"a.{suffix}"
    path.write_text(f"{header}\n.1,.5,?,7,a,s1\n.3,.2,.9,8,b,s2\n".replace(",", separator))
    spectra = read_spectra([path])
    np.testing.assert_array_equal(spectra.values, [[0.1, 0.5, np.nan], [0.3, 0.2, 0.9]])
    assert (spectra.ids, list(spectra.samples.columns)) == (("s1", "s2"), ["kind"])


def test_orange_table_with_empty_roles(tmp_path):
    (tmp_path / "a.tab").write_text("400\t402\t404\nc\tc\tc\n\t\t\n.1\t.5\t.2\n.3\t.2\t.9\n")
    assert read_spectra([tmp_path / "a.tab"]).values.tolist() == [[0.1, 0.5, 0.2], [0.3, 0.2, 0.9]]


def test_two_columns_with_empty_first_value(tmp_path):
    (tmp_path / "a.csv").write_text("nm,y\n400,\n402,0.5\n404,0.2\n406,0.3\n")
    values = read_spectra([tmp_path / "a.csv"]).values
    np.testing.assert_array_equal(values, [[np.nan, 0.5, 0.2, 0.3]])


def test_ordered_label_column_is_not_an_axis(tmp_path):
    spectra = VALUES[:, :1] * np.sin(AXIS / 9)
    np.savez(tmp_path / "a.npz", run=np.c_[np.linspace(100, 430, 12), spectra])
    with pytest.raises(InputError, match="--layout rows"):
        read_spectra([tmp_path / "a.npz"])
    result = read_spectra([tmp_path / "a.npz"], options=ReadOptions(layout="rows"))
    np.testing.assert_array_equal(result.values, spectra)
