import numpy as np
import pytest

from spectrail.errors import InputError
from spectrail.physics.boltzmann import saha_boltzmann_plot
from spectrail.simulate import LibsDesign, simulate_libs


def simulated(composition, temperature=1e4, density=1e17, **settings):
    part = {"composition": composition, "temperature": temperature, "density": density}
    spectra = simulate_libs(LibsDesign(parts=[part], **settings)).spectra
    return spectra.axes[0].values, spectra.values[0]


@pytest.mark.parametrize(
    ("composition", "elements", "temperature", "density", "units"),
    [
        ({"Fe": 1}, "Fe", 8000, 1e17, "energy"),
        ({"Ti": 1}, "Ti", 12_500, 1e16, "photons"),
        ({"Cr": 1, "Al": 1}, ["Cr", "Al"], 10_000, 5e16, "energy"),
        ("rocks", ["Fe", "Ti", "Ca", "Mg", "Si"], 16_000, 1e17, "energy"),
    ],
)
def test_a_clean_simulations_temperature(composition, elements, temperature, density, units):
    axis, spectrum = simulated(composition, temperature, density, units=units)
    plot = saha_boltzmann_plot(axis, spectrum, elements, density, units=units)
    assert plot.temperature == pytest.approx(temperature, rel=0.02)
    assert abs(plot.temperature - temperature) < 4 * plot.error < 0.05 * temperature
    misfits = plot.ordinates - (plot.intercept + plot.slope * plot.energies)
    assert np.median(np.abs(misfits[plot.used])) < 0.1
    assert len({line.split()[1] for line in plot.lines}) > 1


def test_an_absent_element_gives_no_temperature():
    with pytest.raises(InputError, match="0 isolated lines of Fe"):
        saha_boltzmann_plot(*simulated({"Cu": 1}), "Fe", 1e17)
