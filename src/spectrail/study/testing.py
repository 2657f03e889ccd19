"""The only place where test samples meet a model. Flagged ones count like any other."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from spectrail.spectra import Spectra
from spectrail.spectra.arrays import Array, mean_by
from spectrail.spectra.labels import Labels, read_bounds
from spectrail.spectra.table import natural_order
from spectrail.study.assessment import Scored, measure
from spectrail.study.censoring import (
    CensoredPrediction,
    check_bounds,
    pair_with_bounds,
    select_counted,
)
from spectrail.study.cohort import Cohort
from spectrail.study.model import Model
from spectrail.study.parts import Parts, Predictor
from spectrail.study.problem import Problem

_STANDING = ("lower", "upper", "class_set", "status", "reason")


class CensoredSamples:
    """One target's samples with a censored reference. No model was trained on them."""

    def __init__(
        self, dataset: Spectra, ids: Collection[str], parts: Parts, baseline: Predictor
    ) -> None:
        (predictor,) = parts.predictors
        self.check: dict[str, Any] | None = None
        self._pairs: list[CensoredPrediction] = []
        self._baseline_values: dict[str, Any] = {}
        self._mean = float(predictor.population.mean[0])
        if ids and predictor.span:
            spectra = dataset.select(ids)
            bounds = read_bounds(spectra, predictor.target, predictor.span)
            self._pairs = pair_with_bounds(Model(parts).predict(spectra), bounds)
            self.check = check_bounds(self._pairs, predictor.level)
            baseline_model = Model(replace(parts, predictors=[baseline]))
            self._baseline_values = {p.id: p.value for p in baseline_model.predict(spectra)}

    def extend(
        self, scored: Scored, ids: Collection[str]
    ) -> tuple[Scored, list[CensoredPrediction]]:
        """Append those of `ids` whose minimum error raises the RMSE, and return them too."""
        pairs = [pair for pair in self._pairs if pair.prediction.id in ids]
        if not pairs or not (counted := select_counted(pairs, scored.model[:, 0] - scored.truth)):
            return scored, []
        references = np.array([pair.reference for pair in counted])
        scores = []
        for pair in counted:
            baseline_value = self._baseline_values[pair.prediction.id]
            values = (
                pair.value,
                self._mean if baseline_value is None else baseline_value,
                self._mean,
            )
            # A baseline within the bound has no error either.
            scores.append([pair.reference + value - pair.bound.clip(value) for value in values])
        counted_ids = [pair.prediction.id for pair in counted]
        units = np.arange(len(counted))
        extra = Scored(
            scored.target, counted_ids, references, units, *np.hsplit(np.array(scores), 3)
        )
        return scored.extend(extra), counted


class HeldOut:
    """One target's test samples. `parts` lists, for each value of a column, its rows among them."""

    def __init__(self, cohort: Cohort, labels: Labels, breakdown: str | None) -> None:
        chosen = cohort.test & ~np.isnan(labels.values)
        self.target, self.truth = labels.target, labels.values[chosen]
        self.ids = [cohort.spectra.samples.ids[row] for row in np.flatnonzero(chosen)]
        self.units = cohort.units[chosen]
        self.blocks, self.owners = cohort.rows(chosen)
        self.censored_ids = set(labels.censored)
        self.censored_test_ids = {
            *cohort.censored_test_ids,
            *(sample for sample, is_test in cohort.sides.items() if is_test),
        }.intersection(labels.censored)
        cells = np.array(cohort.spectra.column(breakdown).cells)[chosen] if breakdown else ()
        names = sorted(set(map(str, cells)), key=natural_order)
        self.parts = {name or "not stated": np.flatnonzero(cells == name) for name in names}

    def result(
        self,
        dataset: Spectra,
        problem: Problem,
        parts: Parts,
        baseline: Predictor,
        censored: CensoredSamples,
    ) -> dict[str, Any]:
        if not self.ids:
            return {"test": None, "test_parts": {}, "test_samples": []}
        (predictor,) = parts.predictors
        scores = predictor.scores(self.blocks)
        scored = Scored(
            self.target,
            self.ids,
            self.truth,
            self.units,
            mean_by(scores, self.owners),
            mean_by(baseline.scores(self.blocks), self.owners),
            np.tile(problem.truth.mean(axis=0), (len(self.ids), 1)),
        )
        standing = {p.id: vars(p) for p in Model(parts).predict(dataset.select(self.ids))}
        table = [
            row | {key: standing[row["id"]][key] for key in _STANDING} for row in scored.table()
        ]
        scored, counted = censored.extend(scored, self.censored_test_ids)
        for row in (pair.as_row() for pair in counted):
            table.append(
                {key: row[key] for key in ("id", "reference", "value", "censored", *_STANDING)}
            )

        def metrics(samples: Array) -> dict[str, Any]:
            found = scored.take(samples).metrics()
            if (rows := np.isin(self.owners, samples)).sum() > len(samples):
                found["single_spectrum"] = self._headline(scores[rows], self.owners[rows])
            found["coverage"] = float(np.mean([is_covered(table[s]) for s in samples]))
            return found

        return {
            "test": metrics(np.arange(len(scored.ids))),
            "test_parts": {name: metrics(samples) for name, samples in self.parts.items()},
            "test_samples": table,
        }

    def metrics(self, predictor: Predictor) -> dict[str, Any] | None:
        if not self.ids:
            return None
        scores = mean_by(predictor.scores(self.blocks), self.owners)
        return measure(self.truth, scores, self.units)

    def headline(self, predictor: Predictor) -> float:
        """The RMSE or the accuracy."""
        scores = mean_by(predictor.scores(self.blocks), self.owners)
        return self._headline(scores, np.arange(len(scores)))

    def _headline(self, scores: Array, samples: Array) -> float:
        if self.target.classes:
            return float((scores.argmax(axis=1) == self.truth[samples]).mean())
        return float(np.sqrt(((scores[:, 0] - self.truth[samples]) ** 2).mean()))


def is_covered(row: dict[str, Any]) -> bool:
    """Whether a prediction's interval or class set holds the reference."""
    if row["class_set"]:
        return row["reference"] in row["class_set"]
    return row["lower"] is not None and bool(row["lower"] <= row["reference"] <= row["upper"])
