"""What a column of labels means: numbers or classes, and which samples have none."""

import math
import re
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from spectrail.errors import InputError, listing
from spectrail.spectra.arrays import Array
from spectrail.spectra.spectra import Spectra
from spectrail.spectra.table import Column, fold_name, natural_order

Task = Literal["regression", "classification"]

_MISSING = re.compile(r"|-+|[–—?.]|n[./]?a\.?|nan|null|none|missing|#n/a|#nv|#[a-z/0]+[!?]")
# Among classes, "Na" is sodium and "none" may well be a class.
_MISSING_CLASS = re.compile(r"|-+|[–—?]|NA|[nN]/[aA]|NaN|nan|NULL|#N/A|#[A-Z/0]+[!?]")
_CENSORED = re.compile(
    r"[<>≤≥][^<>]*|n\.? ?d\.?|b\.?d\.?l?\.?|b?l?lo[dq]|not detected|below .*|traces?"
)
_BOUND = re.compile(
    r"(?P<operator>[<>≤≥]=?|below)\s*(?:lo[dq]\W*?)?(?P<limit>-?\d*[.,]?\d+(?:e[-+]?\d+)?)"
    r"\D*(?:[a-z%] ?/.*)?"  # A unit may hold digits, as mg/100 g does.
)
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_MISTYPED_NUMBER = re.compile(
    r"[-+~]?\d*[.,]\d.*|[-+~]?\d+ ?(%|wt ?%|pp[mbt]|°[CF]|[mµμun]?(g|mol)/\w+|[mµμ](g|M|m|l|L))"
)
_CLASS_NAMES = {"class", "category", "type", "species", "variety", "cultivar", "origin"}


def is_missing(cell: str) -> bool:
    """Whether a cell among numbers says that there is no value."""
    return bool(_MISSING.fullmatch(cell.casefold()))


def is_censored(cell: str) -> bool:
    """Whether a cell among numbers gives only a bound, such as `<LOD`."""
    return bool(_CENSORED.fullmatch(cell.casefold()))


def is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell)) and math.isfinite(float(cell))


@dataclass(frozen=True)
class Target:
    """What a model predicts."""

    name: str
    unit: str
    task: Task
    classes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Labels:
    """A target's value for each sample: the number or the class's index, and NaN for none."""

    target: Target
    values: Array
    missing: tuple[str, ...]
    censored: tuple[str, ...]
    decision: str


def read_labels(spectra: Spectra, name: str, task: Task | None = None) -> Labels:
    column = spectra.column(name)
    name = spectra.samples.find(name) or name
    task, why = (task, "as asked") if task else _infer_task(name, column)
    ids = spectra.samples.ids
    classes: tuple[str, ...] = ()
    if task == "classification":
        classes = _classes(name, column)
        indices = {label: index for index, label in enumerate(classes)}
        values = np.array([indices.get(cell, np.nan) for cell in column.cells], dtype=float)
    else:
        values = _numbers(name, column, ids)
    unlabelled = [(ids[row], column.cells[row]) for row in np.flatnonzero(np.isnan(values))]
    return Labels(
        Target(name, column.unit, task, classes),
        values,
        missing=tuple(sample for sample, cell in unlabelled if not is_censored(cell)),
        censored=tuple(sample for sample, cell in unlabelled if is_censored(cell)),
        decision=f"{task} ({why})",
    )


def reference_values(spectra: Spectra, target: Target) -> dict[str, Any]:
    """By id, the values or classes that some new samples have of a model's target."""
    labels = read_labels(spectra, target.name, target.task)
    if labels.target.unit and target.unit not in ("", labels.target.unit):
        raise InputError(
            f"The model gives {target.name} in {target.unit}, but these reference values are in "
            f"{labels.target.unit}. Convert them, and their heading."
        )
    return {
        sample: labels.target.classes[int(value)] if target.classes else float(value)
        for sample, value in zip(spectra.samples.ids, labels.values, strict=True)
        if not np.isnan(value)
    }


