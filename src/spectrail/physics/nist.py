"""Exports of the NIST Atomic Spectra Database: tab-separated, CSV, or ASCII tables with bars."""

import csv
import re
import unicodedata
from collections.abc import Iterator
from typing import Literal

import numpy as np

from spectrail.errors import InputError
from spectrail.physics.atomic import LEVEL, LINE, PHOTON_EV_NM, STAGES, SYMBOLS, atomic_number
from spectrail.physics.wavelengths import to_vacuum
from spectrail.spectra.arrays import Array

Row = dict[str, str]
Species = tuple[int, int]

_NUMBER = re.compile(r"[\[(]?([-+]?\d+\.?\d*(?:[eE][-+]?\d+)?)(?![\d,])")
_WAVELENGTH = re.compile(r"(obs|ritz)\w*?(air|vac)\((.+)\)")
_TO_NM = {"nm": 1.0, "a": 0.1, "å": 0.1, "um": 1e3, "μm": 1e3}
_TO_EV = {"ev": 1.0, "cm-1": PHOTON_EV_NM / 1e7, "ry": 13.605693}
_HEADINGS = re.compile(r"obs_wl|ritz_wl|wavelength|level ?\(|ionization energy", re.IGNORECASE)


def nist_rows(text: str) -> tuple[Literal["lines", "levels", "ionisation"], list[Row]]:
    """What the export holds, and its rows under headings without capitals or spaces."""
    lines = [line for line in unicodedata.normalize("NFKC", text).splitlines() if line.strip()]
    rows = list(_barred_rows(lines) if any("|" in line for line in lines[:5]) else _rows(lines))
    headings = " ".join(rows[0]) if rows else ""
    if _WAVELENGTH.search(headings):
        return "lines", rows
    if "ionizationenergy" in headings:
        return "ionisation", rows
    if "level(" in headings:
        return "levels", rows
    raise InputError(
        "this is no Kurucz list, nor a NIST export of lines, levels or ionisation energies with "
        "the headings that state its units. Export it again, tab-delimited and with its header."
    )


def nist_lines(rows: list[Row], species: Species | None) -> Array:
    if not any(heading.startswith(("aki", "gkaki", "gka")) for heading in rows[0]):
        raise InputError("there is no Aki column. Export it again with transition probabilities.")
    lines = []
    for row in rows:
        wavelength, (heading, rate) = _vacuum_nm(row), _find(row, "aki", "gkaki", "gka")
        if rate and np.isnan(wavelength + _number(rate)):
            raise InputError(
                f'the line with Aki "{rate}" needs numbers for that and its wavelength.'
            )
        if np.isnan(wavelength) or (own := _row_species(row, species)) is None:
            continue
        upper, weight = _energy(row, "ek"), _weight(row, "g_k", "j_k")
        # Hydrogen is listed twice: keep the merged lines, which have no J.
        if own[0] == 1:
            if row.get("j_k") or not row.get("conf_k", "1").isdigit():
                continue
            weight = 2 * _number(row.get("conf_k", "")) ** 2 if np.isnan(weight) else weight
        ga = (
            _number(rate) * (1 if heading[0] == "g" else weight) * (1e8 if "10^8" in heading else 1)
        )
        seen = _number(_find(row, "intens", "rel.")[1])
        lines.append(
            (*own, wavelength, np.nan if np.isnan(upper) else ga, upper, seen, *[np.nan] * 2)
        )
    records = np.array(lines, dtype=LINE)
    if len(records) and np.isnan(records["ga"]).all():
        raise InputError("no line has Aki, an upper level and its g or J. Export them too.")
    return records


def nist_levels(rows: list[Row], species: Species | None) -> Array:
    own = _row_species({}, species)
    # Hydrogen's levels are listed twice too: keep the merged ones, and the ground level.
    if own == (1, 0):
        rows = [row for row in rows if re.fullmatch(r"\d+|1s", row.get("configuration", ""))]
    found = [(_weight(row, "g", "j"), _energy(row, "level")) for row in rows]
    levels = np.array([(*own, *pair) for pair in found if own and np.isfinite(pair).all()], LEVEL)
    if not (levels["energy"] == 0).any():
        raise InputError("the ground level is missing. Export all levels, with their g or J.")
    return levels


def nist_ionisation(rows: list[Row], known: Array) -> Array:
    energies = known.copy()
    for row in rows:
        own, energy = _row_species(row, None), _energy(row, "ionizationenergy")
        if own and energy > 0:
            energies[own] = energy
    return energies


def _fold(heading: str) -> str:
    return "".join(heading.casefold().split())


