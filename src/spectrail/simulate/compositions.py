"""The compositions of a design's parts: stated, drawn, or taken from the user's table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spectrail.errors import InputError, count, listing
from spectrail.physics.atomic import SYMBOLS
from spectrail.physics.composition import mole_fractions, parse_formula
from spectrail.simulate.libs_design import LibsDesign, LibsPart
from spectrail.simulate.settings import Between
from spectrail.spectra import Table
from spectrail.spectra.arrays import Array
from spectrail.spectra.labels import is_censored, is_missing, is_number

#: Weight per cent, from ultramafic to felsic rocks, before the total is brought to 100.
ROCK_OXIDES = {
    "SiO2": (35, 75),
    "TiO2": (0.1, 4),
    "Al2O3": (3, 25),
    "FeO": (1, 22),
    "MnO": (0.02, 0.5),
    "MgO": (0.2, 20),
    "CaO": (0.5, 16),
    "Na2O": (0.2, 6),
    "K2O": (0.05, 6),
    "P2O5": (0.02, 1.5),
}
_HEADING = re.compile(
    r"(.*?)[\s_(\[]*((?:wt|w|mass|weight|at|mol)?[.\s_-]*(?:%|pct)|ppm|ppb|mg/kg|[uµμ]g/g|)[)\]]?",
    re.IGNORECASE | re.DOTALL,
)
_PER_CENT = {"ppm": 1e-4, "mg/kg": 1e-4, "ug/g": 1e-4, "μg/g": 1e-4, "ppb": 1e-7}
_ELEMENT_OR_OXIDE = re.compile(r"([a-z]{1,2})(?:\d?[o0]\d?t?)?", re.IGNORECASE)
#: Column names that happen to spell a formula.
_NOT_FORMULAS = {"No", "NO", "SN", "CV", "UV", "VIS", "pH", "PH", "BIN"}


@dataclass(frozen=True, eq=False)
class Compositions:
    """Mole `fractions` as (compositions, elements)."""

    names: Sequence[str]
    elements: tuple[str, ...]
    fractions: Array
    classes: Sequence[str] = ()


def draw_compositions(
    design: LibsDesign, table: Table | None, randoms: Sequence[np.random.Generator]
) -> tuple[list[Compositions], list[str]]:
    """Each part's compositions, and notes on how the table was read."""
    shared_out: dict[int, Compositions] = {}
    notes: list[str] = []
    if any(part.composition == "table" for part in design.parts):
        if table is None:
            raise InputError("A part's composition is 'table', but no composition_table was given.")
        shared_out = _share_out(_from_table(table, design, notes), design, randoms)
    drawn = [
        shared_out.get(index) or _from_ranges(part, design, random)
        for index, (part, random) in enumerate(zip(design.parts, randoms, strict=True))
    ]
    return drawn, notes


def _from_ranges(part: LibsPart, design: LibsDesign, random: np.random.Generator) -> Compositions:
    formulas, ranges, size = list(ROCK_OXIDES), [list(ROCK_OXIDES.values())], part.count or 1
    # Sorted, since a design may be stored with its keys in any order.
    classes = sorted(part.classes)
    if isinstance(part.composition, dict):
        materials = [part.composition | part.classes.get(name, {}) for name in classes or [""]]
        formulas = sorted({formula for material in materials for formula in material})
        ranges = [[_ends(material.get(f, 0.0)) for f in formulas] for material in materials]
    low, high = np.moveaxis(np.repeat(ranges, size, axis=0), 2, 0)
    amounts = random.uniform(low, high, low.shape)
    names = [f"{part.label}-c{number}" for number in range(1, len(amounts) + 1)]
    if part.spread:
        amounts *= random.lognormal(0, part.spread, amounts.shape)
    elif (low == high).all():
        names = [" ".join(map("{}={:g}".format, formulas, row, strict=True)) for row in low]
    by = "weight" if part.composition == "rocks" else design.by
    of_rows = [name for name in classes for _ in range(size)]
    return Compositions(names, *mole_fractions(formulas, amounts, by), of_rows)


