"""Plasmas in local thermodynamic equilibrium: Saha's ionisation and Boltzmann's excitation."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from spectrail.errors import InputError
from spectrail.physics.atomic import BOLTZMANN_EV, STAGES, AtomicData, atomic_number
from spectrail.spectra.arrays import Array

#: 2 (2π m k / h²)^(3/2), in cm⁻³ K^(-3/2).
_SAHA_CONSTANT = 4.829366e15


@dataclass(frozen=True, eq=False)
class Plasmas:
    """Mole `fractions` as (plasmas, elements), temperatures in K, electron densities in cm⁻³."""

    elements: tuple[str, ...]
    fractions: Array
    temperatures: Array
    densities: Array

    def __post_init__(self) -> None:
        conditions = (self.temperatures, self.densities)
        if any(
            (*values.shape, len(self.elements)) != self.fractions.shape for values in conditions
        ):
            raise InputError("Each plasma needs a temperature, a density and a row of fractions.")
        if not all((np.isfinite(values) & (values > 0)).all() for values in conditions):
            raise InputError("Temperatures and electron densities must be positive numbers.")

    def __len__(self) -> int:
        return len(self.temperatures)

    @property
    def numbers(self) -> list[int]:
        return [atomic_number(element) for element in self.elements]

    def take(self, rows: slice | Array) -> Self:
        return replace(
            self,
            fractions=self.fractions[rows],
            temperatures=self.temperatures[rows],
            densities=self.densities[rows],
        )


@dataclass(frozen=True, eq=False)
class Equilibrium:
    """Both are (plasmas, elements, stages). `per_state` is N/Q, in cm⁻³."""

    ion_fractions: Array
    per_state: Array


def log_saha_factor(temperatures: Array | float, densities: Array | float) -> Array:
    """The log of the free-electron states per electron: Saha's ratio, less the atom's part."""
    return np.asarray(np.log(_SAHA_CONSTANT * temperatures**1.5 / densities))


def equilibrium(plasmas: Plasmas, atomic: AtomicData) -> Equilibrium:
    """Stages I–V, with as many atoms as make the plasma neutral."""
    temperatures, charges = plasmas.temperatures, np.arange(len(STAGES))
    partitions = np.stack([atomic.partition_functions(z, temperatures) for z in plasmas.numbers], 1)
    logs = (
        np.log(partitions)
        + charges * log_saha_factor(temperatures, plasmas.densities)[:, None, None]
        - atomic.ground_energies[plasmas.numbers] / (BOLTZMANN_EV * temperatures[:, None, None])
    )
    ions = np.exp(logs - logs.max(axis=2, keepdims=True))
    ions /= ions.sum(axis=2, keepdims=True)
    shares = plasmas.fractions[:, :, None] * ions
    atoms = plasmas.densities / (shares @ charges).sum(axis=1)
    return Equilibrium(ions, atoms[:, None, None] * shares / partitions)


def photon_rates(lines: Array, plasmas: Plasmas, state: Equilibrium) -> Array:
    """Photons per second, cm³ and steradian, as (plasmas, lines)."""
    column = np.zeros(max(plasmas.numbers) + 1, dtype=np.intp)
    column[plasmas.numbers] = np.arange(len(plasmas.elements))
    excited = np.exp(np.outer(-1 / (BOLTZMANN_EV * plasmas.temperatures), lines["upper"]))
    excited *= state.per_state[:, column[lines["z"]], lines["charge"]]
    return np.asarray(excited * (lines["ga"] / (4 * np.pi)))
