"""A frozen model, tested afresh on its stored data. Nothing that its run logged is read."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from spectrail.backends.dvc_store import DatasetStore
from spectrail.evaluate.metrics import classification_metrics, regression_metrics
from spectrail.files import read_json
from spectrail.registry.frozen import MODEL, PARENT, RUN, SOURCES
from spectrail.spectra import Spectra
from spectrail.spectra.arrays import Array
from spectrail.spectra.kind import guess_kind
from spectrail.spectra.labels import Bound, Target, read_bounds, reference_values
from spectrail.spectra.split import link_units
from spectrail.study import relatives
from spectrail.study.censoring import pair_with_bounds, select_counted
from spectrail.study.cohort import Cohort, gather
from spectrail.study.holdout import RecordedSplit
from spectrail.study.model import Model
from spectrail.study.parts import Predictor
from spectrail.study.prediction import Prediction
from spectrail.study.scores.audit import score_model
from spectrail.study.scores.explained import Explained, has_broad_bands
from spectrail.study.scores.score import Score
from spectrail.study.settings_file import read_settings, validate
from spectrail.study.spec import Study
from spectrail.workspace.runs import SPLIT, STUDY
from spectrail.workspace.split_memory import read_sides


@dataclass(frozen=True)
class Tested:
    """One target's test samples that have a reference value and a prediction."""

    target: Target
    predictions: list[Prediction]
    truth: Array
    units: Array
    #: The test samples that got no value.
    refused: Sequence[str] = ()
    #: By id, the censored references among these, whose `truth` is their limit.
    bounds: Mapping[str, Bound] = field(default_factory=dict)

    @property
    def ids(self) -> list[str]:
        return [prediction.id for prediction in self.predictions]

    @property
    def values(self) -> Array:
        return np.array([prediction.value for prediction in self.predictions])

    def losses(self, values: Any) -> Array:
        """Squared errors, or ones for mistakes. A value within a censored bound has no error."""
        if self.target.classes:
            return (values != self.truth) * 1.0
        errors = values - self.truth
        for row, sample in enumerate(self.ids if self.bounds else ()):
            if bound := self.bounds.get(sample):
                value = self.truth[row] + errors[row]
                errors[row] = value - bound.clip(value)
        return errors**2

    def headline(self, losses: Array) -> float:
        """The RMSE or the accuracy."""
        return float(1 - losses.mean() if self.target.classes else losses.mean() ** 0.5)

    def take(self, rows: Array) -> Tested:
        own = [self.predictions[row] for row in np.flatnonzero(rows)]
        return Tested(self.target, own, self.truth[rows], self.units[rows], bounds=self.bounds)

    def metrics(self) -> dict[str, Any] | None:
        measure = classification_metrics if self.target.classes else regression_metrics
        return measure(self.truth, self.values, self.units) if self.predictions else None