@dataclass(frozen=True)
class Bound:
    """A censored reference value, written as `text`: it lies between `lower` and `upper`."""

    text: str
    lower: float
    upper: float

    def clip(self, value: float) -> float:
        """Return the value nearest to `value` that the bound allows."""
        return min(max(value, self.lower), self.upper)


def read_bounds(spectra: Spectra, target: Target, span: tuple[float, float]) -> dict[str, Bound]:
    """Return by id the censored reference values of a regression target.

    A limit without a number, as in `<LOD`, lies at or beyond every quantified value: those of
    these samples, and those of the training samples, whose range is `span`.
    """
    if target.classes:
        return {}
    cells = spectra.column(target.name).cells
    quantified = [*span, *(float(cell) for cell in cells if is_number(cell))]
    lowest = min(quantified)
    highest = max(quantified)
    bounds = {}
    for sample, cell in zip(spectra.samples.ids, cells, strict=True):
        if is_censored(cell):
            is_lower_bound = cell[0] in ">≥"
            limit = highest if is_lower_bound else lowest
            if match := _BOUND.fullmatch(cell.casefold()):
                limit = _parse_limit(match["limit"], is_lower_bound)
            lower, upper = (limit, math.inf) if is_lower_bound else (-math.inf, limit)
            bounds[sample] = Bound(cell, lower, upper)
    return bounds


def _parse_limit(text: str, is_lower_bound: bool) -> float:
    """`1,000` may be 1 or 1000, so it is read as whichever gives the weaker bound."""
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text) and not is_lower_bound:
        return float(text.replace(",", ""))
    return float(text.replace(",", "."))


def _infer_task(name: str, column: Column) -> tuple[Task, str]:
    stated = [cell for cell in column.cells if not is_missing(cell) and not is_censored(cell)]
    numbers = [cell for cell in stated if is_number(cell) or _MISTYPED_NUMBER.fullmatch(cell)]
    if 2 * len(numbers) < len(stated):
        return "classification", "the labels are text"
    signs = {cell[:1] for cell in column.cells}
    if not stated and signs & {"<", "≤"} and signs & {">", "≥"}:
        return "classification", "the labels are ranges"
    distinct = {float(cell) for cell in numbers if is_number(cell)}
    if len(numbers) == len(stated) and distinct and all(n.is_integer() for n in distinct):
        bounded = any(is_censored(cell) for cell in column.cells)
        if not bounded and (len(distinct) == 2 or fold_name(name) in _CLASS_NAMES):
            return "classification", "the labels look like codes; --task regression overrides this"
        return "regression", (
            f"the labels are {len(distinct)} different whole numbers; "
            "give --task classification if they are class codes"
        )
    return "regression", "the labels are numbers"


def _numbers(name: str, column: Column, ids: tuple[str, ...]) -> Array:
    values = np.full(len(ids), np.nan)
    for row, cell in enumerate(column.cells):
        if is_number(cell):
            values[row] = float(cell)
        elif not is_missing(cell) and not is_censored(cell):
            place = (column.places and column.places[row]) or f'Sample "{ids[row]}"'
            raise InputError(
                f'{place}: {name} is "{cell}", not a number. Correct it or leave it empty.'
                + " Units go in the heading; for classes, give --task classification."
                * (bool(_MISTYPED_NUMBER.fullmatch(cell)) and not cell[-1].isdigit())
            )
    return values


def _classes(name: str, column: Column) -> tuple[str, ...]:
    stated = {cell for cell in column.cells if not _MISSING_CLASS.fullmatch(cell)}
    classes = sorted(stated, key=natural_order)
    spellings: dict[str, list[str]] = {}
    for label in classes:
        spellings.setdefault(fold_name(label).rstrip("."), []).append(f'"{label}"')
    for alike in spellings.values():
        if len(alike) > 1:
            raise InputError(
                f"{name} holds {listing(alike)}, which may or may not be one class. "
                "Spell each class one way, and different classes with different words."
            )
    return tuple(classes)
