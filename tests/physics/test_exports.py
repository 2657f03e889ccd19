import numpy as np
import pytest
from support import shared

from spectrail.errors import InputError
from spectrail.physics.atomic import bundled_data
from spectrail.physics.exports import load_atomic_data
from spectrail.physics.nist import nist_lines, nist_rows
from spectrail.simulate import LibsDesign, simulate_libs

ZINC = (
    "element\tsp_num\tobs_wl_air(nm)\tAki(s^-1)\tEi(eV)\tEk(eV)\tg_i\tg_k\n"
    'Zn\t1\t"481.0532"\t"7.0e+07"\t"4.077881"\t"6.65451"\t5\t3\n'
)
ZINC_KURUCZ = "   481.0528 -0.137 30.00   32890.352  2.0 4p 3P        53672.280  1.0 5s 3S\n"


def export(name):
    return shared(f"data/atomic/nist-asd-exports/{name}")


def line_at(atomic, z, vacuum_nm):
    lines = atomic.lines[atomic.lines["z"] == z]
    (line,) = lines[np.abs(lines["wavelength"] - vacuum_nm) < 0.004]
    return line


@pytest.mark.parametrize(
    "name",
    [
        "lines_Al_air_excelquoted.csv",
        "lines_Ar_I-II_vac_tab.txt",
        "lines_Fe_air_tab.txt",
        "lines_H_I_vac_tab.txt",
        "lines_Si_air_tab.txt",
    ],
)
def test_nist_lines_agree_with_the_bundled_ones_and_are_not_doubled(name):
    read = nist_lines(nist_rows(export(name).read_text())[1], (1, 0))
    assert np.isfinite(read["ga"]).sum() > 50

    def total(atomic):
        lines = atomic.lines[atomic.lines["z"] == read["z"][0]]
        lines = lines[(lines["wavelength"] > 201) & (lines["wavelength"] < 820)]
        return np.nansum(lines["ga"] * np.exp(-lines["upper"].astype(float) / 2))

    assert total(load_atomic_data([export(name)])) == pytest.approx(total(bundled_data()), rel=0.01)


def test_an_ascii_table():
    line = line_at(load_atomic_data([export("lines_H_I_ascii_pipe.txt")]), 1, 4020.871)
    assert (line["ga"], line["upper"]) == pytest.approx((2 * 14**2 * 5.5265e3, 13.5290554))


def test_a_kurucz_list():
    line = line_at(load_atomic_data([export("kurucz_gftest.all")]), 4, 10.0255)
    assert line["charge"] == 2
    assert line["ga"] == pytest.approx(3 * 1.22e11, rel=0.01)


@pytest.mark.parametrize(
    ("name", "z"),
    [("levels_Ca_II_tab_no_g.txt", 20), ("levels_H_I_tab.txt", 1), ("levels_Ti_I_tab.txt", 22)],
)
def test_levels_give_the_same_partition_functions(name, z):
    ours, theirs = (
        atomic.partition_functions(z, np.array([1.6e4]))
        for atomic in (bundled_data(), load_atomic_data([export(name)]))
    )
    assert theirs == pytest.approx(ours, rel=0.005)


def test_ionisation_energies(tmp_path):
    edited = tmp_path / "limits.csv"
    edited.write_text(export("ionization_energies.csv").read_text().replace("24.587389011", "24.5"))
    expected = bundled_data().ionisation.copy()
    expected[2, 0] = 24.5
    assert load_atomic_data([edited]).ionisation == pytest.approx(expected, rel=0.01)
    assert load_atomic_data([edited]).ionisation[2, 0] == 24.5


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (ZINC, "utf-8"),
        (ZINC.replace("\n", "\r\n"), "utf-16"),
        (ZINC.replace("\t", ";"), "utf-8-sig"),
        (ZINC.replace("air(nm)", "air(A)").replace("481.0532", "4810.532"), "utf-8"),
        (ZINC_KURUCZ, "utf-8"),
    ],
)
def test_an_imported_line_is_simulated(tmp_path, text, encoding):
    path = tmp_path / "zinc.txt"
    path.write_bytes(text.encode(encoding))
    assert line_at(load_atomic_data([path]), 30, 481.1877)["ga"] == pytest.approx(2.1e8, rel=0.01)
    design = LibsDesign(
        parts=[{"composition": {"Zn": 1}}], range=(400, 500), atomic_files=[str(path)]
    )
    assert simulate_libs(design).truth["line_names"].count("Zn I 481.05 nm") == 1


def test_a_species_can_be_named_before_the_path(tmp_path):
    path = tmp_path / "export.txt"
    path.write_text(ZINC.replace("element\tsp_num\t", "").replace("Zn\t1\t", ""))
    with pytest.raises(InputError, match=r"export\.txt: it does not name its species"):
        load_atomic_data([path])
    assert line_at(load_atomic_data([f"Zn I={path}"]), 30, 481.1877)["ga"] == pytest.approx(2.1e8)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no Kurucz list"),
        ("2s2.2p4 | 3P | 2 | 0.000 |\n", "headings that state its units"),
        (ZINC.replace("481.0532", "481,0532"), "decimal comma"),
        (ZINC.replace("481.0532", "#REF!"), "needs numbers"),
        (ZINC.replace("Zn", "ZN"), 'Did you mean "Zn"'),
        (ZINC.replace("Ek(eV)", "other"), "upper level"),
        (ZINC_KURUCZ + "the end\n", "row 2"),
    ],
)
def test_a_bad_export_is_refused(tmp_path, text, message):
    (tmp_path / "bad.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        load_atomic_data([tmp_path / "bad.txt"])
