"""New reference values against a model's predictions."""

from collections.abc import Collection
from typing import Any

import numpy as np
from scipy.special import bdtr, ndtri, stdtrit

from spectrail.errors import InputError, count, listing
from spectrail.evaluate.control import broken_rules
from spectrail.evaluate.metrics import classification_metrics, regression_metrics
from spectrail.evidence.exhibit import Exhibit, Figure, Series, diagonal
from spectrail.spectra import Spectra
from spectrail.spectra.labels import read_bounds, reference_values
from spectrail.spectra.sensor import fingerprints
from spectrail.study.batch import Batch
from spectrail.study.censoring import (
    check_bounds,
    describe_contradictions,
    pair_with_bounds,
    select_counted,
)
from spectrail.study.parts import Parts, Predictor
from spectrail.study.prediction import Prediction, predict_batch
from spectrail.study.testing import is_covered
from spectrail.study.verdict import figure, score_with_interval
from spectrail.upkeep.ordering import in_time

Rows = list[dict[str, Any]]

_LEAST_SAMPLES, _LEAST_USABLE = 3, 0.75
#: A bias of this many expected deviations matters, as does an error of this many (ISO 12099).
_BIAS_LIMIT, _ERROR_LIMIT = 0.6, 1.3


def validate_target(
    parts: Parts, predictor: Predictor, batch: Batch, spectra: Spectra, date: str | None
) -> tuple[dict[str, Any], Exhibit]:
    target = predictor.target
    references = reference_values(spectra, target)
    bounds = read_bounds(spectra, target, predictor.span) if predictor.span else {}
    referenced_ids = references.keys() | bounds.keys()
    predictions, notes = _predict_new_samples(parts, predictor, batch, referenced_ids)
    if len(predictions) < _LEAST_SAMPLES:
        raise InputError(
            f"{count(len(predictions), 'new sample')} with a value of {target.name} cannot "
            f"validate a model: at least {_LEAST_SAMPLES} are needed. {' '.join(notes)}".strip()
        )
    quantified = [
        {**vars(prediction), "reference": references[prediction.id]}
        for prediction in predictions
        if prediction.id in references
    ]
    censored = pair_with_bounds(predictions, bounds)
    counted = []
    if censored:
        counted = select_counted(censored, [row["value"] - row["reference"] for row in quantified])
    rows_by_id = {row["id"]: row for row in quantified + [pair.as_row() for pair in counted]}
    rows = [
        {**rows_by_id[sample], "time": label}
        for sample, (_, label) in in_time(spectra, date).items()
        if sample in rows_by_id
    ]

    checks = [_check_coverage(quantified, predictor.level)] if quantified else []
    if unusable_count := len(referenced_ids - set(batch.valid_ids)):
        # Or a model that refuses nearly every spectrum would hold on the few that it takes.
        share = len(predictions) / (len(predictions) + unusable_count)
        checks.append(_check("usable", share, _LEAST_USABLE, share >= _LEAST_USABLE))
    bounds_check = check_bounds(censored, predictor.level) if censored else None
    if bounds_check:
        contradicted_count = len(bounds_check["contradicted"])
        checks.append(
            _check("bounds", contradicted_count, bounds_check["limit"], bounds_check["passed"])
        )
        if contradicted_count:
            notes.append(describe_contradictions(bounds_check))

    metrics = None
    broken: dict[str, list[str]] = {}
    figures = []
    summary = f"{count(len(rows), 'quantified reference')}, too few to state an error"
    if len(rows) >= _LEAST_SAMPLES:
        y_true, values = (np.array([row[key] for row in rows]) for key in ("reference", "value"))
        measure = classification_metrics if target.classes else regression_metrics
        metrics = measure(y_true, values, np.arange(len(rows)))
        summary = (
            f"{'accuracy' if target.classes else 'RMSE'} {'at least ' if counted else ''}"
            f"{score_with_interval(metrics, target.unit)} on {count(len(rows), 'new sample')}"
        )
        if predictor.interval:
            half_widths = np.array([row["upper"] - row["value"] for row in rows])
            deviations = half_widths / ndtri((1 + predictor.level) / 2)
            errors = (values - y_true) / deviations
            checks += _error_checks(metrics, float(np.median(deviations)))
            for rule, indices in broken_rules(errors).items():
                broken[rule] = [rows[index]["id"] for index in indices]
                notes.append(f"Control chart, {rule}: {listing(broken[rule])}.")
            figures = [_control_chart(rows, errors), _against_reference(rows, target.name)]
        else:
            figures = [_probability_chart(rows)]
    failed = [check["name"] for check in checks if not check["passed"]]
    verdict = f"{target.name}: {summary}. "
    if bounds_check:
        verdict += (
            f"It contradicts {contradicted_count} of {count(len(censored), 'censored reference')}. "
        )
    verdict += f"The model fails on {listing(failed)}." if failed else "The model holds."
    result = {"target": target.name, "unit": target.unit, "passed": not failed, "verdict": verdict}
    result |= {"metrics": metrics, "checks": checks, "out_of_control": broken}
    table = [["Check", "Value", "Limit", "Passed"]] + [
        [c["name"], figure(c["value"]), figure(c["limit"]), "yes" if c["passed"] else "no"]
        for c in checks
    ]
    exhibit = Exhibit(target.name, verdict, figures, table, warnings=notes)
    return result | {"censored": bounds_check, "warnings": notes, "samples": rows}, exhibit


