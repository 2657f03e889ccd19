import numpy as np
import pytest
from scipy import constants
from scipy.integrate import quad
from scipy.signal import peak_widths
from scipy.special import voigt_profile
from support import shared

from spectrail.physics.absorption import self_absorb
from spectrail.physics.atomic import bundled_data
from spectrail.physics.emission import Spectrometer, emit, emitting_lines
from spectrail.physics.plasma import Plasmas
from spectrail.physics.profiles import sum_profiles
from spectrail.physics.wavelengths import pixel_edges
from spectrail.spectra import Axis


def plasma(*elements, density=1e17):
    fractions = np.full((1, len(elements)), 1 / len(elements))
    return Plasmas(elements, fractions, np.array([1e4]), np.array([density]))


def spectrum(element, grid, density=1e17, depth_mm=0, **settings):
    spectrometer = Spectrometer(Axis(grid), **settings)
    return emit(plasma(element, density=density), spectrometer, depth_mm=depth_mm).spectra[0]


@pytest.mark.parametrize("element", ["Al", "Ca", "Cr", "Fe", "Mg", "Na", "Si"])
def test_spectra_match_the_nist_simulator(element):
    path = shared(f"data/atomic/nist-libs-simulator/{element}100_10000K.csv")
    grid, theirs = np.genfromtxt(path, delimiter=",", skip_header=1, usecols=(0, 1)).T
    # NIST samples exp(-(Δλ R / λ)²) at points, and has no Stark broadening.
    power = (300 if element == "Fe" else 1000) / (2 * np.sqrt(np.log(2)))
    fine = np.arange(199, 901, 0.01)
    ours = emit(plasma(element), Spectrometer(Axis(fine), resolving_power=power), stark=False)
    r = np.corrcoef(np.interp(grid, fine, ours.spectra[0]), np.nan_to_num(theirs))[0, 1]
    assert r >= 0.999


@pytest.mark.parametrize("pixel", [0.0007, 0.07, 0.9])
@pytest.mark.parametrize("gamma", [0.0, 0.003, 0.03, 2.0])
def test_a_profile_is_its_mean_over_each_pixel(pixel, gamma):
    edges = 400.013 + pixel * np.arange(-40, 41) * np.linspace(1, 1.3, 81)
    starts, ends = edges[:-1], edges[1:]
    ours = sum_profiles(
        np.ones((1, 1)), np.array([400.0]), np.array([0.02]), np.array([[gamma]]), starts, ends
    )[0]
    exact = np.array(
        [
            quad(voigt_profile, a - 400, b - 400, (0.02, gamma))[0] / (b - a)
            for a, b in zip(starts, ends, strict=True)
        ]
    )
    assert np.abs(ours - exact).max() < 1e-4 * exact.max()


def test_a_line_has_one_area_wherever_it_falls():
    areas = [
        spectrum("Mg", np.arange(283, 287.5, step) + shift, 1e16).sum() * step
        for step, shift in [(0.005, 0), (0.2, 0), (0.2, 0.1)]
    ]
    assert areas == pytest.approx([areas[0]] * 3, rel=2e-3)


def test_pixels_do_not_span_a_gap_between_detectors():
    starts, ends = pixel_edges(Axis(np.array([1.0, 2, 3, 4, 50, 52, 54, 56])))
    assert (ends - starts).tolist() == [1, 1, 1, 1, 2, 2, 2, 2]


def test_medium_units_and_resolving_power():
    grid = np.arange(588.5, 589.4, 0.001)
    air = spectrum("Na", grid, 1e14, resolving_power=5000)
    assert grid[air.argmax()] == pytest.approx(588.995, abs=0.001)
    assert peak_widths(air, [air.argmax()])[0] * 0.001 == pytest.approx(589 / 5000, rel=0.01)
    photons = spectrum("Na", grid, 1e14, resolving_power=5000, medium="vacuum", units="photons")
    assert grid[photons.argmax()] == pytest.approx(589.158, abs=0.001)
    quantum = constants.h * constants.c / 589.158e-9
    assert air.max() / photons.max() == pytest.approx(quantum, rel=1e-3, abs=0)


def test_hydrogen_is_counted_once_and_broadened_by_its_own_law():
    lines = emitting_lines(plasma("H"), bundled_data())
    assert lines["ga"][np.abs(lines["wavelength"] - 656.46) < 1].sum() == pytest.approx(
        18 * 4.4101e7
    )
    grid = np.arange(636, 676, 0.01)
    for density, width in [(1e17, 1.10), (1e16, 0.23)]:
        alpha = spectrum("H", grid, density, fwhm=0.01)
        assert peak_widths(alpha, [alpha.argmax()])[0] * 0.01 == pytest.approx(width, rel=0.03)


def test_drawn_widths_are_narrow_for_resonance_lines_and_never_change():
    alone = emitting_lines(plasma("Cr"), bundled_data())
    mixed = emitting_lines(plasma("Al", "Cr"), bundled_data())
    assert np.array_equal(alone["stark"], mixed["stark"][mixed["z"] == 24])
    # Chromium's only tabulated widths, above 0.6 nm, belong to high levels.
    assert 0.001 < alone["stark"][np.abs(alone["wavelength"] - 425.555).argmin()] < 0.1


@pytest.mark.parametrize(
    ("rate", "gamma"), [(1e18, 0.01), (1e23, 0.01), (1e25, 0.01), (1e22, 2e-4)]
)
def test_self_absorption_matches_radiative_transfer(rate, gamma):
    escaped, _ = self_absorb(
        np.array([[rate]]),
        np.array([[gamma]]),
        np.array([400.0]),
        np.array([40.0]),
        np.array([1e4]),
        1,
    )
    photon = constants.h * constants.c / 400e-9
    black_body = 2 * constants.c / 400e-9**4 / np.expm1(photon / constants.k / 1e4) * 1e-4 * 1e-9
    sigma = 400 * np.sqrt(constants.k * 1e4 / (40 * constants.u)) / constants.c
    offsets = np.geomspace(1e-7, 300, 5000)
    depth = rate * 0.1 * voigt_profile(offsets, sigma, gamma) / black_body
    exact = 2 * np.trapezoid(black_body * -np.expm1(-depth), offsets) / 0.1
    assert escaped[0, 0] == pytest.approx(exact, rel=0.08)


def test_self_absorption_evens_out_a_doublet():
    grid = np.arange(391.5, 398.7, 0.01)

    def ratio(depth_mm):
        values = spectrum("Ca", grid, depth_mm=depth_mm)
        return values[grid < 395.1].sum() / values[grid > 395.1].sum()

    assert ratio(0) == pytest.approx(2.05, abs=0.1)
    assert ratio(0.1) == pytest.approx(np.sqrt(ratio(0)), abs=0.06)
