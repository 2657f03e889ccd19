"""Choosing the test set."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from spectrail.errors import InputError, count, listing
from spectrail.spectra import Column, Spectra
from spectrail.spectra.arrays import Array, spread_out
from spectrail.spectra.chronology import choose_first_test_day
from spectrail.spectra.dates import day_numbers
from spectrail.spectra.labels import Labels, is_missing
from spectrail.spectra.rows import means_by
from spectrail.spectra.split import kennard_stone_pick, link_units, stratified_pick, unit_strata
from spectrail.spectra.table import fold_name, natural_order
from spectrail.study import relatives
from spectrail.study.grouping import Grouping, find_grouping
from spectrail.study.spec import SplitSpec, Study

#: With fewer independent samples, all are needed for training and only cross-validation is left.
_LEAST_UNITS_FOR_TEST = 8
_SIDES = {
    "train": re.compile(r"train(ing)?|cal(ibrate|ibration)?|tun(e|ing)"),
    "validation": re.compile(r"val(id|idate|idation)?"),
    "test": re.compile(r"test(ing)?|pred(iction)?|hold[- ]?out"),
}


@dataclass(frozen=True)
class RecordedSplit:
    """A finished run's split, to be reproduced exactly whatever today's rules would choose.

    `sides` says by id whether a sample is a test sample, and `folds` gives each target's folds.
    """

    sides: Mapping[str, bool]
    folds: Mapping[str, Mapping[str, int]] = field(default_factory=dict)


@dataclass(frozen=True)
class Holdout:
    """For each sample: whether it is a `test` sample, whether it is `excluded`, and its unit."""

    test: Array
    excluded: Array
    exclusion_reason: str
    units: Array
    rule: str
    grouping: Grouping
    notes: list[str]


def split_column(spectra: Spectra, spec: SplitSpec) -> str | None:
    """The column asked for, or one called `split`: a test set must not be trained on unasked."""
    return spec.column or (None if spec.method else _find(spectra, "split"))


def _find(spectra: Spectra, name: str) -> str | None:
    tables = [spectra.samples, *(sensor.rows for sensor in spectra.sensors.values())]
    return next((found for table in tables if (found := table.find(name))), None)


def read_days(spectra: Spectra, spec: SplitSpec) -> Array | None:
    """Return each sample's day number under a date split, and None under any other."""
    return np.array(day_numbers(spec.date, spectra.column(spec.date))) if spec.date else None


def get_day_ties(days: Array | None) -> relatives.Ties:
    return [] if days is None else [(row, f"day {day}") for row, day in enumerate(days)]


def hold_out(
    spectra: Spectra,
    labels: list[Labels],
    spec: SplitSpec,
    seed: int,
    known: Mapping[str, bool] | RecordedSplit,
) -> Holdout:
    """`known` says of samples that were split before whether they were test samples."""
    size = len(spectra.samples)
    column = split_column(spectra, spec)
    stated_test = _stated_sides(spectra, column) if column else None
    days = read_days(spectra, spec)
    day_ties = get_day_ties(days)
    grouping = find_grouping(spectra, labels, spec.group, day_ties, column, stated_test)
    ties = grouping.copy_ties + grouping.ties
    units = link_units(size, ties + day_ties)
    notes = list(grouping.notes)
    excluded = np.zeros(size, dtype=bool)
    if stated_test is not None:
        test_keys = {key for row, key in grouping.copy_ties if stated_test[row]}
        excluded[[row for row, key in grouping.copy_ties if key in test_keys]] = True
        excluded &= ~stated_test
        rule = f'as column "{column}" says'
        reason = "copy of a test spectrum"
        return Holdout(stated_test, excluded, reason, units, rule, grouping, notes)

    if copy_count := size - len(set(link_units(size, grouping.copy_ties))):
        notes.append(
            f"{count(copy_count, 'sample')} repeat another's spectrum, and stay on its side."
        )
    rules = {"kennard-stone": "by Kennard–Stone", "date": f'the latest by "{spec.date}"'}
    rule = rules.get(str(spec.method), "drawn at random, stratified")
    test = np.zeros(size, dtype=bool)
    independent_count = units.max() + 1 if days is None else len(set(days))
    if isinstance(known, RecordedSplit):
        test = np.array([known.sides.get(sample, False) for sample in spectra.samples.ids])
        if days is not None:
            excluded = np.array([sample not in known.sides for sample in spectra.samples.ids])
    elif spec.method == "none":
        rule = "as asked"
    elif independent_count < (3 if spec.method else _LEAST_UNITS_FOR_TEST):
        rule = "too few independent samples"
    elif days is not None:
        groups = link_units(size, ties)
        test = days >= choose_first_test_day(days, groups, spec.test_fraction)
        excluded = np.isin(groups, groups[test]) & ~test
        if (test | excluded).all():
            raise InputError(
                f"Every sample before the latest days of {spec.date} shares a group or a spectrum "
                "with a test sample, which leaves none to train on. Split by date with --group "
                "none, or by group without split.date."
            )
    else:
        test = _assign_units(spectra, labels[0], spec, seed, units, known, notes)
    if excluded.any():
        units = link_units(size, [tie for tie in ties + day_ties if not excluded[tie[0]]])
    reason = "related to a later test sample"
    return Holdout(test, excluded, reason, units, rule, grouping, notes)


