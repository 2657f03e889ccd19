"""The last stage of every instrument reader: checks against the header, and the `Spectra`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from spectrail.errors import InputError, listing, suggest
from spectrail.readers.axes import ascending
from spectrail.readers.instruments.positions import order_channels
from spectrail.readers.instruments.quantities import AxisLabel
from spectrail.readers.options import ReadOptions
from spectrail.spectra import Axis, Column, Sensor, Spectra, Table
from spectrail.spectra.arrays import Array
from spectrail.spectra.spectra import DEFAULT_SENSOR
from spectrail.spectra.table import fold_name

#: Only for a file that contradicts its own counts or checks.
DAMAGED = "The file is damaged or cut short. Copy or export it again."
#: For a file that the reader cannot parse, and that may be valid.
UNSUPPORTED = (
    "The file is either incomplete or in a layout that is not supported. Export it again, "
    "as a plain table of positions and values."
)
NANOMETRES = AxisLabel("nm")
_CALIBRATION_NAME = re.compile(r"^[DR]$|dark|\bref(erence)?\b", re.I)


class Quantity(NamedTuple):
    """One stage of a measurement, such as the dark counts or the reflectance."""

    values: Array
    signal: str


def choose(signals: Mapping[str, str], default: str, options: ReadOptions) -> str:
    """Which of a file's blocks to read: the one named, or one of the stated signal, or `default`.

    `signals` gives each block's signal by its name.
    """
    if options.variable is None:
        fitting = (name for name in (default, *signals) if signals[name] == options.signal)
        return next(fitting, default)
    for name in signals:
        if fold_name(name) == fold_name(options.variable):
            return name
    raise InputError(f'It holds no "{options.variable}". {suggest(options.variable, signals)}')


def check_count(found: int, stated: float | None, what: str = "points") -> None:
    if stated is not None and found != stated:
        raise InputError(f"It should hold {stated:,.0f} {what}, but holds {found:,}. {DAMAGED}")


@contextmanager
def library(name: str) -> Iterator[ModuleType]:
    """A module from the `instruments` extra; any exception in its use becomes `InputError`."""
    try:
        module = import_module(name)
    except ImportError:
        raise InputError(
            f"Reading it needs {name.split('.')[0]}. Install Spectrail with its instruments extra."
        ) from None
    try:
        yield module
    except InputError:
        raise
    except Exception as error:
        raise InputError(UNSUPPORTED) from error


def build_spectra(
    ids: str | Sequence[str],
    positions: ArrayLike,
    values: ArrayLike,
    label: AxisLabel,
    signal: str = "unknown",
    *,
    joins: Sequence[float] = (),
    notes: Sequence[str] = (),
    coordinates: Mapping[str, Column] | None = None,
) -> Spectra:
    """Build spectra from `values` of shape (n_channels,) or (n_spectra, n_channels).

    A single id makes all rows replicates. `coordinates` has one cell per row, such as its time.
    """
    positions, values = np.asarray(positions, dtype=np.float64), np.atleast_2d(values)
    if len(positions) < 2 or not len(values):
        raise InputError(f"It holds no spectrum. {UNSUPPORTED}")
    check_count(values.shape[1], len(positions))
    channels = order_channels(positions, values, ids if isinstance(ids, str) else ids[0])
    axis, values = ascending(channels.positions, channels.values, label.unit, "Its spectrum", [])
    # Where detectors overlap in the data, the overlaps override the header's nominal joins.
    joins = channels.joins or [x for x in joins if axis.values[0] < x <= axis.values[-1]]
    axis = replace(axis, name=label.name, joins=tuple(joins), assumed=axis.assumed or label.assumed)
    return _assemble(ids, values, (axis,), signal, [*notes, *channels.notes], coordinates or {})


def select_quantity(
    sample_id: str,
    positions: Array,
    quantities: Mapping[str, Quantity],
    default: str,
    options: ReadOptions,
    label: AxisLabel = NANOMETRES,
    *,
    joins: Sequence[float] = (),
    notes: Sequence[str] = (),
) -> Spectra:
    """Build spectra from the one quantity that `options` selects, or else from `default`."""
    # With --signal intensity, the sample's counts take precedence over the dark and the reference.
    names = sorted(quantities, key=lambda key: bool(_CALIBRATION_NAME.search(key)))
    name = choose({key: quantities[key].signal for key in names}, default, options)
    others = [f'"{key}"' for key in quantities if key != name]
    if others and options.variable is None:
        notes = [*notes, f'Read "{name}". Use --variable to read {listing(others)} instead.']
    values, signal = quantities[name]
    return build_spectra(sample_id, positions, values, label, signal, joins=joins, notes=notes)


def build_eems(
    ids: str | Sequence[str],
    excitation: ArrayLike,
    emission: ArrayLike,
    values: Array,
    excitation_unit: str = "nm",
) -> Spectra:
    """Build EEMs from `values` of shape ([n_samples,] n_excitation, n_emission)."""
    (excitation, rows), (emission, columns) = _ascending(excitation), _ascending(emission)
    axes = Axis(excitation, excitation_unit, "excitation"), Axis(emission, "nm", "emission")
    stack = values if values.ndim == 3 else values[None]
    return _assemble(ids, stack[:, rows, columns], axes, "intensity", (), {})


def _ascending(positions: ArrayLike) -> tuple[Array, slice]:
    """Instruments list positions in order, so one out of turn is damage, and is not sorted away."""
    positions = np.asarray(positions, dtype=np.float64)
    if len(positions) < 2:
        raise InputError(f"It holds no spectrum. {UNSUPPORTED}")
    order = slice(None, None, -1 if positions[0] > positions[-1] else 1)
    return Axis(positions[order]).values, order


def _assemble(
    ids: str | Sequence[str],
    values: Array,
    axes: tuple[Axis, ...],
    signal: str,
    notes: Sequence[str],
    coordinates: Mapping[str, Column],
) -> Spectra:
    ids = (ids,) * len(values) if isinstance(ids, str) else tuple(ids)
    if not ids:
        raise InputError(f"It holds no spectrum. {UNSUPPORTED}")
    rows = Table(Column.of(ids).cells, coordinates)
    if len(by_id := rows.rows_by_id()) < len(rows):
        shots = {row: shot for group in by_id.values() for shot, row in enumerate(group, 1)}
        shot_column = Column.of(shots[row] for row in range(len(rows)))
        rows = Table(rows.ids, {"shot": shot_column, **coordinates})
        if coordinates:
            notes = [
                *notes,
                "The spectra of a series or map are replicates of one sample. Use --id none to "
                "make each a separate sample.",
            ]
    values = np.ascontiguousarray(np.where(np.isfinite(values), values, np.nan))
    sensor = Sensor(values, axes, rows, signal)
    return Spectra.from_sensors({DEFAULT_SENSOR: sensor}, notes=tuple(notes))
