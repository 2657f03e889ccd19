"""Leaks between a candidate's training and test samples, whatever its study switched off."""

from collections.abc import Iterator

import numpy as np

from spectrail.errors import listing
from spectrail.registry.candidate import Candidate
from spectrail.spectra import Column, Spectra
from spectrail.spectra.arrays import Array, mean_by
from spectrail.spectra.dates import day_numbers
from spectrail.spectra.labels import Labels, is_missing, reference_values
from spectrail.spectra.split import link_units
from spectrail.study.batch import prepare_batch
from spectrail.study.confounding import Confounder, get_level_ties
from spectrail.study.grouping import find_grouping
from spectrail.study.holdout import get_day_ties, read_days, split_column
from spectrail.study.repacks import find_repack_ties

#: A description of a leak, and the ids of the test samples that it affects.
type Leak = tuple[str, list[str]]

_RELATED = "Test samples are in the training data, or related to it"


def find_leaks(candidate: Candidate) -> list[Leak]:
    """Return each kind of leak that affects at least one test sample."""
    cohort = candidate.cohort
    split = candidate.study.split
    confounders = cohort.confounders
    related_ids = candidate.known_to(candidate.seen)
    if split.group == "none":
        grouping = find_grouping(
            cohort.spectra,
            cohort.labels,
            None,
            get_day_ties(read_days(cohort.spectra, split)),
            split_column(cohort.spectra, split),
        )
        confounders = grouping.confounders
        if not candidate.sources["test"]:
            units = link_units(len(cohort.test), grouping.copy_ties + grouping.ties)
            related_ids += _select_straddling(cohort.spectra.samples.ids, units, cohort.test)
    if candidate.sources["test"]:
        related_ids += _find_external_repacks(candidate)
    leaks = [*_find_shared_batches(candidate, confounders), *_find_future_training(candidate)]
    explained_ids = {sample for _, ids in leaks for sample in ids}
    leaks.append((_RELATED, [s for s in dict.fromkeys(related_ids) if s not in explained_ids]))
    # Censored samples are assigned without regard to groups, and can only raise the test error.
    ignored_ids = set() if candidate.sources["test"] else set(cohort.censored_test_ids)
    return [
        (description, leaked_ids)
        for description, ids in leaks
        if (leaked_ids := [sample for sample in ids if sample not in ignored_ids])
    ]


def describe_leaks(leaks: list[Leak]) -> str:
    return " ".join(f"{description}: {listing(ids)}." for description, ids in leaks)


def _select_straddling(ids: tuple[str, ...], units: Array, test: Array) -> list[str]:
    return [ids[row] for row in np.flatnonzero(test & np.isin(units, units[~test]))]


def _has_column(spectra: Spectra, column: str) -> bool:
    tables = [spectra.samples, *(sensor.rows for sensor in spectra.sensors.values())]
    return any(table.find(column) for table in tables)


def _find_shared_batches(candidate: Candidate, confounders: list[Confounder]) -> Iterator[Leak]:
    test = candidate.test
    for confounder in confounders:
        column = confounder.column
        if _has_column(test, column):
            training_ties = get_level_ties(candidate.training, column, confounder.is_daily)
            training_levels = {key for _, key in training_ties}
            test_ties = get_level_ties(test, column, confounder.is_daily)
            rows = {row for row, key in test_ties if key in training_levels}
            yield (
                f"{confounder.target} cannot be told from the batch, since test samples share "
                f'their "{column}" with training samples',
                [test.samples.ids[row] for row in sorted(rows)],
            )


def _find_future_training(candidate: Candidate) -> Iterator[Leak]:
    date = candidate.study.split.date
    test = candidate.test
    if not date or not _has_column(test, date):
        return
    test_cells = zip(test.samples.ids, test.column(date).cells, strict=True)
    dated = {sample: cell for sample, cell in test_cells if not is_missing(cell)}
    days = day_numbers(date, Column((*dated.values(), *candidate.training.column(date).cells)))
    last_training_day = max(days[len(dated) :])
    yield (
        f'The split is by "{date}", but test samples are no later than the last training day',
        [sample for sample, day in zip(dated, days, strict=False) if day <= last_training_day],
    )


def _find_external_repacks(candidate: Candidate) -> list[str]:
    """Return the samples of a separate test set that are replicates of training samples."""
    parts = candidate.model.parts
    datasets = (candidate.training, candidate.test)
    batches = [prepare_batch(parts, dataset) for dataset in datasets]
    if not all(batch.valid_ids for batch in batches):
        return []
    ids = tuple(sample for batch in batches for sample in batch.valid_ids)
    labels = []
    for target in candidate.model.targets:
        codes = {name: index for index, name in enumerate(target.classes)}
        values = []
        for dataset, batch in zip(datasets, batches, strict=True):
            references = reference_values(dataset, target)
            for sample in batch.valid_ids:
                reference = references.get(sample, np.nan)
                values.append(codes.get(reference, np.nan) if codes else reference)
        labels.append(Labels(target, np.array(values, dtype=float), (), (), ""))
    ties = []
    for sensor in parts.inputs:
        means = np.vstack([mean_by(batch.blocks[sensor], batch.owners) for batch in batches])
        ties += find_repack_ties(means, labels)
    is_test = np.arange(len(ids)) >= len(batches[0].valid_ids)
    return _select_straddling(ids, link_units(len(ids), ties), is_test)
