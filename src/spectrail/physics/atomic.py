"""Atomic lines, levels and ionisation energies; `data/CREDITS.md` says whose they are."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from spectrail.errors import InputError
from spectrail.spectra.arrays import Array

TABLE_PATH = Path(__file__).parent / "data" / "atomic.npz"
_PERIODIC_TABLE = """
H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se Br Kr
Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho Er Tm Yb
Lu Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am Cm Bk Cf Es
"""
#: Indexed by atomic number.
SYMBOLS = ("", *_PERIODIC_TABLE.split())
#: Indexed by charge.
STAGES = ("I", "II", "III", "IV", "V")

BOLTZMANN_EV = 8.617333262e-5
PHOTON_EV_NM = 1239.841984

#: A line. NaN marks what is unknown; a line without `ga` can be identified but not simulated.
LINE = np.dtype(
    [
        ("z", "u1"),
        ("charge", "u1"),
        ("wavelength", "<f8"),  # nm, in vacuum
        ("ga", "<f4"),  # the upper level's weight times the transition probability, in 1/s
        ("upper", "<f4"),  # eV
        ("intensity", "<f4"),  # as observed, on a scale of the species' own
        ("stark", "<f4"),  # FWHM in nm at 1e17 cm⁻³ and 10,000 K
        ("stark_slope", "<f4"),  # the power of temperature that this width follows
    ]
)
LEVEL = np.dtype([("z", "u1"), ("charge", "u1"), ("g", "<f4"), ("energy", "<f4")])


@dataclass(frozen=True, eq=False)
class AtomicData:
    """`ionisation` is in eV by atomic number and charge, infinite where no electron is left."""

    lines: Array
    levels: Array
    ionisation: Array
    masses: Array

    @property
    def ground_energies(self) -> Array:
        """Each stage's ground level above the neutral atom's, by atomic number and charge."""
        return np.pad(self.ionisation[:, :-1], ((0, 0), (1, 0))).cumsum(axis=1)

    def partition_functions(self, z: int, temperatures: Array) -> Array:
        """The sum over all known levels, as (temperatures, stages); 1 for a bare nucleus."""
        levels = self.levels[self.levels["z"] == z]
        weights = levels["g"][:, None] * (levels["charge"][:, None] == np.arange(len(STAGES)))
        factors = np.exp(-levels["energy"] / (BOLTZMANN_EV * temperatures[:, None]))
        return np.asarray(np.where(weights.any(axis=0), factors @ weights, 1.0))


@cache
def bundled_data() -> AtomicData:
    with np.load(TABLE_PATH, allow_pickle=False) as table:
        return AtomicData(**table)


def atomic_number(symbol: str) -> int:
    if symbol and symbol in SYMBOLS:
        return SYMBOLS.index(symbol)
    meant = symbol.strip().capitalize()
    hint = f'Did you mean "{meant}"?' if meant and meant in SYMBOLS else 'Write one such as "Fe".'
    raise InputError(f'"{symbol}" is not the symbol of an element. {hint}')


def species_name(z: int, charge: int) -> str:
    """`Fe II`."""
    return f"{SYMBOLS[z]} {STAGES[charge]}"


def line_name(z: int, charge: int, wavelength: float) -> str:
    """`Fe II 259.94 nm`."""
    return f"{species_name(z, charge)} {wavelength:.2f} nm"


def species_codes(records: Array) -> Array:
    """One integer for each line's or level's element and stage."""
    return np.asarray(records["z"].astype(np.intp) * len(STAGES) + records["charge"])
