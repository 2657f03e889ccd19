"""Files from real instruments, against the values that their sources or other readers give."""

import jcamp
import numpy as np
import pytest
from support import shared

from spectrail.readers import ReadOptions, read_spectra


def read(name, **options):
    return read_spectra([shared(f"data/{name}")], options=ReadOptions(**options)).sensor


# File, shape, the axis in the file's order, its unit, the signal, the file's first value, the sum.
SPECTRA = """
asd/soil.asd 1x2151 350 2500 nm intensity 15.700499 20988814
asd/v7_field_44231B009.asd 1x2151 350 2500 nm intensity 18.622284 19349932
asd/3L9257.000 1x2151 350 2500 nm reflectance 0.0268232
bruker-opus/BF_lo_01_soil_cal.1 1x1716 3997.3968 499.6746 cm-1 absorbance 0.12397847 1028.5696
bruker-opus/MMP_2107_Test1.001 1x1899 11540 3948 cm-1 absorbance 0.07139988 441.79775
galactic-spc/nir.spc 20x700 1100 2498 nm unknown 0.000200483948
jasco/sample_fluorescence.jws 1x301 400 700 nm intensity 18.799175
jcamp-dx/PE1800.DX 1x3301 4000 700 cm-1 transmittance 1.016 3300.8899
jcamp-dx/BRUKER1.JCM 1x3735 4000.655 400.1619 cm-1 transmittance 91.0645
jcamp-dx/BRUKDIF.DX 1x16384 239.4273 0 ppm unknown 2254931
perkinelmer/spectra.sp 1x3301 4000 700 cm-1 absorbance 0.03723936
perkinelmer/ls55_scan_01.sp 1x390 250 444.5 nm intensity 6.655
spectral-evolution-sed/1566060_09506.sed 1x2151 350 2500 nm reflectance 23.3105
spectral-evolution-sed/1566060_15025_dn_only.sed 1x2151 350 2500 nm intensity 1.922703
horiba-aqualog/B1S12022-09-29-09-10-M3ABS.dat 1x106 450 240 nm unknown 4.14410615619798E-4
cary-eclipse/sample1_absorbance.csv 1x711 190 900 nm unknown 0.89674
../eem/smoke-sources/raw/absorb1.csv 1x151 500 200 nm absorbance 2.86903847736813E-4
libs-exports/andor_mechelle_tab.asc 1x22492 220.00618 874.98535 nm intensity 0
libs-exports/echelle_comma.asc 1x26607 199.48431 1031.8547 nm unknown 0
libs-exports/avantes_avasoft7.trt 1x1442 275.27 1100.13 nm intensity 805
libs-exports/avantes_avasoft8.txt 1x401 300 700 nm reflectance 252.16336
libs-exports/avaspec_Al_two_column.txt 1x2048 193.48 466.89 nm unknown 0
libs-exports/oceanview_TestBasalt_UV_01.txt 10x2048 224.336 326.916 nm unknown 4.06
libs-exports/oceanview_TestBasalt_VIS_01.txt 10x2048 384.025 472.528 nm unknown 6.06
libs-exports/oceanview_TestBasalt_NIR_01.txt 10x2048 494.617 932.89 nm unknown -24.22
libs-exports/oceanview_TestSS_UV_01.txt 30x2048 224.336 326.916 nm unknown 22.22
libs-exports/oceanview_TestSS_VIS_01.txt 30x2048 384.025 472.528 nm unknown 8.89
libs-exports/oceanview_TestSS_NIR_01.txt 30x2048 494.617 932.89 nm unknown 2.72
libs-exports/oceanview_two_column.txt 1x2389 187.92 2116.5 nm unknown 18.995
libs-exports/spectrasuite.txt 1x3648 178.65 888.37 nm unknown 0
libs-exports/spectrasuite_decimal_comma.txt 1x2048 178.23 884.34 nm unknown 401.471
"""
# File, shape, excitation and emission in the file's order, the file's first value.
EEMS = """
cary-eclipse/sample1.csv 47x186 220 450 230 600 0.2283365577
hitachi-f7000/hitachi1.TXT 51x176 200 450 250 600 140.4
hitachi-f7000/hitachi_F-7000_Japanese.TXT 21x31 200 400 200 500 3827
hitachi-f7000/hitachi_F-7000_Japanese.xls 71x71 200 900 200 900 6503
horiba-aqualog/B1S12022-09-29-09-10-M3PEM.dat 106x500 450 240 243.173 824.234 -3.73996814873114
horiba-aqualog/horiba_aqualog.dat 121x125 600 240 213.874 621.244 0
horiba-fluoromax/f1.dat 43x116 240 450 320 550 5665.56186
jasco/JASCO_FP-8500.csv 31x48 200 500 230 700 -0.328881
shimadzu-rf/shimadzu_RF-6000.txt 61x301 200 800 200 800 161.720
shimadzu-rf/shimadzu_stacked.TXT 45x181 1 45 240 600 0.000023
../eem/portsurvey/raw/EEMs/di25se06/d423sf.csv 46x104 230 455 290 702 102227.09
../eem/smoke-sources/raw/blank_eem1.csv 151x250 500 200 245.917 825.77 -10.4447591068833
"""


