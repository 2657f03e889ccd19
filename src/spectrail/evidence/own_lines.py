"""Whether a LIBS model of an element's content looks at that element's lines."""

import numpy as np

from spectrail.errors import listing
from spectrail.evidence.case import Case, NotApplicableError
from spectrail.evidence.exhibit import Exhibit
from spectrail.physics.analyte import analyte_of
from spectrail.physics.identify import identify_lines

#: The channels of highest importance that are named, and the share below which lines are ignored.
_CHANNELS, _LEAST_SHARE = 200, 0.05


def own_lines(case: Case, element: str = "") -> Exhibit:
    """`element` is by default read from the target's name: `Zn`, `zinc`, `K2O`, `P_pct`."""
    target, explanation = case.problem.target, case.outcome.explanations[0]
    sensors = [s for s, own in case.problem.channels.items() if own.kind == "libs" and own.axis]
    if target.classes or not sensors or not (symbol := analyte_of(element or target.name)):
        raise NotApplicableError("it needs LIBS spectra, and a target that names an element")
    if not all(explanation.axes[sensor][0].has_known_unit for sensor in sensors):
        raise NotApplicableError("the axis unit is only assumed; give --unit nm or --kind libs")
    shares: dict[str, float] = {}
    for sensor in sensors:
        wavelengths, importance = explanation.axes[sensor][0].values, explanation.importance[sensor]
        top, mean = (
            np.argsort(-importance)[:_CHANNELS],
            case.outcome.parts.inputs[sensor].domain.mean,
        )
        found = identify_lines(wavelengths, mean, wavelengths[top].tolist())
        for weight, matches in zip(importance[top], found, strict=True):
            for name, share in [(m.element, m.share) for m in matches] or [("No line", 1.0)]:
                shares[name] = shares.get(name, 0.0) + weight * share
    if not (total := sum(shares.values())):
        raise NotApplicableError("the model does not use the LIBS spectra")
    ranked = sorted(shares, key=lambda name: -shares[name])
    own = shares.get(symbol, 0.0) / total
    others = [name for name in ranked if name not in (symbol, "No line")][:3]
    warning = (
        f"The model of {target.name} hardly uses lines of {symbol} ({own:.0%} of its importance)"
        + f", and leans on {listing(others)}" * bool(others)
        + f". It may only recognise the kind of sample, and fail where {symbol} varies by itself."
    )
    shown = dict.fromkeys([symbol, *ranked[:6]])
    table = [
        ["Element", "Share"],
        *([name, f"{shares.get(name, 0) / total:.0%}"] for name in shown),
    ]
    caption = f"Whose lines the {_CHANNELS} most important channels lie on, weighted by SHAP."
    warnings = [warning] * bool(own < _LEAST_SHARE)
    return Exhibit("The analyte's own lines", caption, (), table, {"share": own}, warnings)
