from pathlib import Path

import numpy as np
import pytest
from support import case, shared

from spectrail.errors import InputError
from spectrail.readers import ReadOptions, combine, read_spectra, split_source
from spectrail.spectra import Spectra
from spectrail.spectra.store import save_spectra

AXIS = np.arange(400.0, 441, 2)


def ramp(ids, axis=AXIS, **details):
    """Spectra whose value is their position plus 1000 times their row."""
    values = axis + 1000 * np.arange(len(ids))[:, None]
    return None, Spectra.from_arrays(values, axis, ids=ids, **details)


def write_spectrum(path, axis, level):
    path.write_text("".join(f"{x}\t{level}\n" for x in axis))


def test_a_folder_of_files_named_after_their_samples(tmp_path):
    for name, level in {"s10": 3, "s2": 2, "001": 1}.items():
        write_spectrum(tmp_path / f"{name}.txt", AXIS, level)
    for litter in (".DS_Store", "Thumbs.db", "~$lab.xlsx", "photo.png"):
        (tmp_path / litter).write_bytes(b"\0\0\0\0")
    (tmp_path / "lab.csv").write_text("sample,fat\ns2,2.5\n001,1.5\ns10,3.5\n")
    spectra = read_spectra([tmp_path], labels=tmp_path / "lab.csv")
    assert spectra.ids == ("001", "s2", "s10")
    assert spectra.values[:, 0].tolist() == [1, 2, 3]
    assert spectra.samples["fat"].cells == ("1.5", "2.5", "3.5")
    assert "photo.png" in " ".join(spectra.notes)
    with pytest.raises(InputError, match=r"lab\.csv holds no spectra"):
        read_spectra([tmp_path])


def test_the_ranges_of_one_spectrometer_are_joined(tmp_path):
    for level, sample in enumerate(["rock_1", "rock_2"]):
        write_spectrum(tmp_path / f"{sample}_UV.txt", AXIS, level)
        write_spectrum(tmp_path / f"{sample}_VIS.txt", AXIS + 37, level + 10)
    spectra = read_spectra([tmp_path])
    assert spectra.ids == ("rock_1", "rock_2")
    assert spectra.axes[0].joins == (439,)
    assert spectra.values.tolist() == [[0] * 20 + [10] * 20, [1] * 20 + [11] * 20]
    (tmp_path / "rock_2_VIS.txt").unlink()
    with pytest.raises(InputError, match="cannot be put together"):
        read_spectra([tmp_path])


def test_ranges_and_sensors_are_paired_by_id():
    first, second = case("spectra_single.csv"), case("sensor_b_shuffled.csv")
    apart = read_spectra([f"a={first}", f"b={second}"]).sorted()
    joined = read_spectra([first, second]).sorted()
    assert list(apart.sensors) == ["a", "b"]
    assert joined.axes[0].joins == (1500,)
    np.testing.assert_array_equal(
        joined.values, np.hstack([s.values for s in apart.sensors.values()])
    )


def test_stacking_keeps_order_and_columns():
    spectra = combine(
        [ramp("ba", columns={"Fat": [1, 2]}), ramp("ca", AXIS + 0.001, columns={"fat": [3, 2]})]
    )
    assert spectra.ids == tuple("baca")
    assert spectra.samples["fat"].cells == ("1", "2", "3")
    assert spectra.axes[0].values.tolist() == AXIS.tolist()
    assert "taken as replicates: a" in spectra.notes[0]


def test_another_grid_is_interpolated_and_announced():
    spectra = combine([ramp("a"), ramp("b", np.arange(401.0, 442, 1))])
    np.testing.assert_allclose(spectra.values, [AXIS[1:], AXIS[1:]])
    assert "interpolated" in spectra.notes[0]


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ([ramp("a"), ramp("a", AXIS + 16)], "neither one range nor neighbouring"),
        ([ramp("a"), ramp("b", AXIS + 100)], "lack matching spectra"),
        ([ramp("a"), ramp("b", unit="cm-1")], "cannot be put together"),
        ([ramp("a", signal="absorbance"), ramp("b", signal="reflectance")], "one signal"),
        ([("nir", ramp("a")[1]), ("xrf", ramp("b")[1])], "share none"),
    ],
)
def test_what_does_not_belong_together_is_refused(parts, message):
    with pytest.raises(InputError, match=message):
        combine(parts)


def test_made_up_ids_do_not_collide(tmp_path):
    for level, folder in enumerate(["train", "test"]):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "x.csv").write_text(f"400,402,404\n{level},5,3\n4,{level},6\n")
    assert len(read_spectra([tmp_path / "train/x.csv", tmp_path / "test/x.csv"]).samples) == 4


def test_a_stored_dataset(tmp_path):
    spectra = read_spectra([case("spectra.csv")], labels=case("labels_lab.csv"))
    save_spectra(spectra, tmp_path / "stored")
    assert read_spectra([tmp_path / "stored"]) == spectra


def test_sources_as_typed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_spectrum(Path("T=20.txt"), AXIS, 1)
    assert split_source("T=20.txt") == (None, Path("T=20.txt"))
    assert split_source("nir=T=20.txt") == ("nir", Path("T=20.txt"))
    with pytest.raises(InputError, match=r'Did you mean "T=20\.txt"'):
        read_spectra([Path("T=2O.txt")])
    with pytest.raises(InputError, match="given twice"):
        read_spectra(["T=20.txt", tmp_path / "T=20.txt"])


