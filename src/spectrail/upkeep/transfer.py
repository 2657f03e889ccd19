"""Moving a model to another instrument, by the methods that predict left-out samples best."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from spectrail.errors import InputError, count, listing, suggest
from spectrail.evaluate.domain import Domain
from spectrail.evaluate.interval import Interval
from spectrail.evaluate.screen import Screen
from spectrail.preprocess.standardise import Standardise
from spectrail.spectra.arrays import Array, spread_out
from spectrail.spectra.sensor import fingerprints
from spectrail.study.parts import Parts, Predictor, SensorInput

METHODS = ("auto", "slope-bias", "offset", "ds", "pds")
_LEAST_SAMPLES, _MOST_FOLDS, _BACKGROUND_SPECTRA = 5, 20, 16
#: Twenty samples cannot tell the best few ways apart, and their average beats the luckiest.
_AVERAGED_WAYS = 4
_STANDARDISERS: list[dict[str, Any]] = [
    {"method": "offset"},
    *({"method": "ds", "ridge": ridge} for ridge in (1e-2, 1e-3, 1e-4, 3e-5, 1e-5, 3e-6)),
    *({"method": "pds", "ridge": r, "reach": n} for n in (1, 3) for r in (1e-2, 1e-3, 1e-4)),
]


@dataclass(frozen=True)
class Standards:
    """The transfer samples' mean spectra on the model's channels, from the new instrument.

    `master` has the same from the model's own instrument, if they were measured there. `wanted`
    holds what each predictor should give: its scores there, or else the reference values.
    """

    ids: list[str]
    spectra: dict[str, Array]
    master: dict[str, Array] | None
    wanted: list[Array]


@dataclass(frozen=True)
class Way:
    """A standardisation of the spectra, a correction of the predictions' `line`, or both."""

    standardiser: dict[str, Any] | None
    line: bool

    @property
    def method(self) -> str:
        return self.standardiser["method"] if self.standardiser else "slope-bias"

    def __str__(self) -> str:
        first = [Standardise(**self.standardiser).describe()] if self.standardiser else []
        return ", then ".join([*first, *["slope and bias"] * self.line]) or "no correction"


@dataclass(frozen=True)
class Transfer:
    """The moved model, which averages the `chosen` ways, and each target's left-out scores.

    `tried` has those of every way, the best first, and last the scores with no correction.
    """

    parts: Parts
    chosen: list[Way]
    left_out: list[Array]
    tried: list[tuple[Way, list[Array]]]


def transfer(parts: Parts, standards: Standards, method: str) -> Transfer:
    if len(standards.ids) < _LEAST_SAMPLES:
        raise InputError(
            f"There are {count(len(standards.ids), 'usable transfer sample')} "
            f"({listing(standards.ids)}), and a transfer needs at least {_LEAST_SAMPLES}. "
            "Samples are paired by id."
        )
    ways = _ways(parts, standards, method)
    tried = [(way, _left_out(parts, standards, way)) for way in ways]
    tried.sort(key=lambda pair: _misfit(standards, pair[1]))
    best = tried[: _AVERAGED_WAYS if method == "auto" else 1]
    left_out = _allowing_for_choice(standards, [scores for _, scores in tried], len(best))
    each = [_moved(parts, standards, way, np.arange(len(standards.ids))) for way, _ in best]
    moved = [_average(own) for own in zip(*each, strict=True)]
    predictors = [
        _with_standing(predictor, standards, scores, wanted)
        for predictor, scores, wanted in zip(moved, left_out, standards.wanted, strict=True)
    ]
    inputs = {s: _new_input(own, standards.spectra[s]) for s, own in parts.inputs.items()}
    untouched = [predictor.scores(standards.spectra) for predictor in parts.predictors]
    return Transfer(
        replace(parts, inputs=inputs, predictors=predictors),
        [way for way, _ in best],
        left_out,
        [*tried, (Way(None, False), untouched)],
    )


def _allowing_for_choice(
    standards: Standards, tried: list[list[Array]], chosen: int
) -> list[Array]:
    """Each sample's left-out scores from the ways that the other samples would have chosen."""
    by_target = [np.array(own) for own in zip(*tried, strict=True)]
    misfits = np.zeros((len(tried), len(standards.ids)))
    for scores, wanted in zip(by_target, standards.wanted, strict=True):
        losses = ((scores - wanted) ** 2).sum(axis=2)
        misfits += np.log((losses.sum(axis=1, keepdims=True) - losses).clip(1e-300))
    ways, samples = misfits.argsort(axis=0)[:chosen], np.arange(len(standards.ids))
    return [scores[ways, samples].mean(axis=0) for scores in by_target]


