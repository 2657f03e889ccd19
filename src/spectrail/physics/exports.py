"""Add the user's own NIST and Kurucz exports to the bundled atomic data."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from spectrail.encoding import decode_text
from spectrail.errors import InputError
from spectrail.physics.atomic import STAGES, SYMBOLS, AtomicData, bundled_data, species_codes
from spectrail.physics.kurucz import is_kurucz, kurucz_lines
from spectrail.physics.nist import nist_ionisation, nist_levels, nist_lines, nist_rows
from spectrail.spectra.arrays import Array

_SPECIES = re.compile(r"(?<![A-Za-z])([A-Z][a-z]?)[ _-]?(IV|V|I{1,3})(?![A-Za-z]|-[IV])")
#: Two tables' entries this close in wavelength (nm) and upper level (eV) are one line.
#: Where a level is unknown, the wavelengths must be ten times closer.
_SAME_WAVELENGTH, _SAME_LEVEL = 0.1, 0.003


def load_atomic_data(files: Iterable[str | Path] = ()) -> AtomicData:
    """The bundled data, amended by each file in turn.

    NIST names no species in an export of one: take it from the file's name (`Ti_I.txt`), or
    write `Ti I=levels.txt`.
    """
    atomic = bundled_data()
    for file in files:
        named, _, rest = str(file).partition("=")
        path = Path(rest if rest and _SPECIES.fullmatch(named) else file)
        species = _species_in(path.stem if path == Path(file) else named)
        try:
            atomic = _amend(atomic, decode_text(path.read_bytes()).text, species)
        except (InputError, OSError) as error:
            raise InputError(f"{path}: {getattr(error, 'strerror', error)}") from error
    return atomic


def _species_in(name: str) -> tuple[int, int] | None:
    found = {pair for pair in _SPECIES.findall(name) if pair[0] in SYMBOLS}
    if len(found) != 1:
        return None
    symbol, stage = found.pop()
    return SYMBOLS.index(symbol), STAGES.index(stage)


def _amend(atomic: AtomicData, text: str, species: tuple[int, int] | None) -> AtomicData:
    if is_kurucz(text):
        return replace(atomic, lines=_merge(atomic.lines, kurucz_lines(text)))
    kind, rows = nist_rows(text)
    if kind == "lines":
        return replace(atomic, lines=_merge(atomic.lines, nist_lines(rows, species)))
    if kind == "ionisation":
        return replace(atomic, ionisation=nist_ionisation(rows, atomic.ionisation))
    levels = nist_levels(rows, species)
    others = atomic.levels[species_codes(atomic.levels) != species_codes(levels)[0]]
    return replace(atomic, levels=np.concatenate([others, levels]))


def _merge(old: Array, new: Array) -> Array:
    """New lines replace the old ones they repeat, unless that would lose a known strength."""
    if not len(new):
        raise InputError("there is no line of stages I–V in it.")
    # A line measured twice is exported twice.
    identity = np.nan_to_num([species_codes(new), new["wavelength"], new["upper"], new["ga"]])
    new = new[np.unique(identity, axis=1, return_index=True)[1]]
    old = old[np.lexsort((old["wavelength"], species_codes(old)))]
    old_keys, new_keys = (species_codes(lines) * 1e7 + lines["wavelength"] for lines in (old, new))
    spans = np.searchsorted(old_keys, new_keys[:, None] + [-_SAME_WAVELENGTH, _SAME_WAVELENGTH])
    keep_old, keep_new = np.ones(len(old), bool), np.ones(len(new), bool)
    for row, (first, stop) in enumerate(spans):
        levels_apart = np.abs(old["upper"][first:stop] - new["upper"][row])
        coincide = np.abs(old_keys[first:stop] - new_keys[row]) < _SAME_WAVELENGTH / 10
        same = np.where(np.isnan(levels_apart), coincide, levels_apart < _SAME_LEVEL)
        twins = first + np.flatnonzero(same)
        if np.isnan(new["ga"][row]):
            keep_new[row] = not len(twins)
        elif len(twins := twins[keep_old[twins]]):
            # Components of one multiplet may differ only in strength.
            unlike = np.nan_to_num(np.abs(np.log(old["ga"][twins] / new["ga"][row])), nan=1)
            twin = twins[np.argmin(unlike + 10 * np.abs(old_keys[twins] - new_keys[row]))]
            keep_old[twin] = False
            for field in ("intensity", "stark", "stark_slope"):
                new[field][row] = old[field][twin]
    return np.concatenate([old[keep_old], new[keep_new]])