def _rows(lines: list[str]) -> Iterator[Row]:
    headings: list[str] = []
    delimiter = max("\t,;", key=lines[0].count) if lines else ","
    for cells in csv.reader(lines, delimiter=delimiter):
        cells = [cell.removeprefix("=").strip('" ') for cell in cells]
        # The header comes again wherever wavelengths change between vacuum and air.
        if any(_HEADINGS.match(cell) for cell in cells):
            headings = [_fold(cell) for cell in cells]
        elif headings:
            yield dict(zip(headings, cells + [""] * len(headings), strict=False))


def _barred_rows(lines: list[str]) -> Iterator[Row]:
    """A heading runs down several rows, and some columns hold a pair: `Ei - Ek`, `gi - gk`."""
    header: list[str] = []
    headings: dict[str, slice] = {}
    for line in lines:
        if "|" not in line or not line.strip("|- "):
            continue
        if _HEADINGS.search(line) or re.search(r"\b(Observed|Ritz|Configuration)\b", line):
            header, headings = ([] if headings else header) + [line], {}
        elif header and not headings and not re.search(r"\|\s*\[?\d+\.\d", line):
            header.append(line)
        elif header:
            headings = headings or _barred_headings(header, line)
            row = {heading: line[span].strip() for heading, span in headings.items()}
            for heading in list(row):
                if heading.startswith(("eiek", "gigk")):
                    name = "g_k" if heading[0] == "g" else "ek" + heading[heading.rfind("(") :]
                    row[name] = row[heading].rpartition("-")[2].strip()
            yield row


def _barred_headings(header: list[str], row: str) -> dict[str, slice]:
    headings = {}
    for cell in re.finditer(r"[^|]+", row):
        span = slice(*cell.span())
        heading = _fold("".join(line[span] for line in header))
        # "Conf.", "Term" and "J" stand under "Lower level" and then under "Upper level", so the
        # last of each is the upper level's.
        if under := re.search(r"-{3}(j|conf)\.?$", heading):
            heading = f"{under[1]}_k"
        headings[heading] = span
    return headings


def _find(row: Row, *starts: str) -> tuple[str, str]:
    return next(((name, cell) for name, cell in row.items() if name.startswith(starts)), ("", ""))


def _number(cell: str) -> float:
    """The number in `[109610.22]`, `700bl` or `(13.598)`; NaN if there is none."""
    if re.fullmatch(r"-?\d+,\d{2,}([eE].*)?|\d,\d+[eE].*", cell):
        raise InputError(f'"{cell}" has a decimal comma. Use the file as NIST exported it.')
    return float(found[1]) if (found := _NUMBER.match(cell)) else np.nan


def _energy(row: Row, start: str) -> float:
    heading, cell = _find(row, start + "(")
    unit = heading[heading.rfind("(") + 1 : -1]
    if heading and unit not in _TO_EV:
        raise InputError(f'the unit of "{heading}" is not eV, cm-1 or Ry.')
    return _number(cell) * _TO_EV[unit] if heading else np.nan


def _weight(row: Row, g: str, j: str) -> float:
    if row.get(g):
        return _number(row[g])
    values = re.findall(r"(\d+)(/2)?", row.get(j, "").partition(" or ")[0])
    return sum(int(value) * (1 if half else 2) + 1 for value, half in values) or np.nan


def _vacuum_nm(row: Row) -> float:
    for heading in sorted(row, reverse=True):  # Ritz before observed
        if (found := _WAVELENGTH.fullmatch(heading)) and (value := _number(row[heading])) > 0:
            if found[3] not in _TO_NM:
                raise InputError(f'the unit of "{heading}" is not nm, Å or µm.')
            value *= _TO_NM[found[3]]
            return float(to_vacuum(np.array(value))) if found[2] == "air" else value
    return np.nan


def _row_species(row: Row, default: Species | None) -> Species | None:
    """None for an isotope, a stage beyond V or a footnote."""
    z: float
    if "sp_num" in row or (name := _find(row, "spectrum", "sp.name"))[0] or "ion" in row:
        if "sp_num" in row:
            symbol, charge = row.get("element", ""), _number(row["sp_num"]) - 1
        else:
            symbol, _, stage = (name[1] or row.get("ion", "")).partition(" ")
            charge = STAGES.index(stage) if stage in STAGES else np.nan
        isotope = re.fullmatch(r"\d+[A-Z][a-z]?|D|T", symbol)
        z = 0 if isotope or not charge < len(STAGES) else atomic_number(symbol)
    elif "ioncharge" in row:
        z, charge = _number(_find(row, "at.num")[1]), _number(row["ioncharge"])
    elif default is None:
        raise InputError('it does not name its species. Put that before its path: "Fe II=PATH".')
    else:
        return default
    return (int(z), int(charge)) if 0 < z < len(SYMBOLS) and 0 <= charge < len(STAGES) else None
