"""Columns, of any name, whose levels share a label and have similar spectra."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from spectrail.errors import count
from spectrail.evaluate import batch_effects
from spectrail.spectra import Spectra
from spectrail.spectra.arrays import Array, mean_by, spread_out
from spectrail.spectra.dates import strip_time
from spectrail.spectra.labels import Labels, is_censored, is_missing, is_number
from spectrail.spectra.rows import by_blocks, pick
from spectrail.spectra.split import link_units
from spectrail.study.column_names import is_batch_name, is_class_name
from spectrail.study.relatives import LEAST_GROUPS, Ties, enough_groups, group_ties, sample_rows

#: The fraction of the label's variance between levels from which a column is tested.
_MIN_LABEL_SHARING = 0.25
#: Levels too few to hold out make a model unusable from this fraction, and give a warning below it.
_MIN_BLOCKING_SHARING = {"regression": 0.8, "classification": 0.5}
#: Two or three adjacent ranges of a continuous label hold less of its variance than this.
_MIN_SEPARATED_SHARING = 0.95
#: From this R² within the levels, the spectra demonstrably measure the label itself.
_MIN_WITHIN_LEVEL_R2 = 0.5
#: The fraction of the labelled samples that must share their level with another.
_MIN_COVERAGE = 0.5
#: The same within a column of measured quantities, where some values coincide by rounding.
_MIN_MEASUREMENT_COVERAGE = 0.9
_MIN_UNITS = 4
#: The tests on spectra use a random subset of this size, so their cost is bounded.
_MAX_OBSERVATIONS = 600
_MAX_LEVELS = 100
_MAX_CHANNELS = 2000
_MAX_COMPONENTS = 40


@dataclass(frozen=True)
class Confounder:
    """A batch column. Unless `is_grouped`, too few units would remain with its levels whole.

    `is_daily` means that timestamps of one day are one level, and `is_minor` that a column which
    is not grouped accounts for too little of the label to make the model unusable.
    """

    column: str
    is_daily: bool
    target: str
    level_count: int
    is_grouped: bool
    has_few_levels: bool
    is_minor: bool

    def __str__(self) -> str:
        levels = count(self.level_count, "level")
        if self.is_minor:
            return (
                f"{self.target} and the spectra both differ between the {levels} of "
                f'"{self.column}", which are too few to hold out. The error may be higher for a '
                "new level."
            )
        if not self.is_grouped:
            return (
                f'{self.target} cannot be told from the batch: it follows column "{self.column}", '
                f"whose {levels} are too few to hold out. Measure each class or value in several "
                "batches, or give --group none if the column is not a batch."
            )
        note = (
            f'Samples stay together by "{self.column}", in {count(self.level_count, "group")}: '
            f"within each, they share {self.target} and have similar spectra. If they are "
            "independent, give --group none."
        )
        if self.has_few_levels:
            note += f" With only {levels}, {self.target} cannot be told from the batch reliably."
        return note


def get_level_ties(spectra: Spectra, column: str, is_daily: bool) -> Ties:
    """Tie each sample to its level of `column`. If `is_daily`, times of day are ignored."""
    ties = group_ties(spectra, column)
    keys = {
        cell: f"{column}: {strip_time(cell) if is_daily else cell}"
        for cell in {cell for _, cell in ties}
        if not is_missing(cell)
    }
    return [(row, keys[cell]) for row, cell in ties if cell in keys]


def find_confounders(
    spectra: Spectra,
    labels: list[Labels],
    ties: Ties,
    spectral_ties: Ties,
    day_ties: Ties,
    ignored_columns: Collection[str | None],
) -> list[Confounder]:
    """Test every column, finest first. Samples that `ties` link count as one observation.

    So do replicates that `spectral_ties` link, unless they are the column's levels themselves.
    """
    tables = [spectra.samples, *(sensor.rows for sensor in spectra.sensors.values())]
    ignored = [*filter(None, ignored_columns), *(each.target.name for each in labels)]
    columns = dict.fromkeys(name for table in tables for name in table.columns)
    for table in tables:
        for name in ignored:
            columns.pop(table.find(name) or "", None)
    candidates = {}
    for column in columns:
        candidates[column, False] = _get_levels(spectra, column, is_daily=False)
        if any(strip_time(cell) != cell for cell in {c for _, c in group_ties(spectra, column)}):
            candidates[column, True] = _get_levels(spectra, column, is_daily=True)
    candidates = {key: levels for key, levels in candidates.items() if levels.max() > 0}
    if not candidates:
        return []
    sample_count = len(spectra.samples)
    units = link_units(sample_count, ties)
    families = link_units(sample_count, ties + spectral_ties)
    confounders = []
    for (column, is_daily), levels in sorted(candidates.items(), key=lambda item: -item[1].max()):
        pairs = np.unique(np.column_stack([levels, families])[levels >= 0], axis=0)
        has_nested_families = np.median(np.bincount(pairs[:, 0])) >= 2
        observations = families if has_nested_families else units
        for each in labels:
            if not (sharing := _test_column(spectra, column, levels, each, observations)):
                continue
            linked_ties = ties + get_level_ties(spectra, column, is_daily)
            linked_units = link_units(sample_count, linked_ties + spectral_ties + day_ties)
            is_grouped = _can_cross_validate(linked_units, each)
            has_few_levels = bool(linked_units.max() + 1 < enough_groups([each]))
            name = each.target.name
            if (
                (has_few_levels or not is_grouped)
                and each.target.classes
                and is_class_name(column, name)
            ):
                continue
            is_minor = not is_grouped and sharing < _MIN_BLOCKING_SHARING[each.target.task]
            level_count = int(levels.max()) + 1
            confounders.append(
                Confounder(
                    column, is_daily, name, level_count, is_grouped, has_few_levels, is_minor
                )
            )
            if is_grouped:
                ties = linked_ties
                units = link_units(sample_count, ties)
                families = link_units(sample_count, ties + spectral_ties)
                break
    return confounders


def _get_levels(spectra: Spectra, column: str, is_daily: bool) -> Array:
    """Number the levels 0, 1, …; -1 for a sample without one. A sample in two levels links them."""
    sample_count = len(spectra.samples)
    levels = np.full(sample_count, -1)
    ties = get_level_ties(spectra, column, is_daily)
    if len({key for _, key in ties}) < len(ties):
        rows = [row for row, _ in ties]
        levels[rows] = np.unique(link_units(sample_count, ties)[rows], return_inverse=True)[1]
    return levels


def _can_cross_validate(units: Array, labels: Labels) -> bool:
    is_labelled = ~np.isnan(labels.values)
    if len(set(units[is_labelled])) < _MIN_UNITS:
        return False
    unvalidated_fractions = [
        (labels.values == index).mean()
        for index in range(len(labels.target.classes))
        if len(set(units[labels.values == index])) < 2
    ]
    return bool(max(unvalidated_fractions, default=0) < 0.1 and sum(unvalidated_fractions) < 0.5)


def _test_column(
    spectra: Spectra, column: str, levels: Array, labels: Labels, units: Array
) -> float:
    """Return the fraction of the label's variance between the levels; 0 if not a confounder."""
    is_labelled = ~np.isnan(labels.values)
    rows = np.flatnonzero(is_labelled & (levels >= 0))
    if not len(rows):
        return 0.0
    # Related samples are not exchangeable, so one sample represents each unit in each level.
    pairs = np.column_stack([levels[rows], units[rows]])
    rows = rows[np.unique(pairs, axis=0, return_index=True)[1]]
    is_repeated = np.bincount(levels[rows])[levels[rows]] > 1
    rows = rows[is_repeated]
    observation_count = len(is_repeated) + len(set(units[is_labelled & (levels < 0)]))
    if len(rows) < _MIN_COVERAGE * observation_count:
        return 0.0
    y, row_levels = _encode_rows(labels, levels, rows)
    sharing = batch_effects.measure_label_sharing(y, row_levels)
    if sharing < _MIN_LABEL_SHARING:
        return 0.0
    is_named_batch = is_batch_name(column, labels.target.name)
    measurements = None
    if not is_named_batch or _has_unit(spectra, column):
        measurements = _parse_measurements(spectra, column, rows, row_levels)
    if measurements is not None and is_repeated.mean() < _MIN_MEASUREMENT_COVERAGE:
        return 0.0
    level_count = row_levels.max() + 1
    is_one_to_one = (
        level_count
        == len(set(labels.values[rows]))
        == len(set(zip(row_levels, labels.values[rows], strict=True)))
    )
    if is_one_to_one and (labels.target.classes or level_count < LEAST_GROUPS):
        # No two levels share a label, so no test can separate the batch from the label.
        is_alias = measurements is not None or _spells_label(spectra, column, labels, rows)
        return 0.0 if is_alias else sharing

    subset = _sample_observations(row_levels)
    rows = rows[subset]
    y, row_levels = _encode_rows(labels, levels, rows)
    if labels.target.classes:
        covariates = y
        strata = y.argmax(axis=1)
    elif level_count < _MIN_UNITS and sharing >= _MIN_SEPARATED_SHARING:
        # The label is nearly a coding of the levels, so as a covariate it would hide their effect.
        covariates = np.empty((len(rows), 0))
        strata = np.zeros(len(rows), dtype=int)
    else:
        covariates = _expand_polynomial(y[:, 0], row_levels)
        strata = _stratify_levels(y[:, 0], row_levels)
    if measurements is not None:
        # Another analyte changes the spectra smoothly with its value, and a batch does not.
        covariates = np.hstack([covariates, _expand_polynomial(measurements[subset], row_levels)])
        strata = _stratify_levels(measurements[subset], row_levels)
    analytes = _find_stratified_analytes(spectra, labels, rows, row_levels)
    covariates = np.column_stack([covariates, *analytes])
    all_scores = list(_compute_scores(spectra, rows))
    within_level_r2 = max(
        batch_effects.measure_within_level_r2(scores, y, row_levels) for scores in all_scores
    )
    # Kinds of product recur in use, and batches do not, however well the label is measured.
    is_exempt = within_level_r2 >= _MIN_WITHIN_LEVEL_R2 and not (
        is_named_batch and level_count >= LEAST_GROUPS
    )
    if not is_exempt and any(
        batch_effects.has_batch_effect(scores, row_levels, covariates, strata)
        for scores in all_scores
    ):
        return sharing
    return 0.0