def _ends(amount: float | Between[float]) -> tuple[float, float]:
    return (amount.low, amount.high) if isinstance(amount, Between) else (amount, amount)


def _share_out(
    table: Compositions, design: LibsDesign, randoms: Sequence[np.random.Generator]
) -> dict[int, Compositions]:
    """Rows for each part that wants them. No row goes to two, so a test part's are unseen."""
    free, taken = np.arange(len(table.names)), {}
    for index, part in sorted(enumerate(design.parts), key=lambda pair: pair[1].count is None):
        if part.composition != "table":
            continue
        if (part.count or 1) > len(free):
            raise InputError(
                f'Part "{part.label}" needs {count(part.count or 1, "composition")}, but only '
                f"{len(free)} of the table's are left. Give the parts smaller counts."
            )
        rows = np.sort(randoms[index].choice(free, part.count or len(free), replace=False))
        free = np.setdiff1d(free, rows)
        names = [table.names[row] for row in rows]
        taken[index] = Compositions(names, table.elements, table.fractions[rows])
    return taken


def _from_table(table: Table, design: LibsDesign, notes: list[str]) -> Compositions:
    columns: dict[str, Array] = {}
    ignored = []
    for name, column in table.columns.items():
        heading = _HEADING.fullmatch(name.strip())
        assert heading, "every text matches"
        formula, unit = heading[1], (heading[2] or column.unit).casefold()
        if not _is_formula(formula):
            ignored.append(name)
            continue
        stated = "mole" if unit.startswith(("at", "mol")) else "weight"
        if unit not in ("", "%", "pct") and stated != design.by:
            raise InputError(f'Column "{name}" is by {stated}, so the design needs "by: {stated}".')
        if twin := next((f for f in columns if parse_formula(f) == parse_formula(formula)), None):
            raise InputError(f'The table gives "{twin}" twice, also as "{name}". Remove one.')
        columns[formula] = _amounts(table, name) * _PER_CENT.get(unit, 1.0)
    if not columns:
        raise InputError(f"No column of the table is an element or an oxide: {listing(ignored)}.")
    formulas = sorted(columns)
    amounts = np.column_stack([columns[formula] for formula in formulas])
    notes.append(f"Compositions are of {listing(formulas, 30)}, by {design.by}.")
    if ignored:
        notes.append(f"Columns that are no element or oxide were left out: {listing(ignored, 30)}.")
    if blanks := int(np.isnan(amounts).sum()):
        notes.append(f"{count(blanks, 'amount')} empty or below detection counted as zero.")
    amounts = np.nan_to_num(amounts)
    by_id = np.argsort(table.ids, kind="stable")
    rows = by_id[np.sort(np.unique(amounts[by_id], axis=0, return_index=True)[1])]
    rows = rows[amounts[rows].any(axis=1)]
    if dropped := len(table) - len(rows):
        notes.append(f"{count(dropped, 'row')} left out as empty or as the copy of another.")
    names = [table.ids[row] for row in rows]
    return Compositions(names, *mole_fractions(formulas, amounts[rows], design.by))


def _is_formula(heading: str) -> bool:
    try:
        return heading not in _NOT_FORMULAS and bool(parse_formula(heading))
    except InputError:
        # Leaving out "SIO2" or "fe" would quietly simulate another material.
        miscased = _ELEMENT_OR_OXIDE.fullmatch(heading)
        if miscased and miscased[1].capitalize() in SYMBOLS:
            raise
        return False


def _amounts(table: Table, name: str) -> Array:
    column = table[name]
    values = np.full(len(table), np.nan)
    for row, cell in enumerate(column.cells):
        if is_number(cell) and float(cell) >= 0:
            values[row] = float(cell)
        elif not is_missing(cell) and not is_censored(cell):
            place = column.places[row] if column.places else f'Composition "{table.ids[row]}"'
            raise InputError(
                f'{place}: {name} is "{cell}", not an amount. Correct it or leave it empty.'
            )
    return values