class Candidate:
    """`trained` is the model that the study made: the same one, unless it was transferred."""

    def __init__(self, folder: Path, store: DatasetStore) -> None:
        self.folder, self._store, self.sources = folder, store, read_json(folder / SOURCES)
        self.model = Model.load(folder / MODEL)
        self.trained = Model.load(folder / PARENT) if self.model.parts.lineage else self.model
        study = validate(Study, read_settings(folder / RUN / STUDY), STUDY)
        # Limits are the policy's to set, and not the author's.
        self.study = study.model_copy(update={"search": type(study.search)()})
        self.sides = read_sides(folder / RUN / SPLIT)
        self._scores: dict[str, dict[str, dict[str, Score]]] = {}
        #: Each target's SHAP values, once freezing has worked them out.
        self.explained: dict[str, Explained] = {}

    @cached_property
    def dataset(self) -> Spectra:
        return self._store.load_by_hash(self.trained.parts.dataset)

    @cached_property
    def cohort(self) -> Cohort:
        return gather(self.dataset, self.study, RecordedSplit(self.sides))

    @cached_property
    def training(self) -> Spectra:
        return self.dataset.select([s for s, tested in self.cohort.sides.items() if not tested])

    @cached_property
    def test(self) -> Spectra:
        if self.sources["test"]:
            return self._store.load_by_hash(self.sources["test"])
        test_ids = [sample for sample, is_test in self.cohort.sides.items() if is_test]
        return self.dataset.select(test_ids + self.cohort.censored_test_ids)

    @cached_property
    def units(self) -> dict[str, int]:
        """For each test sample, a number that it shares with those that it depends on."""
        if not self.sources["test"]:
            units = dict(zip(self.cohort.sides, self.cohort.units.tolist(), strict=True))
            censored = enumerate(self.cohort.censored_test_ids, start=max(units.values()) + 1)
            return units | {sample: unit for unit, sample in censored}
        ids, ties = self.test.samples.ids, relatives.copy_ties(self.test)
        linked = link_units(len(ids), ties + self._group_ties(self.test))
        return dict(zip(ids, linked.tolist(), strict=True))

    @property
    def test_set(self) -> str:
        """The same for the same spectra, whatever they are called."""
        prints = sorted(key for _, key in relatives.copy_ties(self.test))
        return hashlib.sha256(" ".join(prints).encode()).hexdigest()

    @cached_property
    def seen(self) -> dict[str, list[str]]:
        """The `ids`, `groups` and spectra's `fingerprints` that the model learnt from."""
        moved = [sample for step in self.model.parts.lineage for sample in step["samples"]]
        prints = {key for _, key in relatives.copy_ties(self.training)}
        prints |= {
            p.decode() for each in self.model.parts.predictors for p in each.population.fingerprints
        }
        groups = sorted({key for _, key in self._group_ties(self.training)})
        ids = [*self.training.samples.ids, *moved]
        return {"ids": ids, "fingerprints": sorted(prints), "groups": groups}

    def _group_ties(self, spectra: Spectra) -> relatives.Ties:
        """By the study's group column, if these spectra have it."""
        column = relatives.group_column(self.dataset, self.study.split.group, self.cohort.labels)
        tables = [spectra.samples, *(sensor.rows for sensor in spectra.sensors.values())]
        if not column or not any(table.find(column) for table in tables):
            return []
        ties = relatives.group_ties(spectra, column)
        return [(row, f"{column.casefold()}: {key}") for row, key in ties]

    def known_to(self, seen: dict[str, list[str]]) -> list[str]:
        """The test samples that are among the `seen`, or depend on one that is."""
        ids, prints, test = (
            set(seen["ids"]),
            {*seen["fingerprints"], *seen["groups"]},
            self.test.samples.ids,
        )
        ties = relatives.copy_ties(self.test) + self._group_ties(self.test)
        ids |= {test[row] for row, key in ties if key in prints}
        touched = {self.units[sample] for sample in ids if sample in self.units}
        return [sample for sample in test if self.units[sample] in touched]

    @cached_property
    def tested(self) -> list[Tested]:
        predictions = self.model.predict(self.test) if len(self.test.samples) else []
        return [
            self._pair_with_references(predictor, predictions)
            for predictor in self.model.parts.predictors
        ]

    def _pair_with_references(self, predictor: Predictor, predictions: list[Prediction]) -> Tested:
        target = predictor.target
        predictions = [p for p in predictions if p.target == target.name]
        y_true = reference_values(self.test, target) if predictions else {}
        refused = [p.id for p in predictions if p.id in y_true and p.value is None]
        scored = [p for p in predictions if p.id in y_true and p.value is not None]
        bounds = {}
        if predictions and predictor.span:
            pairs = pair_with_bounds(predictions, read_bounds(self.test, target, predictor.span))
            for pair in select_counted(pairs, [p.value - y_true[p.id] for p in scored]):
                scored.append(pair.prediction)
                y_true[pair.prediction.id] = pair.reference
                bounds[pair.prediction.id] = pair.bound
        units = np.array([self.units[p.id] for p in scored])
        references = np.array([y_true[p.id] for p in scored])
        return Tested(target, scored, references, units, refused, bounds)

    def scores(self, bands: Any) -> dict[str, dict[str, Score]]:
        if (key := repr(bands)) not in self._scores:
            # Lines are held to a stricter test than bands, so a configured kind that hides them is
            # dropped. Guessed kinds are not passed on, since a configured kind implies a unit.
            configured = self.study.data.kind or {}
            kinds = {
                name: channels.kind
                for name, channels in self.cohort.channels.items()
                if (isinstance(configured, str) or name in configured)
                and not (
                    has_broad_bands(channels) and guess_kind(self.dataset.sensors[name]) == "libs"
                )
            }
            stated = {"kind": kinds, "bands": bands or self.study.data.bands}
            data = self.study.data.model_copy(update=stated)
            study = self.study.model_copy(update={"data": data})
            predictors = list(
                map(self._checked, self.trained.parts.predictors, self.tested, strict=True)
            )
            known = {
                own.target.name: replace(self.explained[own.target.name], predictor=own)
                for own in predictors
                if own.target.name in self.explained
            }
            model = Model(replace(self.trained.parts, predictors=predictors))
            self._scores[key] = score_model(model, self.dataset, study, self.sides, known)
        return self._scores[key]

    def _checked(self, predictor: Predictor, tested: Tested) -> Predictor:
        """With no larger an error or deviation than the data bear out.

        The intervention score counts in these, so an overstated one would excuse a shortcut.
        """
        error, deviation = predictor.error, predictor.population.deviation
        if metrics := tested.metrics():
            low, high = metrics["interval"]
            error = min(error, 1 - low if predictor.target.classes else high)
        if not predictor.target.classes:
            references = list(reference_values(self.training, predictor.target).values())
            deviation = np.minimum(deviation, np.std(references))
        population = replace(predictor.population, deviation=deviation)
        return replace(predictor, error=error, population=population)
