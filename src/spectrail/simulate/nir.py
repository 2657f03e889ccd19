"""Run a Vis-NIR design: mix Gaussian bands, then scatter the light and add noise."""

from dataclasses import replace

import numpy as np

from spectrail.errors import InputError
from spectrail.simulate.nir_design import Constituent, NirDesign
from spectrail.simulate.settings import Between
from spectrail.spectra import Axis, Column, Sensor, Spectra, Table
from spectrail.spectra.arrays import Array
from spectrail.spectra.labels import is_number
from spectrail.spectra.spectra import DEFAULT_SENSOR

#: The absorbance of a white powder, which scatter shifts and tilts.
_BACKGROUND = 0.2


def simulate_nir(design: NirDesign, libs: Spectra | None = None) -> Spectra:
    """`libs` is the result of `design.libs`. The two sensors are then called `libs` and `nir`.

    `truth["pure_spectra"]` has each constituent's absorbance for a unit amount.
    """
    random, axis = np.random.default_rng(design.seed), np.linspace(*design.range, design.points)
    numbers = range(1, (design.samples or 100) + 1)
    samples = libs.samples if libs else Table(tuple(f"sample-{number}" for number in numbers))
    clean, columns, pure = np.zeros((len(samples), len(axis))), dict(samples.columns), {}
    for name, constituent in sorted(design.constituents.items()):
        if samples.find(name):
            raise InputError(f'The LIBS samples have a column "{name}". Rename that constituent.')
        amounts = _amounts(constituent, samples, random).round(4)
        columns[name], pure[name] = Column.of(amounts.tolist()), np.zeros(len(axis))
        for centre, width, height in constituent.bands:
            centres = random.normal(centre, design.wander, (len(samples), 1))
            clean += amounts[:, None] * height * _band(axis, centres, width)
            pure[name] += height * _band(axis, centre, width)

    owners = np.repeat(np.arange(len(samples)), design.replicates)
    path, offset, tilt = random.normal(0, design.scatter, (3, len(owners), 1))
    background = _BACKGROUND * (1 + offset + tilt * np.linspace(-0.5, 0.5, len(axis)))
    values = np.exp(path) * clean[owners] + background
    values += random.normal(0, design.noise, values.shape)
    rows = Table(tuple(samples.ids[owner] for owner in owners))
    sensor, table = Sensor(values, (Axis(axis),), rows, "absorbance"), Table(samples.ids, columns)
    if not libs:
        return Spectra({DEFAULT_SENSOR: sensor}, table, "synthetic", truth={"pure_spectra": pure})
    truth = {"pure_spectra": pure, "libs": libs.truth}
    return replace(libs, sensors={"libs": libs.sensor, "nir": sensor}, samples=table, truth=truth)


def _band(axis: Array, centre: Array | float, width: float) -> Array:
    return np.exp2(-4 * ((axis - centre) / width) ** 2)


def _amounts(constituent: Constituent, samples: Table, random: np.random.Generator) -> Array:
    amount = constituent.amount
    if isinstance(amount, Between):
        amounts = random.uniform(amount.low, amount.high, len(samples))
    elif isinstance(amount, str):
        if not all(map(is_number, cells := samples[amount].cells)):
            raise InputError(f'A constituent follows "{amount}", which must hold numbers.')
        amounts = np.array(cells, dtype=float)
    else:
        amounts = np.full(len(samples), amount)
    return amounts * random.lognormal(0, constituent.spread, len(samples))
