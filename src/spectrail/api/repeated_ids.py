"""Ids that occur in several sources of a batch: replicates, or different samples."""

import math
import os
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from spectrail.errors import InputError, listing
from spectrail.readers.ranges import overlap
from spectrail.readers.sources import ReadResult, UnusableFile
from spectrail.spectra import Spectra
from spectrail.spectra.table import as_cell
from spectrail.study.prediction import Prediction

#: A sensor's name, or None, and what one source holds.
type Part = tuple[str | None, Spectra]
type NamedResult = tuple[str | None, ReadResult]
#: Axes with more overlap than this come from one detector, and are not ranges to be joined.
_MIN_DETECTOR_OVERLAP = 0.5


def _get_path(result: ReadResult) -> Path:
    return result.path if isinstance(result, UnusableFile) else Path(next(iter(result.sources), ""))


def _get_ids(result: ReadResult) -> tuple[str, ...]:
    return (as_cell(result.path.stem),) if isinstance(result, UnusableFile) else result.samples.ids


def _is_same_detector(first: NamedResult, second: NamedResult) -> bool:
    (first_name, first_result), (second_name, second_result) = first, second
    if isinstance(first_result, UnusableFile) or isinstance(second_result, UnusableFile):
        return first_name == second_name
    axes = {first_name or name: sensor.axes[0] for name, sensor in first_result.sensors.items()}
    return any(
        max(overlap(axis, sensor.axes[0]), overlap(sensor.axes[0], axis)) > _MIN_DETECTOR_OVERLAP
        for name, sensor in second_result.sensors.items()
        if (axis := axes.get(second_name or name)) is not None
    )


def _group_sources(results: Sequence[NamedResult]) -> dict[str, list[list[int]]]:
    """For each id, the indices of its sources, grouped by detector."""
    groups: dict[str, list[list[int]]] = defaultdict(list)
    for index, (_, result) in enumerate(results):
        for sample in _get_ids(result):
            for indices in groups[sample]:
                if _is_same_detector(results[indices[0]], results[index]):
                    indices.append(index)
                    break
            else:
                groups[sample].append([index])
    return groups


def find_id_prefixes(results: Sequence[NamedResult]) -> dict[int, str]:
    """By index, the prefix for colliding ids that are unique only within a directory or a table.

    Those are file names (`lot1/scan`, `lot2/scan`) and row numbers (`lot1/1`, `lot2/1`).
    """
    has_several_sensors = len({name for name, _ in results}) > 1
    if has_several_sensors:  # A collision is then an error, which one bad file must not cause.
        results = [(name, result) for name, result in results if isinstance(result, Spectra)]
    scopes: dict[int, Path] = {}
    for index, (_, result) in enumerate(results):
        ids, path = _get_ids(result), _get_path(result)
        if ids == (as_cell(path.stem),):
            scopes[index] = path.parent
        elif ids == tuple(map(str, range(1, len(ids) + 1))):
            scopes[index] = path if path.name else Path(f"source {index + 1}")
    colliding: dict[int, Path] = {}
    for sample, groups in _group_sources(results).items():
        for indices in groups:
            if len({scopes[index] for index in indices if index in scopes}) <= 1:
                continue
            if has_several_sensors:
                sources = listing(_get_path(results[index][1]) for index in indices)
                raise InputError(
                    f'The id "{sample}" occurs in {sources}, so it is ambiguous how to pair the '
                    "sensors. Give each sample a unique id, or predict each batch separately."
                )
            colliding |= {index: scopes[index] for index in indices if index in scopes}
    if not colliding:
        return {}
    absolute = {i: Path(os.path.normpath(scope.absolute())) for i, scope in colliding.items()}
    root = os.path.commonpath(absolute.values())
    return {index: f"{scope.relative_to(root).as_posix()}/" for index, scope in absolute.items()}


def prefix_ids(spectra: Spectra, prefix: str) -> Spectra:
    def add_prefix(ids: Iterable[str]) -> tuple[str, ...]:
        return tuple(prefix + sample for sample in ids)

    sensors = {
        name: replace(sensor, rows=replace(sensor.rows, ids=add_prefix(sensor.ids)))
        for name, sensor in spectra.sensors.items()
    }
    samples = replace(spectra.samples, ids=add_prefix(spectra.samples.ids))
    note = "Ids that are equal file names or row numbers are prefixed with their source."
    return replace(spectra, sensors=sensors, samples=samples, notes=(*spectra.notes, note))


def split_replicates(parts: Sequence[Part]) -> list[list[Part]]:
    """Batches of the repeated ids. Batch n has each id's nth source, or last, of each detector."""
    batches: dict[int, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    for sample, groups in _group_sources(parts).items():
        if (replicate_count := max(map(len, groups))) > 1:
            for replicate in range(replicate_count):
                for indices in groups:
                    batches[replicate][indices[min(replicate, len(indices) - 1)]].append(sample)
    return [
        [(parts[index][0], parts[index][1].select(ids)) for index, ids in batch.items()]
        for batch in batches.values()
    ]


def are_predictions_consistent(rows: Sequence[Prediction]) -> bool:
    """Whether valid predictions of one target may be of one sample, given the model's error."""
    if len(rows) < 2:
        return True
    if rows[0].class_set:
        return bool(set.intersection(*(set(row.class_set or ()) for row in rows)))
    intervals = [(r.lower, r.upper) for r in rows if r.lower is not None and r.upper is not None]
    half_width = statistics.fmean((upper - lower) / 2 for lower, upper in intervals)
    if not math.isfinite(half_width):
        return True
    # For two rows, this is the condition that their intervals overlap.
    deviation = statistics.stdev((lower + upper) / 2 for lower, upper in intervals)
    return deviation <= math.sqrt(2) * half_width
