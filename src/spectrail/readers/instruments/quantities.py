"""Axis units and signals, parsed from the labels that instrument software writes."""

import re
import unicodedata
from typing import NamedTuple

from spectrail.spectra.axis import RAMAN_SHIFT

#: In order of precedence: a unit symbol overrides the default unit of a quantity's name.
#: None marks a unit that `Axis` does not support.
_UNIT_PATTERNS = (
    ("cm-1", r"cm ?(\^|\*\*)?[({]?-1|1 ?/ ?cm"),
    ("um", r"\b[uμ]m\b|micromet|micron"),
    ("nm", r"\bnm\b|nanomet"),
    ("keV", r"\bkev\b"),
    ("ppm", r"\bppm\b"),
    (None, r"\bm?ev\b|\b[kmgt]?hz\b|[åa]ngstr|[(\[][åa][)\]]"),
    ("cm-1", r"wave ?number|raman"),
    ("nm", r"wavelength"),
    ("index", r"pixel|channel"),
)
#: In order of precedence: "Absolute Irradiance" is no absorbance, "-log Reflect." no reflectance.
_SIGNAL_PATTERNS = (
    ("intensity", r"irrad"),
    ("absorbance", r"^a$|^abs(?!olute)|log(10)? ?\(?1/[rt]|^- ?log"),
    ("transmittance", r"^%?t$|transmi|percent t"),
    ("reflectance", r"^%?r$|reflect|tgt\W*/\W*ref"),
    ("intensity", r"^int\b|intens|count|\b(cnt|cts|rad|dn)\b|radiance|fluoresc|^scope"),
    ("intensity", r"^(sample|dark|ref|reference)$"),
)


class AxisLabel(NamedTuple):
    #: None if the unit has to be inferred from the positions.
    unit: str | None
    #: Empty for the unit's default name.
    name: str = ""
    assumed: bool = False


def parse_axis_label(label: str, *, is_raman: bool = False) -> AxisLabel:
    """Parse an axis heading or unit. An unsupported unit becomes the name of an `index` axis.

    With `is_raman`, cm-1 denotes a Raman shift even if `label` does not say so.
    """
    text = unicodedata.normalize("NFKC", label).replace("−", "-").strip().lower()
    if not re.search(r"[^\W\d_]", text):
        return AxisLabel(None)
    unit = next((unit for unit, pattern in _UNIT_PATTERNS if re.search(pattern, text)), None)
    if unit is None:
        return AxisLabel("index", text[1:-1] if text[0] + text[-1] in ("[]", "()") else text)
    if unit == "cm-1" and (is_raman or re.search(r"raman|shift|\brel\b", text)):
        return AxisLabel(unit, RAMAN_SHIFT)
    return AxisLabel(unit)


def infer_signal(label: str) -> str:
    text = label.strip().lower()
    matches = (signal for signal, pattern in _SIGNAL_PATTERNS if re.search(pattern, text))
    return next(matches, "unknown")
