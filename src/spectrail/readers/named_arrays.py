"""Spectra among the named arrays of an npz or MATLAB file."""

import re
from collections.abc import Mapping
from functools import reduce
from itertools import chain
from pathlib import Path

import numpy as np

from spectrail.encoding import decode_text
from spectrail.errors import InputError, count, listing, suggest
from spectrail.readers.assemble import assemble, one_sample
from spectrail.readers.axes import ascending
from spectrail.readers.embedded_axis import split_embedded_axis
from spectrail.readers.headings import (
    apply_axis_heading,
    looks_like_axis,
    signal_in,
    split_unit,
    unit_in,
)
from spectrail.readers.ids import find_id_column, id_rank
from spectrail.readers.options import ReadOptions
from spectrail.readers.roles import has_role, is_background, is_processed
from spectrail.spectra import Axis, Column, Spectra
from spectrail.spectra.arrays import Array, spread_out
from spectrail.spectra.rows import blocks_of
from spectrail.spectra.table import as_cell

_SPECTRA = re.compile(r"x|spectra|spectrum|spec|spc|eems?|data|values", re.IGNORECASE)
_AXIS = re.compile(
    r"(x_?)?axis\w*|wave\w*|lambda|wl|wn|wvl|freqs?|nm|raman_?shifts?", re.IGNORECASE
)
_AXIS_UNIT = re.compile(r"(\w+\.)?((x|axis|wave\w*?)_?)?units?|x_?label", re.IGNORECASE)
_EEM_AXES = {
    "excitation": re.compile(r"ex(c|citation)?_?(ax|axis|nm|wl|wave\w*)?", re.IGNORECASE),
    "emission": re.compile(r"em(ission)?_?(ax|axis|nm|wl|wave\w*)?", re.IGNORECASE),
}
_LABELS = re.compile(r"y|labels?|targets?", re.IGNORECASE)
_LABEL_NAMES = re.compile(r"(y|label|target)s?_?names?", re.IGNORECASE)


def read_arrays(arrays: Mapping[str, Array], path: Path, options: ReadOptions) -> Spectra:
    """An array's own metadata may come as `NAME.axis`, `.axis_name`, `.ids` and `.names`."""
    notes: list[str] = []
    where = path.name
    name = _find_spectra(arrays, where, options.variable)
    values = np.atleast_2d(arrays[name])
    values = values if values.dtype == np.float32 else values.astype(np.float64, copy=False)
    if any(np.isinf(block).any() for _, block in blocks_of(values)):
        values = np.where(np.isinf(values), np.nan, values)
    others = {key: array for key, array in arrays.items() if key != name}
    vectors = {
        key: a.ravel() for key, a in others.items() if a.size and max(a.shape, default=1) == a.size
    }
    if values.ndim == 3:
        vectors |= {k.removeprefix(f"{name}."): v for k, v in vectors.items()}
        values, axes, used = _with_eem_axes(values, vectors, where, notes)
        used += [f"{name}.{key}" for key in used]
    else:
        values, axes, used = _with_axis(values, name, vectors, where, options.layout, notes)
        if "coordinate" in vectors:
            others["coordinate"] = vectors["coordinate"]
    columns = _columns({k: a for k, a in others.items() if k not in used}, len(values), name)
    if excluded := columns.get("included", Column(())).cells.count("no"):
        notes.append(
            f"{where}: {name} marks {count(excluded, 'sample')} as excluded. They are read too, "
            'with "no" in the column "included".'
        )
    unused = [k for k, v in vectors.items() if is_background(k) and len(v) == values.shape[-1]]
    if unused:
        columns = {key: column for key, column in columns.items() if key not in unused}
        notes.append(f"{where}: {name} is read as it is, not corrected by {listing(unused)}.")
    if unread := [k for k, a in others.items() if _may_be_spectra(a) and a.shape[-1] > 30]:
        notes.append(f"{where}: read {name}; --variable selects another ({listing(unread)}).")
    asked = options.id
    if not asked and "group" in columns and all(id_rank(key) is None for key in columns):
        asked = "group"
    id_column = find_id_column(columns, asked, where)
    spectra = assemble(
        values, axes, columns, id_column, where=where, signal=signal_in(name), notes=notes
    )
    if len(values) == 1 and not id_column:
        return one_sample(spectra, as_cell(path.stem))
    return spectra


