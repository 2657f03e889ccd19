"""New spectra made ready for a model: aligned, screened, and judged against its domain."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from spectrail.errors import InputError, count, listing
from spectrail.spectra import Sensor, Spectra
from spectrail.spectra.arrays import Array, mean_by, spread_out
from spectrail.spectra.signal import Conversion, choose_conversion, is_settled
from spectrail.study.channels import Channels
from spectrail.study.parts import Parts, SensorInput

_UNLIKE = "nothing like the training spectra"
#: So many spectra decide how a whole batch's signal is converted.
_TELLING_SPECTRA = 200


@dataclass(frozen=True)
class Batch:
    """`ids`, `valid`, `outside` and `reasons` cover every sample, in the order given.

    `blocks` hold the rows of the valid samples, and `owners` number those samples from zero.
    """

    ids: tuple[str, ...]
    valid: Array
    outside: Array
    reasons: list[list[str]]
    blocks: dict[str, Array]
    owners: Array
    notes: list[str]
    #: For each sensor, every sample's Q residual over the top of its usual range.
    q: dict[str, Array]

    @property
    def valid_ids(self) -> list[str]:
        return [sample for sample, valid in zip(self.ids, self.valid, strict=True) if valid]


def prepare_batch(
    parts: Parts, spectra: Spectra, conversions: Mapping[str, Conversion] | None = None
) -> Batch:
    """A piece of a larger batch takes the `conversions` that were chosen for the whole."""
    ids = spectra.samples.ids
    conversions = choose_conversions(parts, spectra) if conversions is None else conversions
    row_of = {sample: row for row, sample in enumerate(ids)}
    valid, outside = np.ones(len(ids), dtype=bool), np.zeros(len(ids), dtype=bool)
    reasons: list[list[str]] = [[] for _ in ids]
    usable, notes, q = {}, [], {}
    for name, sensor in _match_sensors(parts, spectra).items():
        own, prefix = parts.inputs[name], f"{name}: " if len(parts.inputs) > 1 else ""
        with _naming_the_source(spectra, name):
            block, remarks = own.channels.extract(sensor)
        block = block.astype(float, copy=False)
        conversion_faults: dict[int, str] = {}
        if name in conversions:
            description, convert = conversions[name]
            original, block = block, convert(block)
            conversion_faults = _find_conversion_faults(original, block, sensor, own.channels)
            if description:
                remarks = [*remarks, f"Converted {description}."]
        notes += [prefix + remark for remark in remarks]
        owners = np.array([row_of[sample] for sample in sensor.ids], dtype=int)
        block, owners, excesses, left_out = _screened(own, block, owners, conversion_faults)
        counts = np.bincount(owners, minlength=len(ids))
        valid &= counts > 0
        for row in (counts == 0).nonzero()[0] if prefix else ():
            reasons[row] += [f"{prefix}not measured"] * (row not in left_out)
        for row, faults in left_out.items():
            number = f"{count(len(faults), 'spectrum', 'spectra')} left out: " * bool(counts[row])
            reasons[row].append(f"{prefix}{number}{listing(sorted(set(faults)))}")
            outside[row] |= len(faults) > 3 * counts[row] > 0  # The few left are not typical.
        present = counts.nonzero()[0]
        if parts.averaged and len(owners) > 1:
            block = mean_by(block, owners)
            single = len(present) == len(owners)
            excesses = mean_by(excesses, owners) if single else own.domain.excess(block)
            owners = present
        excesses, q[name] = mean_by(excesses, owners), np.full(len(ids), np.nan)
        q[name][present] = excesses[:, 0] / max(own.domain.usual_q, 1e-12)
        for row, excess in zip(present.tolist(), excesses.tolist(), strict=True):
            if max(excess) > 1:  # The mean over replicates lets one wild shot count.
                outside[row] = True
                reasons[row].append(prefix + _unfamiliar(own, block[owners == row], *excess))
        usable[name] = block, owners
    if np.count_nonzero(valid) < len(ids):
        numbers = np.cumsum(valid) - 1
        usable = {s: (b[valid[o]], numbers[o[valid[o]]]) for s, (b, o) in usable.items()}
    blocks = {name: block for name, (block, _) in usable.items()}
    return Batch(ids, valid, outside, reasons, blocks, usable[name][1], notes, q)


def choose_conversions(parts: Parts, spectra: Spectra) -> dict[str, Conversion]:
    """For the sensors whose signal may not be the model's."""
    conversions = {}
    for name, sensor in _match_sensors(parts, spectra).items():
        own = parts.inputs[name]
        if len(sensor) and not is_settled(sensor.signal, own.channels.signal):
            with _naming_the_source(spectra, name):
                some, _ = own.channels.extract(
                    sensor.take(spread_out(len(sensor), _TELLING_SPECTRA))
                )
                conversions[name] = choose_conversion(
                    some.astype(float), sensor.signal, own.channels.signal, own.domain.mean
                )
    return conversions


