"""Calibration diagnostics: training samples that deserve a second look. None is dropped."""

import numpy as np

from spectrail.errors import listing
from spectrail.evaluate.losses import probabilities
from spectrail.evidence.case import Case
from spectrail.evidence.exhibit import Exhibit, Figure, Series
from spectrail.spectra.arrays import Array, mean_by

#: An error of this many robust deviations is suspect, as is a label given under this probability.
_DEVIATIONS, _IMPROBABLE = 4.0, 0.02
_MOST_LISTED = 25


def suspects(case: Case) -> Exhibit:
    samples, judged = case.outcome.result["cv_samples"], case.problem.judged
    oddness = np.max([case.outcome.oddness[sample] for sample in judged.ids], axis=1)
    misfits, limit, y_title = _misfits(case)
    odd, wrong = oddness > 1, np.abs(misfits) > limit
    table: list[list[str | float]] = [
        ["Sample", "Suspect", "Reference", "Predicted unseen", "Spectrum, in limits"]
    ]
    for row in np.argsort(-np.maximum(oddness, np.abs(misfits) / limit))[:_MOST_LISTED]:
        if odd[row] or wrong[row]:
            own, what = samples[row], "the spectrum" if odd[row] else "the reference value"
            table.append([own["id"], what, own["reference"], own["value"], float(oddness[row])])
    groups = {
        "Unremarkable": ~odd & ~wrong,
        "Suspect spectrum": odd,
        "Suspect reference": wrong & ~odd,
    }
    x, ids = np.log10(oddness.clip(1e-6)), np.array(judged.ids)
    series = [
        Series(name, x[r], misfits[r], "points", labels=ids[r].tolist())
        for name, r in groups.items()
    ]
    series.append(Series("", np.zeros(2), np.array([misfits.min(), misfits.max()]), "guide"))
    figure = Figure(
        "Training samples", "log₁₀ of the spectrum's distance, in limits", y_title, series
    )
    reference = f"value of {case.problem.target.name}"
    warnings = [
        f"Training samples with a suspect {what}, all kept: {listing(found, 5)}."
        for what, rows in (("spectrum", odd), (reference, wrong & ~odd))
        if (found := ids[rows].tolist())
    ]
    caption = (
        "Each training sample, judged without itself. An ordinary spectrum with a large error "
        "points to its reference value. Leave one out only for a reason (data.drop)."
    )
    metrics = {"spectra": float(odd.sum()), "references": float((wrong & ~odd).sum())}
    return Exhibit(
        "Suspect samples", caption, [figure], table if table[1:] else (), metrics, warnings
    )


def _misfits(case: Case) -> tuple[Array, float, str]:
    judged = case.problem.judged
    scores = mean_by(case.outcome.winner.scores, judged.owners)
    if case.problem.target.classes:
        given = (probabilities(scores) * judged.truth).sum(axis=1).clip(1e-12)
        return -np.log10(given), -np.log10(_IMPROBABLE / scores.shape[1]), "−log₁₀ p(its label)"
    errors = scores[:, 0] - judged.truth[:, 0]
    # The wider of two robust spreads, since errors often grow with the value.
    deviation = max(*np.quantile(np.abs(errors), [0.5, 0.9]) / [0.6745, 1.645], 1e-300)
    return errors / deviation, _DEVIATIONS, "Error, in robust deviations"
