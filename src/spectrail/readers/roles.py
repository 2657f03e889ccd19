"""Spectra that are stages of one measurement (dark, reference, target, result), not samples."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from spectrail.errors import InputError, listing
from spectrail.readers.headings import signal_in
from spectrail.readers.options import ReadOptions
from spectrail.spectra.arrays import Array
from spectrail.spectra.kind import MAX_PROCESSED_VALUE
from spectrail.spectra.table import fold_name

#: In order of precedence: "dark reference" is a dark, and "reflectance SD" an uncertainty.
_ROLE_WORDS = {
    "uncertainty": r"sd|stdev|stddev|deviation|sigma|err|error|uncertainty",
    "result": r"reflectances?|refl|reflect|reflexion|transmittances?|transmission|trans"
    r"|absorbances?|absorbanz|abs|processed|corrected|subtracted|ratio",
    "dark": r"dark|dunkel|noir|black|background|bkg|bg",
    "reference": r"ref|réf|reference|référence|referenz|white|weiss|blanc|wr|panel|lamp",
    "target": r"target|tgt|sample|probe|[eé]chantillon|raw"
    r"|signal|scope|measurement|intensity|counts"
    r"|(ir)?radiance",
}
_FILLER_WORDS = r"spectrum|spectra|current|scan|value|data|dn|rad|irrad|norm|mean|std|percent|pct"
_VOCABULARY = re.compile("|".join([*_ROLE_WORDS.values(), _FILLER_WORDS]))
_UNIT_SUFFIX = re.compile(
    r"[(\[](%|-|a\.? ?u\.?|arb[. a-z]*|adu|cts|cnts?|cps|unitless|m?v"
    r"|[^()\[\]]*/[^()\[\]]*)[)\]]"
)
#: Role words that also name samples: white bread, ABS plastic, a trans isomer, Sigma's product.
_AMBIGUOUS_WORD = re.compile(
    rf"\b({_ROLE_WORDS['dark']}|{_ROLE_WORDS['reference']}|abs|trans|processed|sd|sigma)\b"
)
#: A spectrum this many times larger or smaller than every sample is another quantity.
_MIN_SCALE_RATIO = 2.5
_BACKGROUND_ROLES = ("dark", "reference")


class Role(NamedTuple):
    #: A key of `_ROLE_WORDS`, or "" for a name without a role.
    name: str
    #: The rest of the heading, such as "leaf 1" of `leaf1_ref`.
    stem: str


class Selection(NamedTuple):
    indices: list[int]
    #: Shape (len(indices), n_channels).
    values: Array
    signal: str


def parse_role(heading: str) -> Role:
    text = fold_name(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading))
    if re.fullmatch(r"% ?[rt]|[rt] ?\(?%\)?", text):
        return Role("result", "")
    words = re.findall(r"[^\W\d_]+|\d+", _UNIT_SUFFIX.sub("", text))
    for name, pattern in _ROLE_WORDS.items():
        if any(re.fullmatch(pattern, word) for word in words):
            return Role(name, " ".join(w for w in words if not _VOCABULARY.fullmatch(w)))
    return Role("", text)


def has_role(heading: str) -> bool:
    role = parse_role(heading)
    return bool(role.name) and not role.stem


def is_background(heading: str) -> bool:
    return has_role(heading) and parse_role(heading).name in _BACKGROUND_ROLES


def is_processed(heading: str) -> bool:
    return parse_role(heading) == ("result", "")


def select_row_roles(
    ids: Sequence[str], values: Array, options: ReadOptions, where: str, notes: list[str]
) -> Selection | None:
    """Like `select_roles`, but one sample called "Reference" or "Dark" among others is a sample."""
    candidates = {sample_id for sample_id in ids if not re.search(r"\d", sample_id)}
    roles = [parse_role(sample_id).name for sample_id in candidates if has_role(sample_id)]
    if len(set(roles)) > 1 and (
        len(roles) == len(set(ids)) or set(_BACKGROUND_ROLES) <= set(roles)
    ):
        return select_roles(ids, values, options, where, notes)
    return None


def select_roles(
    headings: Sequence[str], values: Array, options: ReadOptions, where: str, notes: list[str]
) -> Selection | None:
    """Return the processed spectra among `values`, or None if every row of it is a sample.

    Raises InputError, naming `--variable`, if there are roles but no unambiguous result.
    """
    variable = fold_name(options.variable or "")
    if variable == "all" or len(headings) < 2:
        return None
    roles = _assign_roles(headings)
    if not _has_stages(headings, roles, values):
        has_quantity_symbols = {"R", "T"} <= set(headings) <= {"R", "T", "A"}
        if not (has_quantity_symbols or _contains_ratio(values)):
            return None
        headings = [heading or f"spectrum {index + 1}" for index, heading in enumerate(headings)]
        roles = [""] * len(values)
    groups: dict[str, list[int]] = defaultdict(list)
    for index, role in enumerate(roles):
        groups[role].append(index)
    samples = sorted(groups[""] + groups["target"])
    results = [i for i in groups["result"] if options.signal in (None, signal_in(headings[i]))]
    results = results or groups["result"]
    dark_count, reference_count = len(groups["dark"]), len(groups["reference"])
    can_correct = bool(samples) and max(dark_count, reference_count) == 1
    # Software that writes every column fills those of other modes with a constant.
    has_placeholder = any(np.ptp(values[index]) == 0 for index in results)
    # Without a dark or reference, "milk raw" and "milk processed" can be two samples.
    may_be_samples = not (dark_count or reference_count) and any(
        parse_role(headings[index]).stem and "processed" in fold_name(headings[index])
        for index in results
    )
    if not (variable or has_placeholder or may_be_samples):
        if len({signal_in(headings[index]) for index in results}) == 1 and not groups[""]:
            return _select(results, headings, values, where, notes)
        if can_correct and dark_count == reference_count == len(samples) and not groups[""]:
            variable = "corrected"
        elif set(roles) <= {"", "target", "uncertainty"} and groups["uncertainty"]:
            variable = "samples"
    named = [
        index
        for index, heading in enumerate(headings)
        if variable in (fold_name(heading), signal_in(heading)) and variable != "unknown"
    ]
    if named:
        return _select(named, headings, values, where, notes)
    if variable == "samples" and samples:
        return _select(samples, headings, values, where, notes)
    if variable == "corrected" and can_correct:
        return _correct(samples, groups, values, options.signal, where, notes)
    example = next((index for index in results + samples if np.ptp(values[index]) != 0), 0)
    choices = [f'--variable "{headings[example]}" (or another) to read one']
    if can_correct:
        choices.append(f"--variable corrected for {_format_correction(groups)}")
    if 1 < len(samples) < len(headings):
        choices.append("--variable samples to leave out the other spectra")
    raise InputError(
        f"{where}: {listing(headings)} look like different quantities, such as dark, reference and "
        f"target, rather than samples. Give {'; '.join(choices)}; or --variable all if each is a "
        "sample."
    )


def _assign_roles(headings: Sequence[str]) -> list[str]:
    """A heading with other words has a role only beside a like-named target or result."""
    parsed = list(map(parse_role, headings))
    by_stem: dict[str, set[str]] = defaultdict(set)
    for role in parsed:
        # A heading without a role is the target of `leaf1_dark` or `leaf1 SD`.
        stem = role.stem if role.name else " ".join(re.findall(r"[^\W\d_]+|\d+", role.stem))
        by_stem[stem].add(role.name or "target")
    stems = {
        stem for stem, names in by_stem.items() if len(names) > 1 and names & {"target", "result"}
    }
    return [role.name if not role.stem or role.stem in stems else "" for role in parsed]


def _has_stages(headings: Sequence[str], roles: Sequence[str], values: Array) -> bool:
    """Whether some spectra are not samples. Beside named samples, ambiguous words need evidence."""
    stages = [index for index, role in enumerate(roles) if role not in ("", "target")]
    if not stages or len({parse_role(heading).name for heading in headings}) < 2:
        return False
    if all(roles) or not all(_AMBIGUOUS_WORD.search(fold_name(headings[i])) for i in stages):
        return True
    magnitudes = np.nan_to_num(np.abs(values), posinf=0).mean(axis=1)
    sample_magnitudes = np.delete(magnitudes, stages)
    low, high = sample_magnitudes.min(), sample_magnitudes.max()
    is_counts = bool((values > MAX_PROCESSED_VALUE).any())
    for index in stages:
        # Among counts, a dark or reference only has to be the weakest or strongest spectrum.
        margin = 1 if is_counts and roles[index] in _BACKGROUND_ROLES else _MIN_SCALE_RATIO
        if not low / margin <= magnitudes[index] <= high * margin:
            return True
    return False


def _contains_ratio(values: Array) -> bool:
    """Whether one of 3 or 4 spectra is the dark-corrected ratio of two others, or its −log10."""
    if len(values) not in (3, 4) or values.shape[1] < 10:
        return False
    with np.errstate(all="ignore"):
        for result, target, reference, *dark in permutations(values):
            offset = dark[0] if dark else 0
            ratio = (target - offset) / (reference - offset)
            if result.std() <= 0.02 * abs(result.mean()):
                continue
            forms = (ratio, 100 * ratio, -np.log10(ratio))
            if any(np.isclose(result, form, rtol=2e-3).mean() > 0.9 for form in forms):
                return True
    return False


def _select(
    indices: list[int], headings: Sequence[str], values: Array, where: str, notes: list[str]
) -> Selection:
    omitted = [heading for index, heading in enumerate(headings) if index not in indices]
    notes.append(
        f"{where}: read {listing((headings[index] for index in indices), 3)}, and not "
        f"{listing(omitted)}; --variable selects another."
    )
    signals = {signal_in(headings[index]) for index in indices}
    return Selection(indices, values[indices], signals.pop() if len(signals) == 1 else "unknown")


def _correct(
    indices: list[int],
    groups: dict[str, list[int]],
    values: Array,
    signal: str | None,
    where: str,
    notes: list[str],
) -> Selection:
    dark = values[groups["dark"]] if groups["dark"] else 0
    corrected = values[indices] - dark
    formula = _format_correction(groups)
    if groups["reference"]:
        with np.errstate(all="ignore"):
            corrected = corrected / (values[groups["reference"]] - dark)
            if signal == "absorbance":
                corrected = -np.log10(corrected)
                formula = f"−log10 of {formula}"
        corrected[np.isinf(corrected)] = np.nan
    notes.append(f"{where}: the values are {formula}; --variable selects a column as it is.")
    return Selection(indices, corrected, "unknown" if groups["reference"] else "intensity")


def _format_correction(groups: dict[str, list[int]]) -> str:
    if not groups["reference"]:
        return "sample − dark"
    return "(sample − dark) ÷ (reference − dark)" if groups["dark"] else "sample ÷ reference"