def test_arrays_in_any_orientation(tmp_path):
    path, cube = tmp_path / "eem.npz", np.arange(24.0).reshape(2, 3, 4)
    np.savez(path, X=cube[:, ::-1].transpose(2, 1, 0), ex=[260, 250, 240], em=[300, 310, 320, 330])
    np.testing.assert_array_equal(read_spectra([path]).values, cube)
    np.savez(path, spectra=cube[0].T, wavenumber=[4, 5, 6, 7], group=["a", "a", "b"], y=[1, 1, 2])
    spectra = read_spectra([path])
    np.testing.assert_array_equal(spectra.values, cube[0])
    assert (spectra.axes[0].unit, spectra.samples["y"].cells) == ("cm-1", ("1", "2"))
    np.savez(path, X=cube[0], ids=np.array(["a", "b", None]))
    with pytest.raises(InputError, match="could run code"):
        read_spectra([path])


@pytest.mark.parametrize(
    ("name", "shape", "samples", "id_column", "column"),
    [
        ("libs/chemicam/alloys_in_air.npz", (3300, 1024), 21, "group", "Zn"),
        ("libs/aalto-minerals/aalto.npz", (74, 8188), 74, "sample", "label"),
        ("eem/apple-juice/eem.npz", (24, 26, 48), 24, "sample_id", "group"),
        ("eem/smoke-sources/eem.npz", (107, 151, 250), 107, "", "diesel_ug_mL"),
        ("nir/tablets-shootout/tablets.npz", (655, 650), 655, "", "assay"),
        ("nir/gasoline/gasoline.csv", (60, 401), 60, "sample_id", "octane"),
        ("fusion/tropical-soils/XRF data.txt", (102, 2048), 102, "ID", "Field"),
        ("libs/pyhat-examples/test_data.csv", (103, 44), 103, "LIBS ID", "SiO2"),
        ("libs/pyhat-examples/labeled_LIBS_testfile.csv", (51, 499), 51, "", "Geologic name"),
        ("libs/pyhat-examples/example_data.csv", (3, 6133), 3, "Sample ID", "SiO2"),
        ("formats/felix-f750/mango_dmc_f750_slice.csv", (26, 306), 26, "", "DM"),
    ],
)
def test_public_data(name, shape, samples, id_column, column):
    spectra = read_spectra([shared(f"data/{name}")])
    assert (spectra.values.shape, len(spectra.samples)) == (shape, samples)
    assert spectra.id_column == id_column
    assert all(spectra.column(column).cells[:3])


def test_matlab_files_agree_with_their_exports():
    amino = read_spectra([shared("data/formats/matlab/amino_v5.mat")])
    exported = read_spectra([shared("data/eem/amino/eem.npz")])
    assert amino.axes == exported.axes
    np.testing.assert_allclose(amino.values, exported.values, rtol=1e-6)

    path = shared("data/formats/matlab/corn_dataset_object.mat")
    with pytest.raises(InputError, match="--variable"):
        read_spectra([path])
    corn = read_spectra([path], options=ReadOptions(variable="mp5spec"))
    exported = read_spectra([shared("data/nir/corn/mp5.csv")])
    assert corn.axes == exported.axes
    np.testing.assert_allclose(corn.values, exported.values, rtol=1e-6)
    assert corn.samples["oil"].cells == exported.samples["oil"].cells

    path = shared("data/formats/matlab/types_v73.mat")
    array = read_spectra([path], options=ReadOptions(variable="data.arr_float")).values
    np.testing.assert_allclose(array, [[1.1, 1.2, 0.3], [2, 3, 4]], rtol=1e-6)


@pytest.mark.parametrize("version", ["5", "7.3"])
def test_a_matlab_file_is_bounded_by_its_unpacked_size(version, tmp_path, monkeypatch):
    import h5py
    from scipy.io import savemat

    path, arrays = tmp_path / "packed.mat", {"X": np.ones((4000, 21)), "wavelength": AXIS[None]}
    if version == "5":
        savemat(path, {"set": arrays}, do_compression=True)
    else:
        with h5py.File(path, "w", userblock_size=512) as file:
            for name, array in arrays.items():
                file.create_dataset(name, data=array.T, compression="gzip")
        path.write_bytes(b"MATLAB 7.3".ljust(124) + b"\0\2IM" + path.read_bytes()[128:])
    assert path.stat().st_size < 100_000
    monkeypatch.setattr("spectrail.readers.matlab.MAX_BYTES", 700_000)
    assert read_spectra([path]).values.shape == (4000, 21)
    monkeypatch.setattr("spectrail.readers.matlab.MAX_BYTES", 600_000)
    with pytest.raises(InputError, match="over the limit"):
        read_spectra([path])


@pytest.mark.parametrize("order", [(0, 1, 2), (0, 2, 1)])
def test_square_eems_are_turned_the_way_their_light_shows(order, tmp_path):
    ex, em = np.arange(250.0, 450, 10), np.arange(280.0, 480, 10)
    eems = np.arange(1, 4)[:, None, None] * np.exp(-np.hypot(ex[:, None] - 280, em - 440) / 30)
    np.savez(path := tmp_path / "eems.npz", X=eems.transpose(order), ex=ex, em=em)
    np.testing.assert_allclose(read_spectra([path]).values, eems, rtol=1e-6)
