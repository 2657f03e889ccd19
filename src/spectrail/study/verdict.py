"""A result in words: one sentence, and what to beware of."""

import math
from collections import Counter
from typing import Any

from spectrail.errors import count, listing
from spectrail.spectra.axis import SYMBOLS
from spectrail.study.censoring import describe_contradictions

_FEW_TEST_SAMPLES = 15
#: The fraction of the constant baseline's loss that a usable model removes, and below which it is
#: called weak. For regression these are R², and the second is an RPD of 1.4.
_MIN_SKILL = 0.25
_WEAK_SKILL = 0.5


def figure(value: float, digits: int = 3) -> str:
    """A number to a few significant digits, with an exponent only if it is tiny or huge."""
    if not 1e-4 <= abs(value) < 1e7:
        return f"{value:.{digits}g}"
    whole_digits = int(f"{value:.{digits - 1}e}".split("e")[1]) + 1
    return f"{value:,.{max(0, digits - whole_digits)}f}"


def score(metrics: dict[str, Any], unit: str = "", value: float | None = None) -> str:
    """The headline metric, or another `value` of the same kind: `0.438 %`, `95.3%`."""
    if "accuracy" in metrics:
        return f"{metrics['accuracy'] if value is None else value:.1%}"
    return f"{figure(metrics['rmse'] if value is None else value)} {unit}".strip()


def score_with_interval(metrics: dict[str, Any], unit: str = "") -> str:
    low, high = (score(metrics, value=bound) for bound in metrics["interval"])
    return f"{score(metrics, unit)} (95% CI {low} to {high})"


def place(feature: dict[str, Any]) -> str:
    """A feature's position: `930 nm`, or `275 / 340 nm`."""
    position, unit = feature["position"], SYMBOLS.get(feature["unit"], feature["unit"])
    numbers = position if isinstance(position, list) else [position]
    return f"{' / '.join(f'{number:.5g}' for number in numbers)} {unit}".strip()


def feature_label(feature: dict[str, Any]) -> str:
    """An emission line by its name, and anything else by its position."""
    line = (feature["assignment"] or "").partition(" + ")[0]
    return line if line.endswith(" nm") else place(feature)


def is_usable(result: dict[str, Any]) -> bool:
    """Return whether the model has skill that neither chance nor a batch effect accounts for."""
    return _find_defect(result) is None


def _beats_constant_baseline(result: dict[str, Any]) -> bool:
    """Significantly better on the test set or in cross-validation, and better on both."""
    sides = [side for side in (result["cv"], result["test"]) if side]
    is_significant = any(side["clearly_beats"]["mean"] for side in sides)
    return is_significant and all(
        _error(side) < 0.95 * _error(side["baselines"]["mean"]) for side in sides
    )


def _compute_skill(metrics: dict[str, Any], value: float | None = None) -> float:
    """Return the fraction of the constant baseline's loss that the model removes.

    The loss is the squared error or the error rate. `value` replaces the RMSE or the accuracy.
    """
    is_regression = "rmse" in metrics
    error = _error(metrics) if value is None else value if is_regression else 1 - value
    return float(1 - (error / _error(metrics["baselines"]["mean"])) ** (2 if is_regression else 1))


def _find_defect(result: dict[str, Any]) -> str | None:
    """Return why the model is not usable, as a clause; None if it is usable."""
    if columns := result.get("confounded_with"):
        return f'{result["target"]} cannot be told from the batch (column "{columns[0]}")'
    if (censored := result.get("censored")) and not censored["passed"]:
        total = count(censored["samples"], "censored reference")
        return f"it contradicts {len(censored['contradicted'])} of {total}"
    if not _beats_constant_baseline(result):
        return f"it is no better than {_guess(result)}, as far as these samples can show"
    sides = [side for side in (result["test"], result["cv"]) if side]
    if shortfall := _find_low_skill(result, _MIN_SKILL):
        return shortfall
    if all(min(_compute_skill(side, limit) for limit in side["interval"]) <= 0 for side in sides):
        return f"too few samples show that it is better than {_guess(result)}"
    return None