def _assign_units(
    spectra: Spectra,
    labels: Labels,
    spec: SplitSpec,
    seed: int,
    units: Array,
    known: Mapping[str, bool],
    notes: list[str],
) -> Array:
    """Return the test mask, keeping the `known` assignments where possible. Appends to `notes`."""
    ids = spectra.samples.ids
    previous = np.array([known.get(sample, np.nan) for sample in ids], dtype=float)
    train = np.isin(units, units[previous == 0])
    test = np.isin(units, units[previous == 1])
    straddling = train & test
    test &= ~train
    # Moving every straddling unit to training must not consume the test set.
    if (straddling & (previous == 1)).sum() > (previous == 1).sum() / 2:
        train &= ~straddling
        notes.append(
            f"An earlier split parted related samples, so {count(int(straddling.sum()), 'sample')} "
            "are assigned again."
        )
    new_rows = np.flatnonzero(~train & ~test)
    if 0 < len(new_rows) < len(ids):
        notes.append(
            f"{count(len(ids) - len(new_rows), 'sample')} keep the side of an earlier split."
        )
    if moved := [ids[row] for row in np.flatnonzero((previous == 1) & train)]:
        notes.append(f"Now related to training samples, and so tested no more: {listing(moved)}.")
    if not len(new_rows):
        return test
    new_units = np.unique(units[new_rows], return_inverse=True)[1]
    test_unit_count = max(1, round(spec.test_fraction * (units.max() + 1)))
    pick_count = int(np.clip(test_unit_count - len(set(units[test])), 0, new_units.max() + 1))
    if spec.method == "kennard-stone":
        blocks = [
            means_by(sensor.flat, relatives.sample_rows(spectra, name))[:]
            for name, sensor in spectra.sensors.items()
        ]
        scaled = np.hstack([block / (np.sqrt(block.var(axis=0).sum()) or 1) for block in blocks])
        picked = kennard_stone_pick(scaled[new_rows], new_units, pick_count)
    else:
        categorical = labels.target.task == "classification"
        strata = unit_strata(new_units, labels.values[new_rows], categorical)
        picked = stratified_pick(strata, pick_count, categorical, seed)
    test[new_rows] = np.isin(new_units, picked)
    return test


def pick_censored_test_ids(
    dataset: Spectra, used: Spectra, test: Array, study: Study, censored_ids: Collection[str]
) -> list[str]:
    """Return the `censored_ids` that the split would test on. `test` runs along `used`."""
    ids = sorted(censored_ids, key=natural_order)
    if not ids or not test.any():
        return []
    censored = dataset.select(ids)
    if column := split_column(dataset, study.split):
        test_words = {
            _normalise_side(cell) for row, cell in relatives.group_ties(used, column) if test[row]
        }
        test_sides = [side for side in _SIDES.values() if any(map(side.fullmatch, test_words))]
        rows = {
            row
            for row, cell in relatives.group_ties(censored, column)
            if any(side.fullmatch(_normalise_side(cell)) for side in test_sides)
        }
        return [censored.samples.ids[row] for row in sorted(rows)]
    if date := study.split.date:
        cells = dict(zip(censored.samples.ids, censored.column(date).cells, strict=True))
        dated_ids = [sample for sample in ids if not is_missing(cells[sample])]
        all_cells = (*used.column(date).cells, *(cells[sample] for sample in dated_ids))
        days = np.array(day_numbers(date, Column(all_cells)))
        is_late = days[len(test) :] > days[: len(test)][~test].max()
        return [sample for sample, late in zip(dated_ids, is_late, strict=True) if late]
    return [ids[index] for index in spread_out(len(ids), math.ceil(test.mean() * len(ids)))]


def _normalise_side(cell: str) -> str:
    return fold_name(cell).rstrip(".")


def _stated_sides(spectra: Spectra, column: str) -> Array:
    sides: dict[int, set[str]] = {}
    for row, cell in relatives.group_ties(spectra, column):
        word = _normalise_side(cell)
        side = next((side for side, words in _SIDES.items() if words.fullmatch(word)), None)
        if side is None:
            raise InputError(
                f'Sample "{spectra.samples.ids[row]}": {column} is "{cell}", but must be train or '
                "test. To ignore the column, give --set split.method=random."
            )
        sides.setdefault(row, set()).add(side)
    ids = spectra.samples.ids
    if unsaid := [sample for row, sample in enumerate(ids) if row not in sides]:
        raise InputError(f"{column} is empty for {listing(unsaid)}. Write train or test.")
    # Validation samples train, unless they are all there is to test on.
    tested = "test" if any("test" in found for found in sides.values()) else "validation"
    if both := [ids[row] for row, found in sides.items() if tested in found and len(found) > 1]:
        raise InputError(
            f"{count(len(both), 'test sample')} also in the training data: {listing(both)}. "
            "A test on them would flatter the model. Put each sample on one side."
        )
    return np.array([tested in sides[row] for row in range(len(ids))])


def stated_validation(spectra: Spectra, spec: SplitSpec) -> Array:
    """Whether the split column calls each sample a validation sample."""
    marked = np.zeros(len(spectra.samples), dtype=bool)
    for row, cell in relatives.group_ties(spectra, c) if (c := split_column(spectra, spec)) else ():
        marked[row] |= bool(_SIDES["validation"].fullmatch(_normalise_side(cell)))
    return marked