def _average(predictors: Sequence[Predictor]) -> Predictor:
    share = 1 / len(predictors)
    members = [replace(m, weight=share * m.weight) for each in predictors for m in each.members]
    return replace(predictors[0], members=members, bias=share * sum(p.bias for p in predictors))


def _ways(parts: Parts, standards: Standards, method: str) -> list[Way]:
    if method not in METHODS:
        raise InputError(f'There is no transfer method "{method}". {suggest(method, METHODS)}')
    numeric = not any(predictor.target.classes for predictor in parts.predictors)
    ways = [Way(None, True)] * numeric
    if standards.master:
        lines = (False, True) if numeric and method == "auto" else (False,)
        ways += [Way(settings, line) for settings in _STANDARDISERS for line in lines]
    if not (ways := [way for way in ways if method in ("auto", way.method)]):
        raise InputError(
            "Slope and bias cannot correct classes, and the other methods need the same samples' "
            "spectra from the model's own instrument: give them with --master."
        )
    return ways


def _moved(parts: Parts, standards: Standards, way: Way, rows: Array) -> list[Predictor]:
    spectra = {sensor: block[rows] for sensor, block in standards.spectra.items()}
    first = {
        sensor: [
            Standardise(**way.standardiser).learn_from_pairs(block, standards.master[sensor][rows])
        ]
        if way.standardiser and standards.master
        else []
        for sensor, block in spectra.items()
    }
    predictors = []
    for predictor, wanted in zip(parts.predictors, standards.wanted, strict=True):
        members = [replace(m, pipeline=m.pipeline.after(first)) for m in predictor.members]
        moved = replace(predictor, members=members)
        if way.line:
            slope, bias = np.polyfit(moved.scores(spectra)[:, 0], wanted[rows, 0], 1).tolist()
            members = [replace(member, scale=member.scale * slope) for member in members]
            moved = replace(moved, members=members, bias=slope * moved.bias + bias)
        predictors.append(moved)
    return predictors


def _left_out(parts: Parts, standards: Standards, way: Way) -> list[Array]:
    scores = [np.empty(wanted.shape) for wanted in standards.wanted]
    folds = np.arange(len(standards.ids)) % _MOST_FOLDS
    for fold in np.unique(folds):
        held = {sensor: block[folds == fold] for sensor, block in standards.spectra.items()}
        moved = _moved(parts, standards, way, np.flatnonzero(folds != fold))
        for own, predictor in zip(scores, moved, strict=True):
            own[folds == fold] = predictor.scores(held)
    return scores


def _misfit(standards: Standards, scores: list[Array]) -> float:
    """Each target counts by its relative error."""
    pairs = zip(scores, standards.wanted, strict=True)
    return float(sum(np.log(((own - wanted) ** 2).mean() + 1e-300) for own, wanted in pairs))


def _with_standing(
    predictor: Predictor, standards: Standards, left_out: Array, wanted: Array
) -> Predictor:
    """With the new instrument's background, and an interval that allows for the transfer."""
    rows = np.argsort(wanted[:, 0])[spread_out(len(wanted), _BACKGROUND_SPECTRA)]
    seen = np.array(fingerprints(standards.spectra[min(standards.spectra)]), dtype="S20")
    population = replace(predictor.population, fingerprints=np.sort(seen))
    background = {sensor: block[rows] for sensor, block in standards.spectra.items()}
    if interval := predictor.interval:
        added = Interval.calibrate(
            left_out[:, 0], np.arange(len(wanted)), wanted[:, 0], interval.level
        )
        # Errors against reference values already hold the model's own.
        combine = np.hypot if standards.master else max
        wider = float(combine(interval.half_width, added.half_width))
        predictor = replace(predictor, error=predictor.error * wider / (interval.half_width or 1))
        interval = replace(interval, half_width=wider)
    return replace(predictor, background=background, population=population, interval=interval)


def _new_input(own: SensorInput, spectra: Array) -> SensorInput:
    """The transfer holds only for spectra like the transfer samples', so they set the domain."""
    screen = Screen.for_shots(spectra) if own.channels.kind == "libs" else Screen()
    return replace(own, screen=screen, domain=Domain.fit(spectra, np.arange(len(spectra)) % 10)[0])
