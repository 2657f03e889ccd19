"""Time the paper's whole set against one spectrum summed from full-grid Voigt profiles."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from harness import Row, duration, timed
from scipy.special import voigt_profile

from spectrail.physics.atomic import bundled_data
from spectrail.physics.emission import FWHM_PER_SIGMA, Spectrometer, emit
from spectrail.physics.plasma import equilibrium, photon_rates
from spectrail.physics.stark import half_widths
from spectrail.simulate import paper_design, simulate_libs
from spectrail.simulate.libs_plasmas import draw_plasmas
from spectrail.spectra import Axis
from spectrail.spectra.arrays import Array

#: Pixels on each side of a line that the exact sum integrates; beyond, their middle will do.
NEAR = 60


def full_grid_sum(grid: Array, lines: Array, sigma: float) -> Array:
    spectrum = np.zeros(len(grid))
    for area, centre, gamma in lines:
        spectrum += area * voigt_profile(grid - centre, sigma, gamma)
    return spectrum


def pixel_correction(grid: Array, lines: Array, sigma: float) -> Array:
    """What turns values at the pixels' middles into their means, by Gauss–Legendre quadrature."""
    nodes, weights = np.polynomial.legendre.leggauss(10)
    correction = np.zeros(len(grid))
    for area, centre, gamma in lines:
        middle = np.searchsorted(grid, centre)
        near = slice(max(middle - NEAR, 0), middle + NEAR)
        offsets = grid[near] - centre
        within = voigt_profile(offsets[:, None] + nodes * (grid[1] - grid[0]) / 2, sigma, gamma)
        correction[near] += area * (within @ weights / 2 - voigt_profile(offsets, sigma, gamma))
    return correction


def rows() -> Iterator[Row]:
    design = paper_design()
    first, _ = timed(partial(simulate_libs, design))
    ours, simulation = timed(partial(simulate_libs, design))
    grid, count = simulation.spectra.axes[0].values, len(simulation.spectra.values)

    plasmas = draw_plasmas(design)[0]
    spectrometer = Spectrometer(Axis(grid), units="photons")
    sigma, naive, errors = spectrometer.fwhm / FWHM_PER_SIGMA, [], []
    for density, pick in ((1e16, np.argmax), (1e17, np.argmin)):
        alike = plasmas.take(plasmas.densities == density)
        plasma = alike.take(np.array([pick(alike.temperatures)]))
        fast = emit(plasma, spectrometer)
        areas = photon_rates(fast.lines, plasma, equilibrium(plasma, bundled_data()))[0]
        gammas = half_widths(fast.lines, plasma.temperatures, plasma.densities)[0]
        lines = np.column_stack([areas, fast.centres, gammas])
        seconds, exact = timed(partial(full_grid_sum, grid, lines, sigma))
        naive.append(seconds)
        exact += pixel_correction(grid, lines, sigma)
        errors.append(np.abs(fast.spectra[0] - exact).max() / exact.max())

    assert max(errors) < 1e-3, errors
    yield Row(
        f"simulating {count:,} LIBS spectra of {len(grid):,} points",
        f"one spectrum, summed from {len(lines):,} full-grid Voigt profiles",
        1,
        ours,
        min(naive),
        f"They differ by {max(errors):.3%} of the peak. A process's first call takes "
        f"{duration(first)}.",
    )