def cases(table):
    return [pytest.param(line.split(), id=line.split()[0]) for line in table.strip().split("\n")]


def index_of_first(axis, start, end):
    ends = [float(start), float(end)]
    assert axis.values[[0, -1]] == pytest.approx(sorted(ends), abs=1e-4)
    return 0 if ends[0] < ends[1] else -1


@pytest.mark.parametrize("case", cases(SPECTRA))
def test_spectra(case):
    name, shape, start, end, unit, signal, first, *total = case
    sensor = read(f"formats/{name}")
    assert "x".join(map(str, sensor.values.shape)) == shape
    assert (sensor.axes[0].unit, sensor.signal) == (unit, signal)
    at = index_of_first(sensor.axes[0], start, end)
    assert sensor.values[0, at] == pytest.approx(float(first), rel=2e-6)
    if total:
        assert sensor.values.sum(dtype=float) == pytest.approx(float(*total))


@pytest.mark.parametrize("case", cases(EEMS))
def test_eems(case):
    name, shape, *ends, first = case
    sensor = read(f"formats/{name}")
    assert "x".join(map(str, sensor.values.shape)) == f"1x{shape}"
    at = index_of_first(sensor.axes[0], *ends[:2]), index_of_first(sensor.axes[1], *ends[2:])
    assert sensor.values[0][at] == pytest.approx(float(first))


@pytest.mark.parametrize(
    ("name", "second"),
    [
        ("hitachi-f7000/hitachi_F-7000_Japanese.xls", 1481),
        ("shimadzu-rf/shimadzu_RF-6000.txt", 305.918),
    ],
)
def test_matrices_with_equal_ranges_lie_the_right_way(name, second):
    assert read(f"formats/{name}").values[0, 0, 1] == second


def test_cary_sample_minus_blank_matches_eemr():
    sample, blank = (
        read(f"formats/cary-eclipse/{name}.csv").values for name in ("sample1", "nano")
    )
    assert (sample - blank).sum() == pytest.approx(14020.78844, rel=1e-5)


@pytest.mark.parametrize("name", ["nir", "s_xy", "m_ordz"])
def test_spc_matches_its_reference_output(name):
    sensor = read(f"formats/galactic-spc/{name}.spc")
    expected = np.loadtxt(shared(f"data/formats/galactic-spc/{name}.spc.expected.txt")).T
    np.testing.assert_allclose([sensor.axes[0].values, *sensor.values], expected, rtol=1e-9)


@pytest.mark.parametrize("name", ["PE1800.DX", "BRUKER1.JCM"])
def test_jcamp_matches_a_peer(name):
    expected = jcamp.readfile(shared(f"data/formats/jcamp-dx/{name}"))["y"]
    np.testing.assert_allclose(read(f"formats/jcamp-dx/{name}").values[0, ::-1], expected)


@pytest.mark.parametrize(
    ("name", "variable", "at", "value"),
    [
        ("asd/soil.asd", "reference", 0, 110.099997),
        ("asd/soil.asd", "reflectance", 0, 15.700499 / 110.099997),
        ("bruker-opus/BF_lo_01_soil_cal.1", "a_2", -1, 0.12322169),
        ("spectral-evolution-sed/1566060_09506.sed", "Norm. DN (Ref.)", 0, 2.283859),
    ],
)
def test_other_blocks(name, variable, at, value):
    assert read(f"formats/{name}", variable=variable).values[0, at] == pytest.approx(value)


def test_chemcam_summaries_are_not_shots():
    name = "formats/libs-exports/chemcam_CL5_398645626CCS_F0030004CCAM02013P3.csv"
    shots, median = read(name), read(name, variable="median")
    assert shots.values.shape == (30, 6144)
    assert [part.stop for part in shots.axes[0].segments()] == [2048, 4096, 6144]
    assert shots.values[0, 0] == 6.6444795e11
    assert median.values[0, 0] == 8.1770931e11


def test_joins_lie_where_the_signal_or_the_step_jumps():
    soil = read("formats/asd/soil.asd")
    jumps = np.argsort(np.abs(np.diff(soil.values[0])))[-2:] + 1
    assert soil.axes[0].joins == tuple(sorted(soil.axes[0].values[jumps]))
    assert read("formats/libs-exports/oceanview_two_column.txt").axes[0].joins == (1004.3,)


def test_openfluor_components_become_eems():
    sensor = read("formats/openfluor/river_4_components.txt")
    assert sensor.ids == tuple(f"river_4_components C{n}" for n in (1, 2, 3, 4))
    assert sensor.values[0, 1, -1] == pytest.approx(0.918529347155683 * 0.11891493016057)


def test_chemicam_log_has_the_axis_of_the_published_set():
    sensor = read("libs/chemicam/raw_example_HPD1929R03_WinSpec_20160314_112117.csv")
    assert (sensor.values.shape, sensor.values[0, 0]) == ((29, 1024), 149804)
    published = np.load(shared("data/libs/chemicam/alloys_in_air.npz"))["axis"]
    np.testing.assert_allclose(sensor.axes[0].values, published, rtol=1e-6)
