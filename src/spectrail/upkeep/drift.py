"""Whether incoming spectra, and what is predicted of them, move away from the training set."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import bdtrc

from spectrail.errors import listing
from spectrail.evidence.exhibit import Exhibit, Figure, Series, axis_figures
from spectrail.spectra.arrays import Array
from spectrail.study.batch import Batch
from spectrail.study.parts import Parts
from spectrail.upkeep.observations import Observation

#: A sample's place in time, its label there, and what was observed.
Timed = tuple[Any, str, Observation]

#: Generous bounds on the shares of sound spectra that are flagged, or are above the usual Q.
_FLAGGED_ANYWAY, _HIGH_Q_ANYWAY = 0.05, 0.25
#: The chance of a false alarm, in each test of each period.
_CHANCE, _DEVIATIONS = 0.001, 3.3
#: Predictions drift when their mean moves by this many of the training samples' deviations.
_LEAST_SHIFT = 0.5


def watch(parts: Parts, timed: list[Timed], window: int) -> tuple[list[dict[str, Any]], Exhibit]:
    """Each period's findings, and their charts. The samples come earliest first."""
    periods = [_judged(parts, period) for period in _periods(timed, window)]
    labels = [" ".join(dict.fromkeys((sample["id"], label))) for _, label, sample in timed]
    figures = []
    for sensor in parts.inputs:
        q = np.log10(np.clip([sample["q"].get(sensor, np.nan) for *_, sample in timed], 1e-9, None))
        title = "Spectra" + f" of {sensor}" * (len(parts.inputs) > 1)
        figures.append(_chart(title, "log₁₀ of Q over its usual top", q, labels, [0.0]))
    for index, predictor in enumerate(parts.predictors):
        name, values = predictor.target.name, _outputs(parts, index, timed).max(axis=1)
        y_title = f"Predicted {name}" if predictor.span else "Probability of the predicted class"
        figures.append(_chart(name, y_title, values, labels, predictor.span or ()))
    caption = (
        "Q is what the training spectra cannot reproduce. "
        "Dotted: its usual top, and the calibrated range."
    )
    return periods, Exhibit("Over time", caption, figures, period_table(periods))


def _outputs(parts: Parts, index: int, timed: list[Timed]) -> Array:
    """(samples, outputs): values or probabilities of one target, NaN where there are none."""
    own = [sample["predictions"][index] for *_, sample in timed]
    if classes := parts.predictors[index].target.classes:
        return np.array([[(p["probabilities"] or {}).get(c) for c in classes] for p in own], float)
    return np.array([[p["value"]] for p in own], float)


def _judged(parts: Parts, period: list[Timed]) -> dict[str, Any]:
    samples, shifts = [sample for *_, sample in period], {}
    flagged = sum(sample["flagged"] for sample in samples)
    reasons = []
    if _too_many(flagged, len(samples), _FLAGGED_ANYWAY):
        reasons.append(f"{flagged} of {len(samples)} are flagged")
    for sensor in parts.inputs:
        high = [sample["q"][sensor] > 1 for sample in samples if sample["q"]]
        if _too_many(sum(high), len(high), _HIGH_Q_ANYWAY):
            reasons.append(
                f"the spectra{f' of {sensor}' * (len(parts.inputs) > 1)} have changed in shape"
            )
    for index, predictor in enumerate(parts.predictors):
        outputs, usual, name = (
            _outputs(parts, index, period),
            predictor.population,
            predictor.target.name,
        )
        if len(outputs := outputs[~np.isnan(outputs[:, 0])]):
            moves = (outputs - usual.mean) / np.where(usual.deviation, usual.deviation, 1)
            moves = moves[:, np.abs(moves.mean(axis=0)).argmax()]
            shifts[name] = float(moves.mean())
            if _has_moved(moves):
                reasons.append(
                    f"predictions of {name} have moved by {shifts[name]:+.1f} deviations"
                )
    ends = {"first": period[0][1], "last": period[-1][1], "samples": len(samples)}
    return ends | {"flagged": flagged, "shifts": shifts, "drift": bool(reasons), "reasons": reasons}


def period_table(periods: list[dict[str, Any]]) -> list[list[Any]]:
    return [["From", "To", "Samples", "Flagged", "Drift"]] + [
        [p["first"], p["last"], p["samples"], p["flagged"], listing(p["reasons"]) or "none"]
        for p in periods
    ]


def _has_moved(moves: Array) -> bool:
    """Further than training samples would by chance, and surely further than matters.

    How surely depends on the period's own spread: predictions that huddle leave little doubt.
    """
    chance = _DEVIATIONS / len(moves) ** 0.5
    return bool(abs(moves.mean()) > max(chance, _LEAST_SHIFT + chance * min(moves.std(), 1)))


def _too_many(found: int, total: int, share: float) -> bool:
    return found > 0 and bool(bdtrc(found - 1, total, share) < _CHANCE)


def _periods(timed: list[Timed], window: int) -> list[list[Timed]]:
    """Runs of at least `window` samples, counted back from the latest, that never part a day."""
    backwards: list[list[Timed]] = [[]]
    for sample in reversed(timed):
        if len(backwards[-1]) >= window and sample[0] != backwards[-1][-1][0]:
            backwards.append([])
        backwards[-1].append(sample)
    if len(backwards) > 1 and len(backwards[-1]) < window:
        backwards[-2:] = [backwards[-2] + backwards[-1]]
    return [period[::-1] for period in reversed(backwards)]


def _chart(
    title: str, y_title: str, values: Array, labels: list[str], guides: Sequence[float]
) -> Figure:
    ends = np.array([0.5, len(values) + 0.5])
    series = [Series("", ends, np.full(2, level), "guide") for level in guides]
    series.append(Series("", np.arange(1.0, len(values) + 1), values, "points", labels=labels))
    return Figure(title, "Sample, in order", y_title, series)


def residuals(parts: Parts, batch: Batch, ids: list[str]) -> list[Exhibit]:
    """Where these samples' spectra differ from the training ones, if any is usable."""
    if not (rows := np.isin(np.array(batch.valid_ids, str)[batch.owners], ids)).any():
        return []
    figures = []
    for sensor, own in parts.inputs.items():
        mean = own.channels.spread(own.domain.residuals(batch.blocks[sensor][rows]).mean(axis=0))
        title = f"Mean residual{f' of {sensor}' * (len(parts.inputs) > 1)}"
        figures += axis_figures(title, own.channels.axes, {"": mean}, "Residual")
    caption = "What the latest period's spectra share, and the training spectra lack."
    return [Exhibit("Where the spectra differ", caption, figures)]