def _predict_new_samples(
    parts: Parts, predictor: Predictor, batch: Batch, referenced_ids: Collection[str]
) -> tuple[list[Prediction], list[str]]:
    """Predict the unseen samples that have a reference, and return notes on the others."""
    ids = batch.valid_ids
    block = batch.blocks[sensor := min(batch.blocks)]
    learnt = np.isin(np.array(fingerprints(block), dtype="S20"), predictor.population.fingerprints)
    learnt |= parts.inputs[sensor].domain.has_seen(block)
    left_out = {
        "the model learnt from them": list(dict.fromkeys(ids[i] for i in batch.owners[learnt])),
        "no usable spectrum": sorted(set(batch.ids) - set(ids)),
        "no reference value": [sample for sample in ids if sample not in referenced_ids],
    }
    unused_ids = set().union(*left_out.values())
    predictions = [p for p in predict_batch([predictor], batch) if p.id not in unused_ids]
    notes = [f"Left out, {why}: {listing(ids)}." for why, ids in left_out.items() if ids]
    if flagged := [p.id for p in predictions if p.status == "outside"]:
        notes.append(f"Outside the model's domain, and counted all the same: {listing(flagged)}.")
    return predictions, notes


def _check_coverage(rows: Rows, level: float) -> dict[str, Any]:
    covered_count = sum(map(is_covered, rows))
    # Fewer covered than this would happen once in a hundred checks of a sound model.
    min_count = int((bdtr(np.arange(len(rows) + 1), len(rows), level) < 0.01).sum())
    return _check(
        "coverage", covered_count / len(rows), min_count / len(rows), covered_count >= min_count
    )


def _check(name: str, value: float, limit: float, passed: bool) -> dict[str, Any]:
    return {"name": name, "value": float(value), "limit": float(limit), "passed": bool(passed)}


def _error_checks(metrics: dict[str, Any], expected: float) -> Rows:
    """Each fails only if it is both too large to ignore and beyond what chance would give."""
    samples, bias, rmse = metrics["samples"], metrics["bias"], metrics["rmse"]
    by_chance = stdtrit(samples - 1, 0.995) * metrics["sep"] / samples**0.5
    most_bias = max(_BIAS_LIMIT * expected, by_chance)
    most_error = _ERROR_LIMIT * expected * (rmse / metrics["interval"][0] if rmse else 1)
    return [
        _check("bias", bias, most_bias, abs(bias) <= most_bias),
        _check("error", rmse, most_error, rmse <= most_error),
    ]


def _over_time(rows: Rows, values: np.ndarray) -> list[Series]:
    order = np.arange(1.0, len(rows) + 1)
    labels = [" ".join(dict.fromkeys((row["id"], row["time"]))) for row in rows]
    return [Series("", order, values, "points", labels=labels)]


def _control_chart(rows: Rows, errors: np.ndarray) -> Figure:
    ends = np.array([0.5, len(rows) + 0.5])
    limits = [Series("", ends, np.full(2, float(at)), "guide") for at in (-3, -2, 0, 2, 3)]
    title = "Control chart, with warning limits at ± 2 and action limits at ± 3"
    return Figure(
        title, "Sample, in order", "Error, in deviations", limits + _over_time(rows, errors)
    )


def _against_reference(rows: Rows, name: str) -> Figure:
    truth, values = (np.array([row[key] for row in rows]) for key in ("reference", "value"))
    points = Series("", truth, values, "points", labels=[row["id"] for row in rows])
    return Figure(
        "Predicted against reference", f"Reference {name}", "Predicted", [diagonal(truth), points]
    )


def _probability_chart(rows: Rows) -> Figure:
    given = np.array([row["probabilities"].get(row["reference"], 0.0) for row in rows])
    title = "The probability given to the true class"
    return Figure(title, "Sample, in order", "Probability", _over_time(rows, given), wide=True)