def _has_unit(spectra: Spectra, column: str) -> bool:
    return spectra.samples.find(column) is not None and bool(spectra.samples[column].unit)


def _encode_rows(labels: Labels, levels: Array, rows: Array) -> tuple[Array, Array]:
    """Return the rows' labels, with classes one-hot encoded, and their renumbered levels."""
    values = labels.values[rows]
    class_count = len(labels.target.classes)
    y = np.eye(class_count)[values.astype(int)] if class_count else values[:, None]
    return y, np.unique(levels[rows], return_inverse=True)[1]


def _parse_measurements(spectra: Spectra, column: str, rows: Array, levels: Array) -> Array | None:
    """Return the values of a column of measured quantities; None for text or integer codes."""
    if spectra.samples.find(column) is None:
        return None
    cells = [spectra.samples[column].cells[row] for row in rows]
    if not all(is_number(cell) or is_censored(cell) for cell in set(cells)):
        return None
    values = np.array([float(cell) if is_number(cell) else 0.0 for cell in cells])
    # Dates and serial numbers, such as 20240301, vary little beside their magnitude.
    is_serial = np.ptp(values) < 0.02 * np.abs(values).min()
    is_code = (values % 1 == 0).all() and (is_serial or np.bincount(levels).mean() >= 4)
    return None if is_code and not _has_unit(spectra, column) else values