def _find_low_skill(result: dict[str, Any], min_skill: float) -> str | None:
    """Return a clause if the skill is below `min_skill` on the test set or in cross-validation."""
    loss = "squared error" if result["task"] == "regression" else "mistakes"
    for side, prefix in (("test", ""), ("cv", "in cross-validation " if result["test"] else "")):
        if result[side] and (skill := _compute_skill(result[side])) < min_skill:
            percent = math.floor(100 * skill)
            return f"{prefix}it removes only {percent}% of the {loss} of guessing {_guess(result)}"
    return None


def _error(metrics: dict[str, Any]) -> float:
    return float(metrics["rmse"] if "rmse" in metrics else 1 - metrics["accuracy"])


def _guess(result: dict[str, Any]) -> str:
    return "the mean" if result["task"] == "regression" else "the commonest class"


def verdict(result: dict[str, Any]) -> str:
    metrics, name, unit = result["test"] or result["cv"], result["target"], result["unit"]
    where = "in cross-validation"
    if result["test"]:
        where = f"on {count(metrics['samples'], 'unseen sample')}"
    own, pls, mean = (score(m, unit) for m in (metrics, *metrics["baselines"].values()))
    measure = "an error (RMSE)" if result["task"] == "regression" else "an accuracy"
    if defect := _find_defect(result):
        if result.get("confounded_with"):
            return f"The model of {name} is not usable: {defect}, which flatters every figure."
        return (
            f"The model of {name} is not usable: {defect}. It has {measure} of {own} {where}, "
            f"against {mean} for {_guess(result)}."
        )
    if weakness := _find_low_skill(result, _WEAK_SKILL):
        return (
            f"The model of {name} is usable, but weak: {weakness}. It has {measure} of "
            f"{own} {where}, against {mean} for {_guess(result)}."
        )
    statement = f"The model is usable: it predicts {name} with {measure} of {own} {where}"
    if _error(metrics["baselines"]["pls"]) >= _error(metrics["baselines"]["mean"]):
        return f"{statement}, against {mean} for {_guess(result)}."
    if metrics["clearly_beats"]["pls"]:
        against = "clearly better than plain PLS"
    elif _error(metrics) > 1.1 * _error(metrics["baselines"]["pls"]):
        against = "behind plain PLS"
    elif _error(metrics) < 0.9 * _error(metrics["baselines"]["pls"]):
        against = "ahead of plain PLS, though not beyond doubt"
    else:
        against = "on a par with plain PLS"
    return f"{statement}, {against} ({pls})."


def warnings(result: dict[str, Any]) -> list[str]:
    cv, test, found = result["cv"], result["test"], []
    if not _beats_constant_baseline(result):
        found.append(
            f"The model is no better than {_guess(result)}. Check that the labels belong to these "
            "spectra, and that the spectra can show this property at all."
        )
    if (censored := result.get("censored")) and censored["contradicted"]:
        found.append(describe_contradictions(censored))
    if not test:
        found.append("There is no test set, so the error comes from cross-validation alone.")
    elif test["samples"] < _FEW_TEST_SAMPLES:
        found.append(f"With {count(test['samples'], 'test sample')}, the test result is rough.")
    if test and _is_far_worse(test, cv):
        found.append(
            f"The test result ({score(test)}) is far worse than cross-validation ({score(cv)}): "
            "the test samples differ from the training samples, or some are mislabelled."
        )
    for status, meaning in (("outside", "outside the model's domain"), ("invalid", "unusable")):
        if ids := [row["id"] for row in result["test_samples"] if row["status"] == status]:
            found.append(
                f"{count(len(ids), 'test sample')} would be flagged as {meaning}, and still "
                f"counted in the test result: {listing(ids)}."
            )
    if rare := [name for name, size in result["class_sizes"].items() if size < 3]:
        found.append(f"Classes with under three training samples: {listing(rare)}.")
    if failed := [trial for trial in result["trials"] if trial["state"] == "failed"]:
        reasons = Counter(trial["error"].partition("\n")[0][:200] for trial in failed)
        commonest = (f"{reason} ({times})" for reason, times in reasons.most_common(3))
        found.append(f"{count(len(failed), 'trial')} failed: {'; '.join(commonest)}.")
    return found


def _is_far_worse(test: dict[str, Any], cv: dict[str, Any]) -> bool:
    if "rmse" in test:
        return bool(test["interval"][0] > cv["interval"][1] and test["rmse"] > 1.5 * cv["rmse"])
    return bool(test["interval"][1] < cv["interval"][0])
