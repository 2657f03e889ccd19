"""Run a LIBS design: draw its plasmas, let them emit, and add baselines and noise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from spectrail.errors import InputError, count, listing
from spectrail.physics.atomic import STAGES, SYMBOLS, AtomicData, line_name
from spectrail.physics.emission import Emission, Spectrometer, emit
from spectrail.physics.exports import load_atomic_data
from spectrail.physics.plasma import Plasmas
from spectrail.physics.wavelengths import pixel_edges
from spectrail.simulate.backgrounds import measured_backgrounds, random_baselines
from spectrail.simulate.libs_design import LibsDesign
from spectrail.simulate.libs_plasmas import draw_plasmas
from spectrail.simulate.libs_shots import draw_shots
from spectrail.spectra import Axis, Sensor, Spectra, Table
from spectrail.spectra.arrays import Array
from spectrail.spectra.spectra import DEFAULT_SENSOR
from spectrail.spread import Spread, in_turn

#: The truth lists lines that reach this fraction of a spectrum's maximum, on average.
_FAINTEST_LISTED = 1e-5
_BLOCK = 64


@dataclass(frozen=True, eq=False)
class Simulation:
    """Spectra, and what is known of them; `docs/libs-physics.md` lists the keys of `truth`.

    `ion_fractions` gives each species ("Fe II") as a share of its element, averaged over the
    plasmas.
    """

    spectra: Spectra
    ion_fractions: dict[str, float]
    truth: dict[str, Any]


def simulate_libs(
    design: LibsDesign,
    *,
    measured: Spectra | None = None,
    compositions: Table | None = None,
    atomic: AtomicData | None = None,
    spread: Spread = in_turn,
) -> Simulation:
    """`measured` and `compositions` are the files that the design names, already read."""
    if design.needs_measured and measured is None:
        raise InputError("The design takes its range, baseline or noise from measured spectra.")
    spectrometer = _spectrometer(design, measured)
    axis = spectrometer.axis
    plasmas, samples, sizes, notes = draw_plasmas(design, compositions)
    plasmas, owners, energies = draw_shots(design, plasmas, sizes)
    sizes = [size * part.shots for size, part in zip(sizes, design.parts, strict=True)]
    atomic = atomic or load_atomic_data(design.atomic_files)
    emitted = partial(emit, spectrometer=spectrometer, stark=design.stark, depth_mm=design.depth_mm)
    if design.faintest:
        pilots = [emitted(plasmas.take(row[None]), atomic=atomic) for row in _extremes(plasmas)]
        heights = np.max([pilot.heights for pilot in pilots], axis=0)
        atomic = replace(atomic, lines=pilots[0].lines[heights >= design.faintest])
    emission = emitted(plasmas, atomic=atomic, spread=spread)
    in_range = (emission.centres >= axis.values[0]) & (emission.centres <= axis.values[-1])
    clean, peaks = emission.spectra, emission.spectra.max(axis=1, keepdims=True)
    if not in_range.any() or not peaks.all():
        raise InputError(
            f"No line of known strength lies in {axis} for {listing(plasmas.elements)}. "
            "Widen the range, or add lines with atomic_files."
        )
    emitting = {SYMBOLS[z] for z in np.unique(emission.lines["z"][in_range])}
    if silent := [element for element in plasmas.elements if element not in emitting]:
        which = "above faintest" if design.faintest else "of known strength"
        notes.append(f"No line {which} lies in {axis} for {listing(silent)}.")
    if len(plasmas) > 1 if design.unit_maximum is None else design.unit_maximum:
        clean /= peaks

    values, sources, noise = _augment(design, clean, energies, sizes, axis, measured)
    rows = Table(tuple(samples.ids[owner] for owner in owners[sources]))
    sensor = Sensor(values, (axis,), rows, "intensity")
    ion_fractions = {
        f"{element} {stage}": float(share)
        for element, shares in zip(plasmas.elements, emission.ion_fractions.mean(0), strict=True)
        for stage, share in zip(STAGES, shares, strict=True)
        if share > 0
    }
    truth = {"clean_mean": clean.mean(axis=0), "noise": noise, **_line_truth(emission, axis)}
    if differing := design.class_elements:
        truth["class_elements"] = differing
    spectra = Spectra({DEFAULT_SENSOR: sensor}, samples, "synthetic", tuple(notes))
    return Simulation(spectra, ion_fractions, truth)


def _extremes(plasmas: Plasmas) -> Array:
    """The hottest and coolest plasma, and the richest in each element: where lines show best."""
    ends = [plasmas.temperatures.argmin(), plasmas.temperatures.argmax()]
    return np.union1d(ends, plasmas.fractions.argmax(axis=0))


def _measured_axis(measured: Spectra) -> Axis:
    if len(measured.axes) != 1 or measured.axes[0].unit != "nm":
        raise InputError(f"The measured spectra need one axis in nm, not {listing(measured.axes)}.")
    return measured.axes[0]


def _spectrometer(design: LibsDesign, measured: Spectra | None) -> Spectrometer:
    if design.range == "measured":
        assert measured is not None
        axis = _measured_axis(measured)
    else:
        axis = Axis(np.linspace(*design.range, design.points))
    response: Array | float = 1.0
    if design.response:
        wavelengths, gains = np.transpose(sorted(design.response))
        if wavelengths[0] > axis.values[0] or wavelengths[-1] < axis.values[-1]:
            covered = axis.span(wavelengths[0], wavelengths[-1])
            raise InputError(f"The response covers {covered}, but the axis is {axis}. Extend it.")
        response = np.interp(axis.values, wavelengths, gains)
    fwhm = design.fwhm or Spectrometer.fwhm
    return Spectrometer(axis, fwhm, design.resolving_power, design.medium, design.units, response)


def _backgrounds(
    design: LibsDesign, part: int, axis: Axis, measured: Spectra | None
) -> tuple[Array, Array]:
    """One part's baselines, and the noise level that goes with each."""
    random = np.random.default_rng([design.seeds[part], 2])
    if "measured" in (design.baseline, design.noise):
        assert measured is not None
        values = measured.values
        usable = np.isfinite(values).all(axis=1) & (np.ptp(values, axis=1) > 0)
        # Parts draw on different samples, so that a test part's baselines are unseen.
        samples, sample = np.unique(np.array(measured.ids)[usable], return_inverse=True)
        if len(samples) < len(design.parts):
            raise InputError(
                f"Each of {count(len(design.parts), 'part')} needs a measured sample of its own "
                f"that is complete and not flat, but there are {len(samples)}."
            )
        own = np.flatnonzero(usable)[sample % len(design.parts) == part]
        chosen = random.permutation(own)[: design.baselines]
        baselines, noise = measured_backgrounds(values[chosen], _measured_axis(measured), axis)
    if design.baseline != "measured":
        baselines = random_baselines(axis, design.baseline, design.baselines, random)
    if design.noise != "measured":
        noise = np.full((1, len(axis)), design.noise)
    return baselines, np.resize(noise, baselines.shape)


