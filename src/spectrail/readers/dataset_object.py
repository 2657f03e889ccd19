"""PLS_Toolbox DataSet objects, flattened into named arrays.

`label`, `axisscale` and `class` are cell arrays of shape (n_modes, 2, n_sets): each set holds its
content and its name. Mode 0 is the samples. `include` lists the indices, from 1, not excluded.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from spectrail.readers.headings import names_an_axis
from spectrail.readers.text import parse_number
from spectrail.spectra.arrays import Array

_EEM_MODES = {"excitation": r"\bex(c\w*)?\b", "emission": r"\bem(i\w*)?\b"}


def flatten_dataset_object(name: str, fields: Mapping[str, Any]) -> Iterator[tuple[str, Array]]:
    """Yield the data as `name`, and its metadata under the keys that `read_arrays` expects."""
    if not isinstance(data := fields["data"], np.ndarray) or data.dtype == object:
        return
    sample_mode = int(data.ndim == 2 and _is_transposed(fields))
    yield name, data.T if sample_mode else data
    if data.ndim == 3:
        for mode in (1, 2):
            for positions, title in _get_sets(fields, "axisscale", mode)[:1]:
                for role, pattern in _EEM_MODES.items():
                    if re.search(pattern, title, re.IGNORECASE):
                        yield f"{name}.{role}", positions
    else:
        yield from _flatten_variables(name, fields, 1 - sample_mode)
    sample_count = data.shape[sample_mode] if data.ndim > 1 else 1
    for key, cells in _flatten_samples(fields, sample_mode, sample_count):
        yield f"{name}.{key}", cells


def _is_transposed(fields: Mapping[str, Any]) -> bool:
    titles = [[title for _, title in _get_sets(fields, "axisscale", mode)] for mode in (0, 1)]
    return any(map(names_an_axis, titles[0])) and not titles[1]


def _flatten_variables(
    name: str, fields: Mapping[str, Any], mode: int
) -> Iterator[tuple[str, Array]]:
    scales = _get_sets(fields, "axisscale", mode)
    for labels, title in _get_sets(fields, "label", mode)[:1]:
        yield f"{name}.names", labels
        positions = [parse_number(str(label)) for label in labels.ravel()]
        if None not in positions:
            scales.append((np.array(positions), title))
    # One set may number the channels beside another that holds their positions.
    scales.sort(key=lambda scale: scale[0].ravel()[0] == 1)
    for scale, title in scales[:1]:
        yield f"{name}.axis", scale
        mode_titles = [str(text) for text, _ in _get_sets(fields, "title", mode)]
        yield f"{name}.axis_name", np.array(title or "".join(mode_titles[:1]))


def _flatten_samples(
    fields: Mapping[str, Any], mode: int, sample_count: int
) -> Iterator[tuple[str, Array]]:
    for index, (labels, title) in enumerate(_get_sets(fields, "label", mode)):
        yield f"column.{title or f'label {index + 1}'}" if index else "ids", labels
    for index, (scale, title) in enumerate(_get_sets(fields, "axisscale", mode)):
        yield f"column.{title or f'scale {index + 1}'}", scale
    for index, (codes, title) in enumerate(_get_sets(fields, "class", mode)):
        default_title = f"class {index + 1}" if index else "class"
        yield f"column.{title or default_title}", _decode_classes(codes, fields, mode, index)
    for indices, _ in _get_sets(fields, "include", mode)[:1]:
        if indices.size < sample_count:
            is_included = np.isin(np.arange(1, sample_count + 1), indices)
            yield "column.included", np.where(is_included, "yes", "no")


def _decode_classes(codes: Array, fields: Mapping[str, Any], mode: int, index: int) -> Array:
    """Replace codes by the names in `classlookup`: (n_modes, n_sets) tables of (code, name)."""
    try:
        table = fields["classlookup"][mode]
        if not _is_class_table(table):
            table = table[index]
        names = {float(code): str(label) for code, label in table}
    except LookupError, TypeError, ValueError:
        return codes
    return np.array([names.get(float(code), f"{code:g}") for code in codes.ravel()])


def _is_class_table(cells: Any) -> bool:
    return len(cells) > 0 and len(cells[0]) == 2 and isinstance(cells[0][1], str)


def _get_sets(fields: Mapping[str, Any], field: str, mode: int) -> list[tuple[Array, str]]:
    """Return (content, name) of each non-empty set of a mode."""
    try:
        contents, titles = fields[field][mode][:2]
    except LookupError, TypeError, ValueError:
        return []
    # The reader squeezes out the third dimension when there is one set.
    if not isinstance(titles, list):
        contents, titles = [contents], [titles]
    return [
        (np.asarray(content), title.strip() if isinstance(title, str) else "")
        for content, title in zip(contents, titles, strict=True)
        if np.size(content)
    ]
