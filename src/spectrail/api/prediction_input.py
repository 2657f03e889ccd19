"""Combining a batch's files for a model: one bad file fails alone, and samples stay distinct."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from spectrail.api.repeated_ids import (
    Part,
    are_predictions_consistent,
    find_id_prefixes,
    prefix_ids,
    split_replicates,
)
from spectrail.errors import InputError, listing
from spectrail.readers import ReadOptions, combine
from spectrail.readers.sources import ReadResult, UnusableFile, without_replicates
from spectrail.spectra import Spectra
from spectrail.spectra.table import as_cell
from spectrail.study.model import Model
from spectrail.study.prediction import Prediction, Predictions

_WORD_BREAK = re.compile(r"(?=[-_ .])")


@dataclass(frozen=True)
class PredictionInput:
    """`failures` holds the reason for each id that has no usable spectrum in `spectra`.

    `order` lists all ids in the order of their sources. `conflicts` holds the reason for each id
    whose sources give inconsistent predictions.
    """

    spectra: Spectra
    failures: Mapping[str, str] = field(default_factory=dict)
    order: Sequence[str] = ()
    conflicts: Mapping[str, str] = field(default_factory=dict)

    def flag_conflicts(self, predictions: Predictions) -> None:
        """Give the status `outside` to the valid rows of each id in `conflicts`, in place."""
        for index, row in enumerate(predictions):
            if row.id in self.conflicts and row.status != "invalid":
                reason = "; ".join(filter(None, [row.reason, self.conflicts[row.id]]))
                predictions[index] = replace(row, status="outside", reason=reason)

    def add_failures(self, model: Model, predictions: Predictions) -> Predictions:
        """`predictions`, with an `invalid` row for each failure and target."""
        if not self.failures:
            return predictions
        rows = [row for row in predictions if row.id not in self.failures]
        rows += [
            Prediction(sample, target.name, target.unit, "invalid", reason)
            for sample, reason in self.failures.items()
            for target in model.targets
        ]
        indices = {sample: index for index, sample in enumerate(self.order)}
        result = Predictions(sorted(rows, key=lambda row: indices.get(row.id, len(indices))))
        result.notes = predictions.notes
        return result


def combine_for_model(
    model: Model, results: Sequence[tuple[str | None, ReadResult]], options: ReadOptions
) -> PredictionInput:
    """Raises InputError if no source is usable."""
    should_check_ids = len(results) > 1 and not options.id
    prefixes = find_id_prefixes(results) if should_check_ids else {}
    parts = {
        index: (name, prefix_ids(result, prefixes[index]) if index in prefixes else result)
        for index, (name, result) in enumerate(results)
        if isinstance(result, Spectra)
    }
    unreadable = [result for _, result in results if isinstance(result, UnusableFile)]
    if unreadable and not parts:
        raise unreadable[0].error
    aligned, failures = _align_groups(model, list(parts.values()))
    spectra = combine(aligned)
    if options.id == "none":
        spectra = without_replicates(spectra)
    conflicts = _find_conflicts(model, list(parts.values())) if should_check_ids else {}
    measured = [set(sensor.ids) for sensor in spectra.sensors.values()]
    order: list[str] = []
    for index, (_, result) in enumerate(results):
        if isinstance(result, Spectra):
            order += parts[index][1].samples.ids
            continue
        prefix = prefixes.get(index, "")
        sample = prefix + as_cell(result.path.stem)
        # Another file of that name has its own row.
        if sample in failures or all(sample in ids for ids in measured):
            sample = prefix + result.path.name
        if sample in failures:
            sample = str(result.path)
        failures[sample] = str(result.error)
        order.append(sample)
    return PredictionInput(spectra, failures, list(dict.fromkeys(order)), conflicts)


def _find_conflicts(model: Model, parts: list[Part]) -> dict[str, str]:
    """The reason for each repeated id whose sources, predicted separately, are inconsistent."""
    predictions: dict[tuple[str, str], list[Prediction]] = defaultdict(list)
    for replicate_parts in split_replicates(parts):
        # The prediction of the whole batch reports spectra that the model cannot use.
        with suppress(InputError):
            aligned, _ = _align_groups(model, replicate_parts)
            for row in model.predict(combine(aligned)):
                if row.status != "invalid":
                    predictions[row.id, row.target].append(row)
    conflicts = {}
    for (sample, target), rows in predictions.items():
        if not are_predictions_consistent(rows):
            values = [row.value if row.class_set else f"{row.value:.4g}" for row in rows]
            conflicts[sample] = (
                f"the sources that share this id disagree on {target} ({listing(values)}): "
                "if they are different samples, give them unique ids or --id none"
            )
    return conflicts


def _get_axis_key(part: Part) -> tuple[object, ...]:
    name, spectra = part
    axes = (axis for sensor in spectra.sensors.values() for axis in sensor.axes)
    return name, *((axis.unit, axis.values.tobytes()) for axis in axes)


def _find_range_words(parts: Sequence[Part]) -> set[str]:
    """The words that name a range in ids such as `rock_UV`: each is in all ids on one axis."""
    word_sets: dict[object, list[set[str]]] = defaultdict(list)
    for part in parts:
        _, spectra = part
        word_sets[_get_axis_key(part)] += [set(_WORD_BREAK.split(s)) for s in spectra.samples.ids]
    return set().union(*(set.intersection(*sets) for sets in word_sets.values() if len(sets) > 1))


def _group_by_axes(parts: Sequence[Part], range_words: set[str]) -> list[list[Part]]:
    """Group the parts whose samples were measured on the same axes.

    Parts that share an id, apart from `range_words`, stay together: they may be ranges or sensors
    to be joined.
    """
    from scipy.cluster.hierarchy import DisjointSet

    components = DisjointSet(range(len(parts)))
    first_indices: dict[str, int] = {}
    for index, (_, spectra) in enumerate(parts):
        for sample in spectra.samples.ids:
            key = "".join(word for word in _WORD_BREAK.split(sample) if word not in range_words)
            components.merge(first_indices.setdefault(key, index), index)
    groups: dict[frozenset[object], list[int]] = defaultdict(list)
    for indices in components.subsets():
        groups[frozenset(_get_axis_key(parts[index]) for index in indices)] += indices
    return [[parts[index] for index in group] for group in sorted(map(sorted, groups.values()))]


def _align_groups(model: Model, parts: list[Part]) -> tuple[list[Part], dict[str, str]]:
    """The parts that cover the model's axes, and the reason for each id of the others.

    If none does, all are returned, so that the whole batch fails with one error.
    """
    if len(set(map(_get_axis_key, parts))) <= 1:
        return parts, {}
    for range_words in (set(), _find_range_words(parts)):
        aligned: list[Part] = []
        errors: dict[str, InputError] = {}
        sources: dict[str, list[str]] = defaultdict(list)
        for group in _group_by_axes(parts, range_words):
            try:
                aligned.append((None, _align_to_model(model, combine(group))))
            except InputError as error:
                for _, spectra in group:
                    for sample in spectra.samples.ids:
                        errors[sample] = error
                        sources[sample] += spectra.sources
        if aligned:
            return aligned, {
                sample: f"{listing(sources[sample]) or 'The spectra'}: {error}"
                for sample, error in errors.items()
            }
    return parts, {}


def _align_to_model(model: Model, spectra: Spectra) -> Spectra:
    inputs, notes = model.parts.inputs, list(spectra.notes)
    sensors = dict(spectra.sensors)
    for name, sensor in spectra.sensors.items():
        input_name = next(iter(inputs)) if len(inputs) == len(sensors) == 1 else name
        if input_name in inputs:
            channels = inputs[input_name].channels
            values, remarks = channels.extract(sensor)
            values = channels.spread(values).reshape(len(sensor), *map(len, channels.axes))
            sensors[name] = replace(sensor, values=values, axes=channels.axes)
            notes += remarks
    return replace(spectra, sensors=sensors, notes=tuple(notes))