def _is_numeric(array: Array) -> bool:
    return array.dtype.kind in "fiu" and array.size > 0


def _may_be_spectra(array: Array) -> bool:
    return _is_numeric(array) and array.ndim in (2, 3) and max(array.shape) < array.size


def _find_spectra(arrays: Mapping[str, Array], where: str, asked: str | None) -> str:
    if asked:
        if asked not in arrays:
            raise InputError(f'{where} has no array "{asked}". {suggest(asked, arrays)}')
        if not _is_numeric(arrays[asked]) or arrays[asked].ndim not in (1, 2, 3):
            raise InputError(f'{where}: "{asked}" is not an array of spectra.')
        return asked
    found = [k for k, a in arrays.items() if _may_be_spectra(a) and not _LABELS.fullmatch(k)]
    usual = [k for k, a in arrays.items() if _SPECTRA.fullmatch(k) and _is_numeric(a)]
    usual = [k for k in usual if k in found or (not found and arrays[k].ndim in (1, 2))]
    found = usual or [key for key in found if max(arrays[key].shape[1:]) > 3]
    processed = [k for k, a in arrays.items() if _is_numeric(a) and is_processed(k)]
    if len(processed) == 1 and not usual and all(map(has_role, found)):
        return processed[0]
    if not found:
        raise InputError(
            f"{where} holds no numeric matrix of spectra. It has: {listing(arrays, 20) or 'none'}. "
            "Name a single spectrum with --variable. Cell arrays, MATLAB tables and batch DataSets "
            "are not supported: save the spectra as one matrix."
        )
    if len(found) > 1:
        shapes = (f"{key} ({' × '.join(map(str, arrays[key].shape))})" for key in found)
        raise InputError(f"{where} holds {listing(shapes)}. Name the spectra with --variable.")
    return found[0]


def _with_axis(
    values: Array,
    name: str,
    vectors: dict[str, Array],
    where: str,
    layout: str | None,
    notes: list[str],
) -> tuple[Array, tuple[Axis, ...], list[str]]:
    """Orient `values` and find their axis. Adds a matrix's own "coordinate" to `vectors`."""
    numeric = {key: v.astype(np.float64) for key, v in vectors.items() if _is_numeric(v)}
    key = _find_axis_vector(values, name, numeric, where, layout)
    if key is not None:
        positions = numeric[key]
        if not layout and len(values) == values.shape[1] and key != f"{name}.axis":
            raise InputError(f"{where}: {name} is square. Give --layout rows or --layout columns.")
        if layout == "columns" or values.shape[1] != len(positions):
            values = values.T
        if len(values) > 1 and np.allclose(values[0], positions):
            values = values[1:]
            notes.append(f"{where}: the first vector of {name} repeats {key}, and is left out.")
    elif embedded := split_embedded_axis(values, layout, f"{where}: {name}", notes):
        positions, values = embedded.positions, embedded.values
        if embedded.coordinates is not None:
            vectors["coordinate"] = embedded.coordinates
    else:
        values = values.T if layout == "columns" else values
        positions = np.arange(1.0, values.shape[1] + 1)
        notes.append(
            f"{where} has no axis for {name}: each row is a spectrum of numbered channels."
        )
    axis, values = ascending(positions, values, None, where, notes)
    if key is None:
        return values, (axis,), []
    unit_keys = [f"{name}.axis_name", *filter(_AXIS_UNIT.fullmatch, vectors)]
    headings = [str(vectors[k][0]) for k in unit_keys if k in vectors and vectors[k].size == 1]
    axis = reduce(apply_axis_heading, [*headings, key.rpartition(".")[2]], axis)
    return values, (axis,), [key, *unit_keys]


