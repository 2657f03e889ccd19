"""What headings say: channel positions, units and signals."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from spectrail.readers.notation import Notation, in_ascii
from spectrail.spectra.arrays import Array
from spectrail.spectra.axis import RAMAN_SHIFT, Axis
from spectrail.spectra.table import fold_name

_UNITS = {
    "nm": r"nm|nanomet\w+",
    "um": r"[uμ]m|micron\w*|micromet\w+",
    "cm-1": r"cm ?(\^|\*\*)?[({]?[-−–._]?1|1 ?/ ?cm|(inverse|reciprocal|per)[ _]c(m|entimet\w+)",
    "keV": r"kev",
}
#: Quantities that have one unit. A unit symbol in the same heading takes precedence.
_WAVENUMBER = re.compile(r"wave[ _]?num|wellenzahl|nombre d.onde|raman[ _]?shift|^wn$")
_WAVELENGTH = re.compile(r"wave[ _]?len|wellenl|longueur d|longitud de|lambda|λ|^(wl|wvl)$")
#: Units that `Axis` cannot convert.
_OTHER_UNIT = re.compile(
    r"[(\[/_, ] ?(m?ev|[kmgt]?hz|å|ang|[aå]ngstr[oö]e?ms?|2 ?theta|m/z)[)\]]?$|\(a\)$|\[a\]$"
)
_TIME = re.compile(
    r"((elapsed|acq\w*|rel\w*)\W+)?(time|zeit|temps|seconds|minutes)\b.*|t ?[(\[/].*"
)
_UNIT_STATEMENT = re.compile(
    r"\W*(x[\W_]*(axis)?[\W_]*(units?|label)?|(axis[\W_]*)?units?|wave\w*([\W_]units?)?"
    r"|raman shift)\W+(in )?(?P<unit>[^\d\W][^\d]{0,25}1?|1 ?/ ?cm)\W*"
)
_SIGNALS = {
    "absorbance": r"abs|absorbances?|absorbanz|extinktion|od|log ?\(? ?1/[rt]",
    "reflectance": r"reflectances?|refl|reflexion|% ?r",
    "transmittance": r"transmittances?|transmission|% ?t",
    "intensity": r"intensity|intensities|intensität|counts",
}
_AXIS_NAME = re.compile(
    r"wave.*|wellen.*|longueur.*|longitud.*|(lambda|λ|wl|wvl|wn|x|axis|energy|pixel|channel)\b.*"
)
_CHANNEL = re.compile(
    r"(?P<prefix>[^\W\d]{1,14}[ ._]?|)"
    r"(?P<number>-?(?:[1-9]\d{0,2}(?:,\d{3}\.\d+|\.\d{3},\d+|['’ \xa0\u202f]\d{3}(?:[.,]\d+)?)"
    r"|[0-9]+(?:[.,][0-9]+)?(?:[eE][-+]?[0-9]+)?))"
    r"[ ._]*[(\[]?(?P<unit>(?i:nm|[uµμ]m|kev|ppm|cm ?\^?[-−⁻._]?[1¹]|1/cm)|)[)\]]?"
)
_BARE = re.compile(r"[0-9]+([.,][0-9]+)?([eE][-+]?[0-9]+)?")
_SPOILT = re.compile(r"(?i:nan|n/a|-?inf(inity)?|#[a-z/0]+[!?]|#n/a)|(?=.*\d\d)[\d.,OolI]+")
_WITH_UNIT = re.compile(r"(.+?) ?[(\[]([^()\[\]]{1,20})[)\]]")


def _named(text: str, patterns: dict[str, str]) -> str | None:
    text = fold_name(text)
    found = [
        name
        for name, pattern in patterns.items()
        if re.search(rf"(?<![^\W\d_])({pattern})(?![^\W\d_])", text)
    ]
    return found[0] if len(found) == 1 else None


def unit_in(text: str) -> str | None:
    """The axis unit that a heading such as `Wavelength (nm)` states."""
    return _named(text, _UNITS) or ("cm-1" if _WAVENUMBER.search(fold_name(text)) else None)


def find_unit_statement(lines: Sequence[str]) -> str:
    """Return the first title line that states only the axis unit, such as `X units: cm-1`."""
    statements = (line for line in lines if _UNIT_STATEMENT.fullmatch(fold_name(line)))
    return next((line for line in statements if unit_in(line)), "")


def is_time_heading(heading: str) -> bool:
    return bool(_TIME.fullmatch(fold_name(heading).replace("_", " ")))


def apply_axis_heading(axis: Axis, heading: str) -> Axis:
    """Apply what `heading` states of the axis: its unit, its quantity, or both."""
    text = fold_name(heading)
    if axis.assumed and (unit := unit_in(heading)):
        axis = replace(axis, unit=unit, name="", assumed=False)
    if not axis.assumed:
        is_shift = axis.unit == "cm-1" and re.search(r"raman|shift|\brel\b", text)
        return replace(axis, name=RAMAN_SHIFT) if is_shift else axis
    if re.fullmatch(r"(x|δ|delta|f[12]|.*shift)?\W*ppm\W*", text):
        return replace(axis, unit="ppm", name="", assumed=False)
    if _OTHER_UNIT.search(text) or is_time_heading(heading):
        return replace(axis, unit="index", name=heading)
    if re.match(r"(pixel|channel)s?\b", text):
        return replace(axis, unit="index", name="")
    if _WAVELENGTH.search(text) and axis.unit in ("nm", "um"):
        return replace(axis, implied=True)
    return axis


def signal_in(text: str) -> str:
    return _named(text, _SIGNALS) or "unknown"


def names_an_axis(heading: str) -> bool:
    return bool(_AXIS_NAME.fullmatch(fold_name(heading).replace("_", " ")) or unit_in(heading))


def split_unit(heading: str) -> tuple[str, str]:
    """`Fat (%)` as its name and its unit."""
    heading = " ".join(heading.split())
    match = _WITH_UNIT.fullmatch(heading)
    return (match[1], match[2].strip()) if match else (heading, "")


def is_spoilt_position(heading: str, positions: Array) -> bool:
    """Whether a heading next to these positions was one of them: `#REF!`, `118O`, `ca. 1100`."""
    if _SPOILT.fullmatch(heading):
        return True
    reach = 3 * np.abs(np.diff(positions)).max()
    numbers = np.array(re.findall(r"[0-9]{3,}", heading), dtype=float)
    return bool((np.abs(numbers[:, None] - positions[[0, -1]]) <= reach).any())


def counts_up(positions: Array) -> bool:
    """Whether these are just 0, 1, 2… or 1, 2, 3…"""
    return bool(positions[0] in (0, 1) and (np.diff(positions) == 1).all())


def looks_like_axis(positions: Array) -> bool:
    """Whether nearly all steps resemble their neighbours, as those of measured values do not."""
    if len(positions) < 3 or not np.isfinite(positions).all():
        return False
    for order in (positions, np.sort(positions))[: 1 + (len(positions) > 7)]:
        steps = np.diff(order)
        one_way = max((steps > 0).mean(), (steps < 0).mean())
        low, high = np.sort(np.abs([steps[:-1], steps[1:]]), axis=0)
        if one_way >= 0.9 and (high <= (2.1 if order is positions else 1.1) * low).mean() >= 0.7:
            return True
    return False


@dataclass(frozen=True)
class Channels:
    """Neighbouring headings of one form, such as `1100`, `1100 nm` or `X1100`."""

    span: range
    numbers: list[str]
    prefix: str
    unit: str | None

    @cached_property
    def positions(self) -> Array:
        """Near enough to judge a layout by, whichever the decimal mark turns out to be."""
        return Notation(".").positions(self.numbers, "")


def channel_runs(headings: Sequence[str]) -> list[Channels]:
    """Every run of headings that may be channels, longest first."""
    if all(map(_BARE.fullmatch, headings)):
        return [Channels(range(len(headings)), list(headings), "", None)] if headings else []
    matches = [_CHANNEL.fullmatch(in_ascii(heading)) for heading in headings]
    runs, start = [], 0
    for prefix, group in groupby(matches, key=lambda m: m["prefix"].casefold() if m else None):
        members = list(group)
        if prefix is not None:
            found = [match for match in members if match]
            suffix = found[len(found) // 2]["unit"]
            unit = "ppm" if suffix.casefold() == "ppm" else unit_in(suffix or prefix)
            numbers = [match["number"] for match in found]
            runs.append(Channels(range(start, start + len(found)), numbers, prefix, unit))
        start += len(members)
    return sorted(runs, key=lambda run: -len(run.span))