def _augment(
    design: LibsDesign,
    clean: Array,
    energies: Array,
    sizes: Sequence[int],
    axis: Axis,
    measured: Spectra | None,
) -> tuple[Array, Array, Array]:
    """The spectra, the plasma that each comes from, and each channel's rms noise."""
    parts = np.repeat(np.arange(len(sizes)), sizes)
    sources = np.repeat(np.arange(len(clean)), [design.parts[p].augmentations for p in parts])
    dtype = np.float32 if len(sources) > 1 else np.float64
    values = np.empty((len(sources), len(axis)), dtype)
    peaks, variance = clean.max(axis=1), np.zeros(len(axis))
    shapes = (clean / peaks[:, None]).astype(dtype)
    for part, seed in enumerate(design.seeds):
        random = np.random.default_rng([seed, 3])
        baselines, noise = (a.astype(dtype) for a in _backgrounds(design, part, axis, measured))
        traces = random.standard_normal((design.noise_traces or 0, len(axis)), np.float32)
        rows = np.flatnonzero(parts[sources] == part)
        picks = random.integers(len(baselines), size=len(rows))
        variance += np.dot(np.bincount(picks, peaks[sources[rows]] ** 2, len(noise)), noise**2)
        for first in range(0, len(rows), _BLOCK):
            block, pick = rows[first : first + _BLOCK], picks[first : first + _BLOCK]
            spectra = shapes[sources[block]] + baselines[pick]
            spectra *= energies[sources[block], None].astype(dtype)
            if design.photon_noise:
                deviations = design.photon_noise * np.sqrt(spectra.clip(0))
                variance += peaks[sources[block]] ** 2 @ deviations**2
                spectra += deviations * random.standard_normal(spectra.shape, np.float32)
            if len(traces):
                spectra += noise[pick] * random.choice(traces, len(block))
            elif design.noise:
                spectra += noise[pick] * random.standard_normal(spectra.shape, np.float32)
            values[block] = spectra * peaks[sources[block], None].astype(dtype)
    return values, sources, np.sqrt(variance / len(sources))


def _line_truth(emission: Emission, axis: Axis) -> dict[str, Any]:
    starts, ends = pixel_edges(axis)
    first = np.searchsorted(ends, emission.centres - emission.widths / 2)
    stop = np.searchsorted(starts, emission.centres + emission.widths / 2)
    listed = np.flatnonzero((stop > first) & (emission.heights > _FAINTEST_LISTED))
    listed = listed[np.argsort(-emission.heights[listed], kind="stable")]
    strongest = np.full(len(axis), -1)
    for rank, line in reversed(list(enumerate(listed))):
        strongest[first[line] : stop[line]] = rank
    lines, centres = emission.lines[listed], emission.centres[listed]
    return {
        "line_names": list(map(line_name, lines["z"], lines["charge"], centres, strict=True)),
        "line_wavelengths": centres,
        "line_heights": emission.heights[listed],
        "line_channels": np.column_stack([first[listed], stop[listed]]),
        "strongest_line": strongest,
    }
