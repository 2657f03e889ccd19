"""Predictions, each with its interval or class probabilities, and its status."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from spectrail.display import Shown
from spectrail.evaluate.losses import probabilities
from spectrail.spectra import Spectra
from spectrail.spectra.arrays import Array, mean_by
from spectrail.spectra.signal import Conversion
from spectrail.spread import Spread, in_turn
from spectrail.study.batch import Batch, choose_conversions, prepare_batch
from spectrail.study.parts import Parts, Predictor

#: Of n + 1 like samples, two lie beyond the others' range, though seldom by this share of it.
_RANGE_SLACK = 0.05
#: Samples are predicted in pieces of about this many values, and on a cluster in at least so many.
_PIECE_VALUES, _LEAST_SHARED_PIECES = 2**22, 8


@dataclass(frozen=True)
class Prediction:
    """One sample and target. An `outside` prediction keeps its value; an `invalid` one has none."""

    id: str
    target: str
    unit: str
    status: Literal["ok", "outside", "invalid"]
    reason: str | None
    value: float | str | None = None
    lower: float | None = None
    upper: float | None = None
    probabilities: dict[str, float] | None = None
    #: The classes that cannot be ruled out at the model's interval level, likeliest first.
    class_set: list[str] | None = None


class Predictions(list[Prediction], Shown):
    """Predictions in the order of their samples, with `notes` on how the spectra were aligned."""

    notes: list[str]
    #: `NAME/VERSION`, if a registered model answered.
    model: str | None = None

    @property
    def values(self) -> list[float | str | None]:
        return [prediction.value for prediction in self]

    def as_dict(self) -> dict[str, Any]:
        named = {"model": self.model} if self.model else {}
        return {**named, "predictions": [dict(vars(each)) for each in self], "notes": self.notes}

    def tally(self) -> str:
        """`41 ok, 2 outside.`"""
        counts = Counter(prediction.status for prediction in self)
        return ", ".join(f"{number:,} {status}" for status, number in counts.items()) + "."

    def rows(self) -> list[list[Any]]:
        """A table with a heading row, for a terminal or a spreadsheet."""
        classes = list(dict.fromkeys(name for p in self for name in p.probabilities or ()))
        bounds = ["lower", "upper"] if not classes or any(p.lower is not None for p in self) else []
        first, last = ["id", "target", "value", *bounds, "unit"], ["status", "reason"]
        of_classes = [*(f"p({name})" for name in classes), *["class set"] * bool(classes)]
        return [[*first, *of_classes, *last]] + [
            [getattr(p, key) for key in first]
            + [(p.probabilities or {}).get(name) for name in classes]
            + [" | ".join(p.class_set or ())] * bool(classes)
            + [getattr(p, key) for key in last]
            for p in self
        ]


def predict_spectra(parts: Parts, spectra: Spectra, spread: Spread = in_turn) -> Predictions:
    """Piece by piece, so that memory does not grow with the number of samples."""
    ids, size = spectra.samples.ids, sum([each.values.size for each in spectra.sensors.values()])
    pieces = max(math.ceil(size / _PIECE_VALUES), 1 if spread is in_turn else _LEAST_SHARED_PIECES)
    if min(pieces, len(ids)) <= 1:
        return predict_batch(parts.predictors, prepare_batch(parts, spectra))
    step, shared = (
        math.ceil(len(ids) / pieces),
        (parts, spectra, choose_conversions(parts, spectra)),
    )
    families = sorted({member.family for each in parts.predictors for member in each.members})
    samples = [ids[start : start + step] for start in range(0, len(ids), step)]
    results = list(spread(_predict_piece, shared, samples, families))
    predictions = Predictions(each for piece in results for each in piece)
    predictions.notes = list(dict.fromkeys(note for piece in results for note in piece.notes))
    return predictions


def _predict_piece(
    shared: tuple[Parts, Spectra, dict[str, Conversion]], ids: tuple[str, ...]
) -> Predictions:
    parts, spectra, conversions = shared
    return predict_batch(parts.predictors, prepare_batch(parts, spectra.select(ids), conversions))


def predict_batch(predictors: list[Predictor], batch: Batch) -> Predictions:
    by_target = [_predict(predictor, batch) for predictor in predictors]
    predictions = Predictions(p for sample in zip(*by_target, strict=True) for p in sample)
    predictions.notes = batch.notes
    return predictions


def sample_scores(predictor: Predictor, batch: Batch) -> Array:
    """(valid samples, outputs): the mean over each sample's spectra."""
    if not len(batch.owners):
        return np.empty((0, len(predictor.target.classes) or 1))
    return mean_by(predictor.scores(batch.blocks), batch.owners)


def _predict(predictor: Predictor, batch: Batch) -> Iterator[Prediction]:
    target, scores = predictor.target, sample_scores(predictor, batch)
    if predictor.interval:
        half_widths = predictor.interval.half_widths(np.bincount(batch.owners)).tolist()
    else:
        with np.errstate(invalid="ignore"):  # Scores that are not finite are reported below.
            all_shares = probabilities(scores).tolist()
    index, values = -1, scores.tolist()
    standings = batch.valid.tolist(), batch.outside.tolist(), map(list, batch.reasons)
    for sample, valid, outside, reasons in zip(batch.ids, *standings, strict=True):
        index += valid
        if not valid or not all(map(math.isfinite, values[index])):
            reason = "; ".join(reasons) or "the model gives no finite value"
            yield Prediction(sample, target.name, target.unit, "invalid", reason)
            continue
        result: dict[str, Any]
        if predictor.span:
            value, half, (low, high) = values[index][0], half_widths[index], predictor.span
            result = {"value": value, "lower": value - half, "upper": value + half}
            slack = max(half, _RANGE_SLACK * (high - low))
            if not low - slack <= value <= high + slack:
                outside = True
                reasons.append(f"beyond the calibrated range, {low:.4g} to {high:.4g}")
        else:
            shares = dict(zip(target.classes, all_shares[index], strict=True))
            best, *others = sorted(shares, key=lambda name: -shares[name])
            possible = [best, *(c for c in others if shares[c] >= predictor.least_probability)]
            result = {"value": best, "probabilities": shares, "class_set": possible}
        status: Literal["ok", "outside"] = "outside" if outside else "ok"
        yield Prediction(
            sample, target.name, target.unit, status, "; ".join(reasons) or None, **result
        )
