"""One target's training data and folds: all that a trial may see. It holds no test sample."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spectrail.errors import InputError, count, listing
from spectrail.spectra.arrays import Array, spread_out
from spectrail.spectra.chronology import assign_forward_folds, rank_units_by_day
from spectrail.spectra.labels import Labels, Target
from spectrail.spectra.rows import Block, typical
from spectrail.spectra.split import deal_folds
from spectrail.study.channels import Channels
from spectrail.study.cohort import Cohort
from spectrail.study.holdout import read_days, stated_validation
from spectrail.study.spec import SplitSpec

_LEAST_UNITS = 3
#: Up to this many rows, ten folds cost little and choose more steadily than five.
_FEW_ROWS = 300
_BACKGROUND_SPECTRA = 16


@dataclass(frozen=True)
class Judged:
    """The samples that trials predict without having learnt from them: all, or a validation set.

    `owners` gives the sample of each of the problem's `rows`. The rest run along these samples.
    """

    rows: Array
    owners: Array
    ids: tuple[str, ...]
    truth: Array
    folds: Array
    units: Array


@dataclass(frozen=True)
class Problem:
    """`blocks` hold each sensor's rows (`Rows` if they are large), and `owners` each row's sample.

    `ids`, `truth` (samples, outputs), `folds` and `units` run along the samples. With a single
    validation set, the samples outside it have fold −1, and its own folds only serve to judge
    the choice of a winner. With `days`, folds run forward in time: each is predicted from the
    days before it, and the earliest samples have fold −1.
    """

    target: Target
    channels: dict[str, Channels]
    blocks: dict[str, Block]
    owners: Array
    ids: tuple[str, ...]
    truth: Array
    folds: Array
    units: Array
    seed: int
    least_attention: float | None = None
    days: Array | None = None

    @cached_property
    def row_truth(self) -> Array:
        return self.truth[self.owners]

    @cached_property
    def fold_rows(self) -> list[tuple[Array, Array]]:
        """Each fold's training rows and held-out rows."""
        folds = self.folds[self.owners]
        if self.days is not None:
            days = self.days[self.owners]
            return [
                (np.flatnonzero(days < days[folds == k].min()), np.flatnonzero(folds == k))
                for k in np.unique(folds[folds >= 0])
            ]
        if (folds < 0).any():
            return [(np.flatnonzero(folds < 0), self.judged.rows)]
        return [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds)]

    @property
    def final_rows(self) -> Array | slice:
        """What the final model learns from. A single validation set stays unseen."""
        return self.fold_rows[0][0] if len(self.fold_rows) == 1 else slice(None)

    def learnt_among(self, rows: Array) -> Array:
        return np.intersect1d(rows, np.arange(len(self.owners))[self.final_rows])

    def typical_rows(self, most: int) -> Array:
        """Rows from across the target's range or classes."""
        return typical(self.row_truth, most)

    @property
    def background_rows(self) -> Array:
        """The middles of equal slices through the values or classes stand for the training set."""
        order = np.lexsort(self.row_truth.T)
        size = max(_BACKGROUND_SPECTRA, len(self.target.classes))
        return order[spread_out(len(order), 2 * size + 1)[1::2]] if len(order) > 2 * size else order

    @cached_property
    def judged(self) -> Judged:
        held = self.folds >= 0
        rows = np.flatnonzero(held[self.owners])
        ids = tuple(self.ids[sample] for sample in np.flatnonzero(held))
        owners = (np.cumsum(held) - 1)[self.owners[rows]]
        return Judged(rows, owners, ids, self.truth[held], self.folds[held], self.units[held])


def pose(cohort: Cohort, labels: Labels, split: SplitSpec, seed: int) -> Problem:
    target = labels.target
    chosen = ~cohort.test & ~np.isnan(labels.values)
    values, units = labels.values[chosen], cohort.units[chosen]
    if len(set(units)) < _LEAST_UNITS:
        raise InputError(
            f"{target.name} has {count(len(set(units)), 'independent training sample')}, and "
            f"cross-validation needs at least {_LEAST_UNITS}. Check the ids (--id) and groups "
            "(--group), or measure more samples."
        )
    if len(set(values)) < 2:
        raise InputError(f"{target.name} is the same for every training sample: nothing to learn.")
    categorical = target.task == "classification"
    if categorical and all(len(set(units[values == label])) < 2 for label in set(values)):
        raise InputError(
            f"Each class of {target.name} ({listing(target.classes, 3)}) has one independent "
            "training sample, so none can be validated. Measure more samples of each. If every "
            "spectrum is a sample of its own, give --id none."
        )
    blocks, owners = cohort.rows(chosen)
    ids = tuple(cohort.spectra.samples.ids[row] for row in np.flatnonzero(chosen))
    days = read_days(cohort.spectra, split)
    days = None if days is None else days[chosen]
    fold_count = split.folds or (10 if len(owners) <= _FEW_ROWS else 5)
    recorded = cohort.recorded_split
    if recorded and (recorded_folds := recorded.folds.get(target.name, {})).keys() == set(ids):
        folds = np.array([recorded_folds[sample] for sample in ids])
    elif recorded and split.folds != 1:
        folds = deal_folds(units, values, categorical, fold_count, seed)
    elif split.folds == 1:
        stated = stated_validation(cohort.spectra, split)[chosen]
        if days is not None and not recorded:
            stated = _mark_latest_fifth(days, units)
        folds = _validation_folds(stated, units, values, categorical, seed)
    elif days is None:
        folds = deal_folds(units, values, categorical, fold_count, seed)
    elif (forward_folds := assign_forward_folds(days, units, values, fold_count)) is not None:
        folds = forward_folds
    else:
        raise InputError(
            f"Validation by {split.date} needs two different values of {target.name} on the "
            "earliest training days, and two later training days to predict. Measure on more "
            "days, or leave out split.date."
        )
    is_forward = split.folds != 1 and (folds < 0).any()
    return Problem(
        target,
        cohort.channels,
        blocks,
        owners,
        ids,
        np.eye(len(target.classes))[values.astype(int)] if categorical else values[:, None],
        folds,
        units,
        seed,
        days=days if is_forward else None,
    )


def _mark_latest_fifth(days: Array, units: Array) -> Array:
    """Mark the latest fifth of the units, and every unit that overlaps them in time."""
    ranks = rank_units_by_day(days, units)
    is_marked = ranks > ranks.max() - max(_LEAST_UNITS, (ranks.max() + 1) // 5)
    while True:
        is_overlapping = np.isin(units, units[days >= days[is_marked].min()])
        if is_overlapping.sum() == is_marked.sum():
            return is_marked
        is_marked = is_overlapping


def _validation_folds(
    stated: Array, units: Array, values: Array, categorical: bool, seed: int
) -> Array:
    """−1 for samples to learn from. The others are the `stated` ones, or else a fifth."""
    held = stated if stated.any() else deal_folds(units, values, categorical, 5, seed) == 0
    held = np.isin(units, units[held])
    if min(len(set(units[held])), len(set(units[~held]))) < _LEAST_UNITS:
        raise InputError(
            f"split.folds=1 needs at least {_LEAST_UNITS} independent samples to validate on, "
            "and as many to learn from. Leave it out, to cross-validate."
        )
    folds = np.full(len(units), -1)
    folds[held] = deal_folds(units[held], values[held], categorical, 5, seed)
    return folds