@contextmanager
def _naming_the_source(spectra: Spectra, sensor: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{listing(spectra.sources, 3) or sensor}: {error}") from None


def _match_sensors(parts: Parts, spectra: Spectra) -> dict[str, Sensor]:
    if len(parts.inputs) == 1 == len(spectra.sensors):
        return {next(iter(parts.inputs)): spectra.sensor}
    if lacking := [name for name in parts.inputs if name not in spectra.sensors]:
        wanted = " ".join(f"{name}=FILE" for name in parts.inputs)
        raise InputError(f"The model needs spectra from {listing(lacking)}. Give: {wanted}")
    return {name: spectra.sensors[name] for name in parts.inputs}


def _find_conversion_faults(
    original: Array, converted: Array, sensor: Sensor, channels: Channels
) -> dict[int, str]:
    """By row, the channels whose finite value has no finite conversion, and the cause."""
    undefined = np.isfinite(original) & ~np.isfinite(converted)
    faults = {}
    for row in np.flatnonzero(undefined.any(axis=1)).tolist():
        first, *others = np.flatnonzero(undefined[row]).tolist()
        value = original[row, first]
        fault = f"{sensor.signal} is {value:.4g} at {channels.place(first)}"
        if others:
            fault += f" and out of range in {count(len(others), 'other channel')}"
        if sensor.signal != "absorbance" and value <= 0:
            faults[row] = f"{fault}: a value of 0 or below has no absorbance"
        else:
            faults[row] = f"{fault}: the conversion overflows"
    return faults


def _screened(
    own: SensorInput, block: Array, owners: Array, conversion_faults: Mapping[int, str]
) -> tuple[Array, Array, Array, dict[int, list[str]]]:
    """The usable rows with their owners and `excess`, and by owner what was wrong with the rest."""
    left_out: dict[int, list[str]] = {}

    def kept(faults: list[str]) -> Array:
        for owner, fault in zip(owners.tolist(), faults, strict=True):
            if fault:
                left_out.setdefault(owner, []).append(fault)
        return np.array(faults) == ""

    if any(faults := own.screen.faults(block)):
        good = kept([conversion_faults.get(row, fault) for row, fault in enumerate(faults)])
        block, owners = block[good], owners[good]
    excesses = own.domain.excess(block)
    if np.count_nonzero(odd := excesses[:, 0] > 1):
        odd[odd] = own.domain.likeness(block[odd]) < own.domain.least_likeness
        good = kept([_UNLIKE * each for each in odd.tolist()])
        block, owners, excesses = block[good], owners[good], excesses[good]
    return block, owners, excesses, left_out


def _unfamiliar(own: SensorInput, spectra: Array, q: float, t2: float, apart: float) -> str:
    """Why one sample lies outside the domain."""
    if q > 1:
        reason, deviations = f"unfamiliar spectrum: Q is {_times(q)}", own.domain.residuals
    elif t2 > 1:
        reason, deviations = f"extreme spectrum: T² is {_times(t2)}", own.domain.extremes
    else:
        reason = f"no training spectrum is near: the distance is {_times(apart**0.5)}"
        deviations = own.domain.from_neighbour
    sizes = np.abs(deviations(spectra)).mean(axis=0)
    return f"{reason} its limit, most at {_worst_places(sizes, own.channels)}"


def _worst_places(sizes: Array, channels: Channels) -> str:
    """Up to three places that stand out, well apart from each other."""
    worst: list[int] = []
    left, reach = sizes.copy(), len(sizes) // 20
    while len(worst) < 3 and left[cell := int(left.argmax())] >= sizes.max() / 2:
        worst.append(cell)
        left[max(cell - reach, 0) : cell + reach + 1] = -1
    return listing(map(channels.place, worst))


def _times(ratio: float) -> str:
    return f"{ratio:.1f}×" if ratio < 1000 else "over 1,000×"
