import numpy as np
import pytest
from scipy.signal import find_peaks
from support import shared

from spectrail.errors import InputError
from spectrail.physics.exports import load_atomic_data
from spectrail.physics.identify import identify_lines, line_label, rank_elements
from spectrail.simulate import LibsDesign, simulate_libs

ELEMENTS = "Li Be Na Mg Al Si K Ca Sc Ti V Cr Mn Fe Co Ni Cu Ga Sr Y Mo Ag Cd In Sn Ba La W Pt Pb"
BASALT = {
    "Ca": 393.37,
    "Mg": 279.55,
    "Si": 288.16,
    "Al": 396.15,
    "Fe": 274.93,
    "Ti": 336.12,
    "Na": 819.48,
    "K": 769.90,
}


def most_prominent(spectrum, number, among=True):
    tops, found = find_peaks(spectrum, prominence=0)
    tops = tops[np.argsort(-found["prominences"])]
    return tops[np.broadcast_to(among, spectrum.shape)[tops]][:number]


def first_elements(matches):
    return [candidates[0].element if candidates else None for candidates in matches]


def simulated(composition, temperature=1e4, **settings):
    part = {"composition": composition, "temperature": temperature}
    result = simulate_libs(LibsDesign(parts=[part], **settings))
    return result.spectra.axes[0].values, result.spectra.values[0], result.truth


@pytest.mark.slow
def test_measured_pure_elements():
    data = np.load(shared("data/libs/aalto-minerals/aalto.npz"))
    axis, pure, right = data["axis"], data["kind"] == "elements", []
    for spectrum, element in zip(data["X"][pure], data["label"][pure], strict=True):
        assert rank_elements(axis, spectrum)[0].element == element
        matches = identify_lines(axis, spectrum, axis[most_prominent(spectrum, 10, axis < 460)])
        right += [found == element for found in first_elements(matches)]
    assert len(right) == 130
    assert np.mean(right) >= 0.85


@pytest.mark.parametrize("name", ["chemcam_bhvo2_loc3", "csa_bhvo2_200pulse"])
def test_the_strong_lines_of_a_basalt(name):
    path = shared(f"data/libs/bhvo2/{name}_spectrum.csv")
    axis, spectrum = np.loadtxt(path, delimiter=",", skiprows=1).T
    tops = [most_prominent(spectrum, 1, np.abs(axis - w - 0.15) < 0.4)[0] for w in BASALT.values()]
    assert first_elements(identify_lines(axis, spectrum, axis[tops])) == list(BASALT)


def test_coarse_spectra_of_brass_on_a_large_offset():
    data = np.load(shared("data/libs/chemicam/alloys_in_air.npz"))
    axis, mean = data["axis"], data["X"].mean(axis=0)
    labels = [line_label(found) for found in identify_lines(axis, mean, [471.8, 480.7, 510.1])]
    assert labels == ["Zn I 472.22 nm", "Zn I 481.05 nm", "Cu I 510.55 nm"]
    for alloy, elements in [("31XB20", ["Cu", "Zn", "Pb"]), ("C1220", ["Cu"])]:
        ranked = rank_elements(axis, data["X"][data["group"] == alloy].mean(axis=0))
        assert [match.element for match in ranked if not match.tentative] == elements


@pytest.mark.slow
def test_random_mixtures_on_miscalibrated_instruments():
    random, right, invented = np.random.default_rng(0), [], []
    for _ in range(10):
        elements = random.choice(ELEMENTS.split(), 4, replace=False).tolist()
        fwhm = np.exp(random.uniform(np.log(0.08), np.log(0.8)))
        axis, spectrum, truth = simulated(
            {element: 30 ** random.random() for element in elements},
            random.uniform(7000, 14000),
            range=(230, 630),
            points=int(1000 / fwhm),
            fwhm=fwhm,
            response=[(w, random.lognormal(0, 0.8)) for w in range(230, 631, 50)],
            depth_mm=0.05,
            baseline=0.05,
            noise=0.001,
        )
        axis = axis + np.linspace(*random.uniform(-0.3, 0.3, 2), len(axis))
        tops = most_prominent(truth["clean_mean"], 15)
        found = first_elements(identify_lines(axis, spectrum, axis[tops]))
        names = [truth["line_names"][line] for line in truth["strongest_line"][tops]]
        right += [element == name.split()[0] for element, name in zip(found, names, strict=True)]
        ranked = rank_elements(axis, spectrum)
        invented += [m.share for m in ranked if not m.tentative and m.element not in elements]
    assert np.mean(right) > 0.9
    assert len(invented) <= 1
    assert sum(invented) < 0.05


def test_a_blend_is_named_and_an_empty_place_is_not():
    axis, spectrum, truth = simulated(
        {"Fe": 90, "Al": 10}, 8000, fwhm=0.15, noise=1e-4, baseline=0.02
    )
    places = [259.94, 274.93, 730.0, 950.0, float("nan")]
    single, blend, *nothing = identify_lines(axis[::-1], spectrum[::-1], places)
    assert line_label(single) == "Fe II 259.94 nm"
    there = np.flatnonzero(np.abs(truth["line_wavelengths"] - 274.93) < 0.1)
    assert set(line_label(blend).split(" + ")) == {truth["line_names"][line] for line in there[:2]}
    assert nothing == [[], [], []]
    assert line_label([]) == ""


@pytest.mark.parametrize("noise", [0, 1])
def test_a_spectrum_without_lines_has_no_elements(noise):
    axis = np.linspace(200, 800, 8600)
    spectrum = 1000 + noise * np.random.default_rng(0).normal(size=len(axis))
    spectrum[100] = np.nan
    assert rank_elements(axis, spectrum) == []
    assert identify_lines(axis, spectrum, [393.37]) == [[]]


def test_an_imported_line_is_identified(tmp_path):
    path = tmp_path / "C_I.csv"
    path.write_text("obs_wl_vac(nm),Aki(s^-1),Ek(eV),g_k\n193.0905,3.39e8,7.68477,3\n")
    axis, spectrum, _ = simulated({"C": 1}, range=(190, 260), atomic_files=[str(path)])
    assert identify_lines(axis, spectrum, [193.09]) == [[]]
    (found,) = identify_lines(axis, spectrum, [193.09], atomic=load_atomic_data([path]))
    assert line_label(found) == "C I 193.09 nm"


def test_mismatched_arrays_are_refused():
    with pytest.raises(InputError, match="a value for each wavelength"):
        rank_elements(np.arange(5), np.ones((2, 5)))