def _find_axis_vector(
    values: Array, name: str, numeric: Mapping[str, Array], where: str, layout: str | None
) -> str | None:
    own = [key for key in numeric if key.rpartition("_")[0] == name or key == f"{name}.axis"]
    named = [key for key in own if key.endswith("axis") or unit_in(key)]
    named = named or [key for key in numeric if _AXIS.fullmatch(key.rpartition(".")[2])]
    channel_count = values.shape[0 if layout == "columns" else 1]
    sizes = (channel_count,) if layout else values.shape
    fitting = [key for key in named if len(numeric[key]) in sizes]
    if named and not fitting:
        raise InputError(
            f"{where}: {named[0]} has {len(numeric[named[0]])} positions, which does not fit "
            f"{name} ({len(values)} × {values.shape[1]})."
        )
    unnamed = (k for k, v in numeric.items() if len(v) == channel_count and looks_like_axis(v))
    return next(chain(fitting, unnamed), None)


def _with_eem_axes(
    values: Array, vectors: Mapping[str, Array], where: str, notes: list[str]
) -> tuple[Array, tuple[Axis, ...], list[str]]:
    keys = [
        key
        for pattern in _EEM_AXES.values()
        for key in [k for k, v in vectors.items() if pattern.fullmatch(k) and _is_numeric(v)][:1]
    ]
    sizes = tuple(len(vectors[key]) for key in keys)
    orders = [(0, 1, 2), (0, 2, 1), (2, 0, 1), (2, 1, 0)]
    order = next((o for o in orders if (values.shape[o[1]], values.shape[o[2]]) == sizes), None)
    if order is None:
        raise InputError(
            f'{where}: matrices of shape {values.shape} need arrays "ex" and "em" that fit them.'
        )
    values, axes = values.transpose(order), []
    if sizes[0] == sizes[1]:
        # drEEM and others put emission first. Nothing shines well below its excitation.
        dark = vectors[keys[1]] < vectors[keys[0]][:, None] - 15.0
        light = np.abs(np.nan_to_num(values[spread_out(len(values), 20)])).sum(axis=0)
        turned = light[dark].sum() > 3 * light.T[dark].sum()
        values, first = (values.swapaxes(1, 2), "emission") if turned else (values, "excitation")
        notes.append(f"{where}: the matrices are square, and taken to have {first} first.")
    for key, role in zip(keys, _EEM_AXES, strict=True):
        positions = vectors[key].astype(np.float64)
        axis, values = ascending(positions, values.swapaxes(1, 2), "nm", where, notes)
        axes.append(Axis(axis.values, "nm", role, axis.joins))
    return values, tuple(axes), keys


def _columns(arrays: Mapping[str, Array], rows: int, spectra: str) -> dict[str, Column]:
    """Every array with one value for each spectrum, and each column of the label matrices."""
    listed = next((a for key, a in arrays.items() if _LABEL_NAMES.fullmatch(key)), None)
    found: dict[str, Array] = {}
    for key, array in arrays.items():
        if (
            _LABEL_NAMES.fullmatch(key)
            or key.endswith((".names", ".axis", ".axis_name"))
            or not array.ndim
        ):
            continue
        names = arrays.get(f"{key}.names", listed if _LABELS.fullmatch(key) else None)
        if array.size == rows and (names is None or names.size != 1):
            own_name = key.removeprefix(f"{spectra}.column.")
            found["id" if key == f"{spectra}.ids" else own_name] = array.ravel()
        elif (
            array.ndim <= 2
            and rows in array.shape
            and (names is not None or _LABELS.fullmatch(key))
        ):
            table = (array if len(array) == rows else array.T).reshape(rows, -1).T
            if names is None or names.size != len(table):
                names = np.array([f"{key}{number + 1}" for number in range(len(table))])
            found.update(zip(map(str.strip, names.ravel().astype(str)), table, strict=True))
    columns = {}
    for heading, cells in found.items():
        name, unit = split_unit(heading)
        texts = cells
        if cells.dtype.kind == "S":
            texts = np.array([decode_text(cell).text for cell in cells])
        columns[heading if name in columns else name] = Column.of(texts, unit)
    return columns
