"""A physical axis: where each channel lies, in which unit, and where detectors meet."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np

from spectrail.errors import InputError, suggest
from spectrail.spectra.arrays import Array

#: Each unit, and what an axis in it is called unless its file says otherwise.
UNITS = {
    "nm": "wavelength",
    "um": "wavelength",
    "cm-1": "wavenumber",
    "keV": "energy",
    "ppm": "shift",
    "index": "channel",
}
RAMAN_SHIFT = "Raman shift"
UNKNOWN_UNIT_NOTE = "unit assumed, so no band or line is named: state it with --unit or --kind"
SYMBOLS = {"um": "µm", "cm-1": "cm⁻¹", "index": ""}
_TO_AND_FROM_NM = {
    "nm": (lambda x: x, lambda x: x),
    "um": (lambda x: x * 1e3, lambda x: x / 1e3),
    "cm-1": (lambda x: 1e7 / x, lambda x: 1e7 / x),
}
#: A step this many times wider than those on both sides of it is a gap between detectors.
_GAP_RATIO = 2.5


@dataclass(frozen=True, eq=False)
class Axis:
    """Strictly ascending channel positions.

    `joins` are the positions at which another detector takes over. `assumed` marks a unit that
    neither the file nor the user stated, so alignment may override it. `implied` marks an assumed
    unit that the kind, the sensor's name or the axis heading settles.
    """

    values: Array
    unit: str = "nm"
    name: str = ""
    joins: tuple[float, ...] = ()
    assumed: bool = False
    implied: bool = False

    def __post_init__(self) -> None:
        if self.unit not in UNITS:
            raise InputError(f'"{self.unit}" is not an axis unit. {suggest(self.unit, UNITS)}')
        values = np.asarray(self.values, dtype=np.float64)
        if values.ndim != 1 or not len(values) or not np.isfinite(values).all():
            raise InputError("An axis needs one finite position for each channel.")
        if len(stalls := np.flatnonzero(np.diff(values) <= 0)):
            before, after = values[stalls[0] : stalls[0] + 2]
            raise InputError(f"An axis must ascend, but {after:g} follows {before:g}.")
        object.__setattr__(self, "values", values)
        object.__setattr__(self, "name", self.name or UNITS[self.unit])
        object.__setattr__(self, "joins", tuple(sorted({float(join) for join in self.joins})))

    def __len__(self) -> int:
        return len(self.values)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Axis)
            and (self.unit, self.name, self.joins) == (other.unit, other.name, other.joins)
            and np.array_equal(self.values, other.values)
        )

    def __str__(self) -> str:
        return self.span(self.values[0], self.values[-1])

    @property
    def has_known_unit(self) -> bool:
        """Whether bands and lines may be named from the positions."""
        return self.implied or not self.assumed

    @property
    def symbol(self) -> str:
        return SYMBOLS.get(self.unit, self.unit)

    @property
    def title(self) -> str:
        """`Wavelength (nm)`, for a plot."""
        name = self.name[:1].upper() + self.name[1:]
        return f"{name} ({self.symbol})" if self.symbol else name

    def span(self, low: float, high: float) -> str:
        """`1100–1104 nm`."""
        ends = f"{low:.6g}" if low == high else f"{low:.6g}–{high:.6g}"
        return f"{ends} {self.symbol}".strip()

    def segments(self) -> list[slice]:
        """The runs of channels between gaps and joins, which no filter may cross."""
        steps = np.diff(self.values)
        starts = {0, len(self), *np.searchsorted(self.values, self.joins).tolist()}
        if len(steps) > 2:
            around = np.pad(steps, 1, mode="reflect")
            gaps = steps > _GAP_RATIO * np.maximum(around[:-2], around[2:])
            starts.update((np.flatnonzero(gaps) + 1).tolist())
        return [slice(start, stop) for start, stop in pairwise(sorted(starts))]

    def select(self, keep: Array) -> Self:
        """The channels where `keep` is true; every cut becomes a join."""
        kept = np.flatnonzero(keep)
        resumes = self.values[kept[1:][np.diff(kept) > 1]]
        return replace(self, values=self.values[kept], joins=(*self.joins, *resumes))

    def convertible_to(self, unit: str) -> bool:
        if unit == self.unit:
            return True
        if "shift" in self.name.casefold():  # A Raman shift is a difference, not a wavenumber.
            return False
        return {unit, self.unit} <= _TO_AND_FROM_NM.keys() and bool(self.values[0] > 0)

    def positions_in(self, unit: str) -> Array:
        """Each channel's position in another unit, which may descend."""
        if unit == self.unit:
            return self.values
        if not self.convertible_to(unit):
            raise InputError(f"An axis of {self} cannot be converted to {unit}.")
        return np.asarray(_TO_AND_FROM_NM[unit][1](_TO_AND_FROM_NM[self.unit][0](self.values)))

    def summary(self) -> dict[str, Any]:
        low, high = self.values[[0, -1]].tolist()
        return {"name": self.name, "unit": self.unit, "min": low, "max": high, "size": len(self)}

    def state(self) -> dict[str, Any]:
        """Return the stored form. `assumed` is present only for an unknown unit."""
        state = {"values": self.values, "unit": self.unit, "name": self.name, "joins": self.joins}
        # A guessed index axis names nothing either way.
        return state if self.has_known_unit or self.unit == "index" else state | {"assumed": True}
