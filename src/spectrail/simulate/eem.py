"""Run an EEM design: overlapping fluorophores, four ridges of scatter, and noise."""

from dataclasses import replace

import numpy as np

from spectrail.errors import InputError
from spectrail.physics.fluorescence import SIGNAL_LEVEL
from spectrail.physics.scatter import raman_emission, scatter_mask
from spectrail.simulate.eem_design import EemDesign
from spectrail.simulate.fluorophores import FLUOROPHORES, band
from spectrail.spectra import Spectra
from spectrail.spectra.arrays import Array

#: A component that is present has this range of amounts, before the whole sample is diluted.
_AMOUNTS, _DILUTION_SPREAD = (0.15, 1.0), 0.3
#: The deviation of the logarithm of a sample's turbidity, and its step with a leaked class.
_TURBIDITY_SPREAD, _LEAK_STEP = 0.4, 0.5
#: The deviations of the Rayleigh and Raman ridges in nm, for slits of 5 nm.
_RAYLEIGH_WIDTH, _RAMAN_WIDTH = 3.5, 3.5
#: Heights beside the usual Rayleigh line's: water's Raman band, and the grating's second order.
_RAMAN, _SECOND_ORDER = 0.03, 0.15


def simulate_eem(design: EemDesign) -> Spectra:
    """Matrices labelled with their `components` and amounts; `docs/eem-attention.md` has more."""
    ex, em = (
        np.arange(low, high + design.step / 1000, design.step)
        for low, high in (design.excitation, design.emission)
    )
    # A stream each, so that a change to the scatter or noise leaves the fluorescence as it was.
    mixing, wandering, clouding, counting = np.random.default_rng(design.seed).spawn(4)
    classes, amounts = _mixtures(design, mixing)
    absorbed, emitted = _loadings(design, ex, em, wandering)
    clean = (absorbed * amounts[:, :, None]).swapaxes(1, 2) @ emitted
    # No light is emitted at a shorter wavelength than it was absorbed at.
    clean *= ((em - ex[:, None]) / 10 + 0.5).clip(0, 1)
    peaks = clean.max(axis=(1, 2), keepdims=True)
    if peaks.max() < 1e-3:
        raise InputError("No fluorophore emits on this grid. They lie within 200 to 550 nm.")

    leak, ranks = design.scatter_leak, np.argsort(np.argsort(design.counts))
    logs = (1 - 0.9 * leak) * clouding.normal(0, _TURBIDITY_SPREAD, design.samples)
    turbidity = np.exp(logs + leak * _LEAK_STEP * (ranks[classes] - ranks.mean()))
    rayleigh, raman = _ridges(ex, em)
    light = clean + design.scatter * (turbidity[:, None, None] * rayleigh + _RAMAN * raman)
    # Counting photons doubles the dark's noise at a typical peak.
    values = light + design.noise * np.sqrt(1 + 3 * light) * counting.standard_normal(light.shape)

    ids = [f"eem-{number}" for number in range(1, design.samples + 1)]
    columns = {
        "components": np.array(design.counts)[classes],
        **dict(zip(design.fluorophores, amounts.T.round(5), strict=True)),
    }
    spectra = Spectra.from_arrays(
        values.astype(np.float32),
        ex,
        em,
        ids=ids,
        columns=columns,
        signal="intensity",
        origin="synthetic",
    )
    truth = {
        "ids": ids,
        "excitation": ex,
        "emission": em,
        "fluorophores": list(design.fluorophores),
        "amounts": amounts,
        "excitation_loadings": absorbed.mean(axis=0),
        "emission_loadings": emitted.mean(axis=0),
        "scatter_heights": design.scatter * turbidity,
        "signal": (clean > SIGNAL_LEVEL * peaks) & ~scatter_mask(ex, em),
    }
    return replace(spectra, truth=truth)


def _mixtures(design: EemDesign, random: np.random.Generator) -> tuple[Array, Array]:
    """Each sample's place among the design's counts, and its amount of each fluorophore."""
    shares = np.array(design.shares or [1.0] * len(design.counts))
    places = (random.permutation(design.samples) + 0.5) / design.samples
    classes = np.searchsorted(np.cumsum(shares) / shares.sum(), places)
    shape = (design.samples, len(design.fluorophores))
    present = random.random(shape).argsort(axis=1) < np.array(design.counts)[classes, None]
    dilution = random.lognormal(0, _DILUTION_SPREAD, (design.samples, 1))
    return classes, present * random.uniform(*_AMOUNTS, shape) * dilution


def _loadings(
    design: EemDesign, ex: Array, em: Array, random: np.random.Generator
) -> tuple[Array, Array]:
    """Excitation and emission spectra, each (samples, fluorophores, wavelengths)."""
    absorbed, emitted = [], []
    for own in (FLUOROPHORES[name] for name in design.fluorophores):
        ex_shift, em_shift = random.normal(0, design.wander, (2, design.samples))
        bands = [height * band(ex, at + ex_shift, width) for at, width, height in own.absorbs]
        absorbed.append(np.sum(bands, axis=0))
        emitted.append(band(em, own.emits[0] + em_shift, own.emits[1]))
    return np.stack(absorbed, axis=1), np.stack(emitted, axis=1)


def _ridges(ex: Array, em: Array) -> tuple[Array, Array]:
    """Rayleigh and Raman scatter in both orders, as high as 1 at an excitation of 300 nm."""

    def ridge(centres: Array, width: float) -> Array:
        first, second = (np.exp(-0.5 * ((em - n * centres[:, None]) / width) ** 2) for n in (1, 2))
        # Scatter rises as λ⁻⁴ towards the ultraviolet, where a xenon lamp fades.
        strength = (300 / ex) ** 4 * (1 + np.exp(-3)) / (1 + np.exp((240 - ex) / 20))
        return np.asarray(strength[:, None] * (first + _SECOND_ORDER * second))

    return ridge(ex, _RAYLEIGH_WIDTH), ridge(raman_emission(ex), _RAMAN_WIDTH)
