"""From amounts of elements or compounds to the elements' mole fractions."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Literal

import numpy as np

from spectrail.errors import InputError, listing
from spectrail.physics.atomic import SYMBOLS, atomic_number, bundled_data
from spectrail.spectra.arrays import Array

_ATOMS = re.compile(r"([A-Z][a-z]?)([1-9][0-9]*)?")
_IN_CAPITALS = re.compile(r"[A-Z]{2}(\d?O\d?)?")
#: Geochemists mark total iron, given as one oxide, as in FeOT or Fe2O3(t).
_TOTAL_IRON = re.compile(r"(FeO|Fe2O3)[ _]?\(?(?:t|tot|total|\*)\)?", re.IGNORECASE)


def parse_formula(formula: str) -> dict[str, int]:
    """The atoms of an element or a simple compound: `Al2O3` gives {"Al": 2, "O": 3}."""
    text = unicodedata.normalize("NFKC", formula).strip()
    if total := _TOTAL_IRON.fullmatch(text):
        text = total[1]
    found = _ATOMS.findall(text)
    if not found or _ATOMS.sub("", text) or any(symbol not in SYMBOLS for symbol, _ in found):
        raise InputError(
            f'"{formula}" is not an element or a formula. Write it like "Fe" or "Al2O3": '
            "capitals count."
        )
    if _IN_CAPITALS.fullmatch(text) and (symbol := text[:2].capitalize()) in SYMBOLS:
        raise InputError(
            f'In "{formula}", capitals count. Write "{symbol}{text[2:]}" if you mean {symbol}, or '
            f'"{text[0]}1{text[1:]}" if you mean {text[0]} and {text[1]}.'
        )
    atoms: Counter[str] = Counter()
    for symbol, number in found:
        atoms[symbol] += int(number or 1)
    return dict(atoms)


def element_masses(elements: Sequence[str]) -> Array:
    return np.asarray(bundled_data().masses[[atomic_number(symbol) for symbol in elements]])


def mole_fractions(
    formulas: Sequence[str], amounts: Array, by: Literal["weight", "mole"] = "weight"
) -> tuple[tuple[str, ...], Array]:
    """The elements, and their fractions of the atoms for each row of `amounts`, on any scale."""
    amounts = np.atleast_2d(amounts).astype(float)
    if not np.isfinite(amounts).all() or (amounts < 0).any() or not amounts.any(axis=1).all():
        raise InputError(f"Amounts of {listing(formulas)} must not be negative, nor all zero.")
    compounds = [parse_formula(formula) for formula in formulas]
    elements = tuple(sorted({e for atoms in compounds for e in atoms}, key=atomic_number))
    counts = np.array([[atoms.get(element, 0) for element in elements] for atoms in compounds])
    moles = amounts / (counts @ element_masses(elements)) if by == "weight" else amounts
    atoms = moles @ counts
    return elements, atoms / atoms.sum(axis=1, keepdims=True)