def _find_stratified_analytes(
    spectra: Spectra, labels: Labels, rows: Array, levels: Array
) -> list[Array]:
    """Return the standardised measured columns that differ most between the levels.

    Categories such as soil textures are ranges of composition, which explains their spectra. A
    column that is constant within the levels describes the batch itself, and is not returned.
    """
    candidates = []
    for name in spectra.samples.columns:
        values = _parse_measurements(spectra, name, rows, levels)
        if name != labels.target.name and values is not None:
            sharing = batch_effects.measure_label_sharing(values[:, None], levels)
            if _MIN_LABEL_SHARING < sharing < 0.999:
                candidates.append((sharing, (values - values.mean()) / values.std()))
    candidates.sort(key=lambda candidate: -candidate[0])
    return [values for _, values in candidates[: min(3, levels.max() // 3)]]


def _spells_label(spectra: Spectra, column: str, labels: Labels, rows: Array) -> bool:
    """Return whether each cell is its label under another spelling, such as `B` and `Basalt`."""
    if spectra.samples.find(column) is None:
        return False
    cells = spectra.samples[column].cells
    label_cells = spectra.column(labels.target.name).cells
    pairs = {(cells[row].casefold(), label_cells[row].casefold()) for row in rows}
    return all(
        label.startswith(cell) or label in re.split(r"[\s_]+", cell) for cell, label in pairs
    )


def _expand_polynomial(values: Array, levels: Array) -> Array:
    """Return powers of the standardised values, few enough to leave most level contrasts."""
    degree = int(np.clip(levels.max() // 3, 1, 3))
    return np.vander((values - values.mean()) / (values.std() or 1), degree + 1)[:, :-1]


def _stratify_levels(values: Array, levels: Array) -> Array:
    """Join about three levels with adjacent mean `values` into each stratum."""
    ranks = mean_by(values, levels).argsort().argsort()
    return np.asarray(ranks * max(1, len(ranks) // 3) // len(ranks))[levels]


def _sample_observations(levels: Array) -> Array:
    """Draw equally many observations from each of up to `_MAX_LEVELS` random levels."""
    rng = np.random.default_rng(0)
    chosen = rng.permutation(levels.max() + 1)[:_MAX_LEVELS]
    members = [rng.permutation(np.flatnonzero(levels == level)) for level in chosen]
    if sum(map(len, members)) > _MAX_OBSERVATIONS:
        members = [indices[: _MAX_OBSERVATIONS // len(chosen)] for indices in members]
    return np.sort(np.concatenate(members))


def _compute_scores(spectra: Spectra, rows: Array) -> Iterator[Array]:
    """Yield, for each sensor, the principal scores of these samples' mean spectra."""
    positions = np.full(len(spectra.samples), -1)
    positions[rows] = np.arange(len(rows))
    for name, sensor in spectra.sensors.items():
        sample_indices = positions[sample_rows(spectra, name)]
        is_used = sample_indices >= 0
        channels = spread_out(sensor.flat.shape[1], _MAX_CHANNELS)
        values = by_blocks(lambda block: block[:, channels], pick(sensor.flat, is_used))  # noqa: B023
        means = mean_by(values.astype(float), sample_indices[is_used])
        yield batch_effects.compute_principal_scores(means, _MAX_COMPONENTS)
