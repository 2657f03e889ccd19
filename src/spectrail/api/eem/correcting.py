"""Corrections that need other measurements, in the order of Murphy et al., Anal. Methods (2013)."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from spectrail.api import datasets
from spectrail.api.eem.reading import changed, on_axes, read_eems
from spectrail.api.reading import read
from spectrail.errors import InputError, listing, suggest
from spectrail.physics import fluorescence
from spectrail.preprocess.eem import without_scatter
from spectrail.spectra import Axis, Spectra
from spectrail.spectra.arrays import Array, mean_by
from spectrail.spectra.labels import is_number
from spectrail.spectra.table import as_cell

#: Above this absorbance, in and out together, the correction errs by more than 5%
#: (Kothawala et al., Limnol. Oceanogr. Methods 11 (2013) 616).
_TOO_DARK = 1.5
#: An absorbance spectrum that ends below this, per cm, is taken to stay there.
_CLEAR = 0.05
WIDTHS = ("rayleigh", "raman", "rayleigh2", "raman2", "shift")
#: What a blank's file has in common with its samples' files.
_SHARED_OPTIONS = ("ceiling", "decimal", "separator", "encoding", "variable", "workspace")


def correct(
    *sources: Any,
    blank: Any = None,
    blank_for: str | None = None,
    absorbance: Any = None,
    path_length: float = 1.0,
    excitation_factors: Any = None,
    emission_factors: Any = None,
    raman_units: bool = False,
    raman_area: float | str | None = None,
    dilution: float | str | None = None,
    scatter: str | None = None,
    **options: Any,
) -> Spectra:
    """EEMs on one grid, with each correction that is asked for; `notes` says what was done.

    In order: the instrument's factors, the inner-filter effect (`absorbance`, measured over
    `path_length` cm), the `blank`, Raman units (from the blank, or a `raman_area`), `dilution` and
    `scatter` (a fill of `Descatter`, whose widths are options here). `blank_for` is the column
    that names each sample's blank, or `mean`; without it, a list of blanks has one in each of the
    samples' folders. `raman_area` and `dilution` are a number or a column.
    """
    given = list(blank) if isinstance(blank, list | tuple) else [blank] * (blank is not None)
    if blank_for is None and (sessions := _sessions(sources, given)):
        alike = {"absorbance": absorbance, "path_length": path_length, "dilution": dilution}
        alike |= {"excitation_factors": excitation_factors, "emission_factors": emission_factors}
        alike |= {"raman_units": raman_units, "raman_area": raman_area, "scatter": scatter}
        return read_eems([correct(*own, blank=its, **alike, **options) for its, own in sessions])
    widths = take_widths(options)
    if widths and not scatter:
        raise InputError("Scatter widths need --scatter interpolate, zero or missing.")
    if not given and (blank_for or (raman_units and raman_area is None)):
        raise InputError("--blank-for and --raman-units need the blank: give --blank FILE.")
    others = *given, absorbance, excitation_factors, emission_factors
    spectra = read_eems(sources, but=others, **options)
    ex, em = spectra.axes
    factors = np.outer(_factors(excitation_factors, ex), _factors(emission_factors, em))
    values, notes = spectra.values * factors, []
    if excitation_factors is not None or emission_factors is not None:
        notes.append("Multiplied by the instrument's correction factors.")
    if absorbance is not None:
        absorbed = read(absorbance, workspace=options.get("workspace"))
        values *= _inner_filter(spectra, absorbed, path_length, notes)
    if given:
        blanks = read_eems(given, **{k: options[k] for k in _SHARED_OPTIONS if k in options})
        if blank_for is None and max(len(given), len(blanks.samples)) > 1:
            raise InputError(
                f"There are several blanks ({listing(blanks.samples.ids, 3)}). Name the column "
                "that says whose is which, with --blank-for COL, or give --blank-for mean."
            )
        values -= _matched(spectra, _on_grid(blanks, spectra), blank_for) * factors
        notes.append(f"Subtracted the blank ({listing(blanks.samples.ids, 3)}).")
    if raman_area is not None or raman_units:
        if raman_area is not None:
            areas = _numbers(spectra, raman_area, "--raman-area")
        else:
            areas = _raman_areas(spectra, blanks, blank_for, excitation_factors, emission_factors)
        values /= areas[:, None, None]
        notes.append(f"In Raman units, by an area of {listing(dict.fromkeys(areas.round(3)), 3)}.")
    if dilution is not None:
        values *= _numbers(spectra, dilution, "--dilution")[:, None, None]
        notes.append("Multiplied by the dilution factor.")
    if scatter:
        values = without_scatter(values, ex.values, em.values, fill=scatter, **widths)
        notes.append(f"Removed the scatter ({scatter}), and zeroed all below the Rayleigh line.")
    # A simulator's truth is that of the uncorrected matrices.
    return replace(changed(spectra, values, *notes), truth={})


def correct_to(
    *sources: Any, out: str | Path | None = None, name: str | None = None, **settings: Any
) -> dict[str, Any]:
    """`correct`, into a new folder in the stored format, a dataset version or both."""
    if not out and not name:
        raise InputError("Say where the corrected EEMs go: --out FOLDER, --name DATASET, or both.")
    spectra, version = correct(*sources, **settings), None
    if out:
        datasets.write_spectra(spectra, Path(out))
    if name:
        note, workspace = " ".join(spectra.notes), settings.get("workspace")
        version = datasets.add(spectra, name=name, note=note, replace=True, workspace=workspace)[0]
    return {
        "shape": list(spectra.values.shape),
        "axes": [axis.summary() for axis in spectra.axes],
        "sum": float(np.nansum(spectra.values)),
        "notes": list(spectra.notes),
        "out": out and str(Path(out).resolve()),
        "dataset": version and version.reference,
    }


def _sessions(sources: Sequence[Any], blanks: list[Any]) -> list[tuple[Any, list[Any]]]:
    """Each blank with the sources in its folder, if every folder of several has its own blank."""
    if len(blanks) < 2 or not all(isinstance(each, str | Path) for each in (*sources, *blanks)):
        return []

    def folder(source: Any) -> Path:
        path = Path(source).expanduser().resolve()
        return path if path.is_dir() else path.parent

    if sorted(map(folder, blanks)) != sorted(set(map(folder, sources))):
        return []
    return [(its, [each for each in sources if folder(each) == folder(its)]) for its in blanks]


def take_widths(options: dict[str, Any]) -> dict[str, Any]:
    """Remove the scatter's settings from the options, and return those that are set."""
    return {key: value for key in WIDTHS if (value := options.pop(key, None)) is not None}


def _factors(source: Any, axis: Axis, positions: Array | None = None) -> Array:
    positions = axis.values if positions is None else positions
    if source is None:
        return np.ones(len(positions))
    curve = read(source)
    if curve.values.shape[:-1] != (1,):
        raise InputError(f"{source} should hold a wavelength and one factor in each row.")
    found = fluorescence.values_at(curve.values[0], curve.axes[0].values, positions, 0)
    if not (found > 0).all():
        raise InputError(
            f"{source} spans {curve.axes[0]}, and lacks a positive factor at "
            f"{positions[~(found > 0)][0]:g} nm. Complete it, or crop with --{axis.name} LO HI."
        )
    return found


def _on_grid(blanks: Spectra, spectra: Spectra) -> Spectra:
    try:
        return on_axes(blanks, spectra.axes)
    except InputError:
        theirs, ours = (" × ".join(map(str, each.axes)) for each in (blanks, spectra))
        raise InputError(
            f"The blank ({theirs}) does not cover the samples ({ours}), or is much coarser. "
            "Crop them with --excitation LO HI and --emission LO HI."
        ) from None


def _cells(spectra: Spectra, column: str) -> list[str]:
    """A column's cell for each spectrum."""
    if spectra.sensor.rows.find(column):
        return list(spectra.sensor.rows[column].cells)
    of_sample = dict(zip(spectra.samples.ids, spectra.column(column).cells, strict=True))
    return [of_sample[sample] for sample in spectra.ids]


def _numbers(spectra: Spectra, given: float | str, option: str) -> Array:
    text = as_cell(given)
    cells = [text] * len(spectra.ids) if is_number(text) else _cells(spectra, text)
    for sample, cell in zip(spectra.ids, cells, strict=True):
        if not (is_number(cell) and float(cell) > 0):
            raise InputError(f'{option} is "{cell}" for {sample}, not a number above zero.')
    return np.array(cells, dtype=float)


def _by_id(others: Spectra, values: Array, wanted: list[str], spectra: Spectra, what: str) -> Array:
    """The mean of the `values` under each wanted id."""
    names, owners = np.unique(others.ids, return_inverse=True)
    row_of = {str(name): row for row, name in enumerate(names)}
    for sample, name in zip(spectra.ids, wanted, strict=True):
        if name not in row_of:
            raise InputError(f'There is no {what} "{name}", for {sample}. {suggest(name, row_of)}')
    return mean_by(values, owners)[[row_of[name] for name in wanted]]


def _matched(spectra: Spectra, blanks: Spectra, rule: str | None) -> Array:
    """Each spectrum's blank."""
    if rule not in (None, "mean"):
        return _by_id(blanks, blanks.values, _cells(spectra, str(rule)), spectra, "blank")
    mean = blanks.values.mean(axis=0, dtype=float)
    return np.broadcast_to(mean, (len(spectra.ids), *mean.shape))


def _raman_areas(spectra: Spectra, blanks: Spectra, rule: str | None, *curves: Any) -> Array:
    """From the blank's own grid, which the samples' crop does not touch."""
    ex, em = blanks.axes
    at, (low, high) = fluorescence.RAMAN_EXCITATION, fluorescence.RAMAN_RANGE
    scans = fluorescence.emission_scan(
        _matched(spectra, blanks, rule), ex.values, em.values, at, low, high
    )
    scans *= _factors(curves[0], ex, np.array([at])) * _factors(
        curves[1], em, np.arange(low, high + 1)
    )
    if not ((areas := np.asarray(np.trapezoid(scans))) > 0).all():
        raise InputError(
            f"The blank has no Raman band at {at} nm excitation and {low}–{high} nm emission. "
            "Use a blank from which nothing was subtracted, or give --raman-area."
        )
    return areas


def _inner_filter(spectra: Spectra, absorbed: Spectra, path: float, notes: list[str]) -> Array:
    where = listing(absorbed.sources, 2) or "The absorbance"
    if len(absorbed.axes) != 1 or absorbed.sensor.signal not in ("absorbance", "unknown"):
        raise InputError(f"{where} should hold absorbance spectra, one for each sample.")
    if not path > 0:
        raise InputError(f"--path-length must be above zero, in cm, not {path:g}.")
    alone = len(spectra.samples) == len(absorbed.samples) == 1
    wanted = [absorbed.ids[0]] * len(spectra.ids) if alone else list(spectra.ids)
    nm = absorbed.axes[0].positions_in("nm")
    curves = _by_id(absorbed, absorbed.values, wanted, spectra, "absorbance spectrum") / path
    ex, em = (axis.values for axis in spectra.axes)
    needed, found = np.r_[ex, em], []
    for sample, curve in zip(spectra.ids, curves, strict=True):
        known = [i for i in np.argsort(nm) if np.isfinite(curve[i])]
        # Emission below the shortest excitation holds no fluorescence, so needs no absorbance.
        starts = bool(known) and nm[known[0]] <= ex[0] + 2
        if not starts or (nm[known[-1]] < needed.max() and curve[known[-1]] > _CLEAR):
            raise InputError(
                f"{where}: the absorbance of {sample} does not cover {ex[0]:g}–{needed.max():g} "
                "nm. Measure that range, or crop with --excitation LO HI and --emission LO HI."
            )
        found.append(np.interp(needed, nm[known], curve[known]))
    factors = fluorescence.inner_filter_factors(*np.split(np.array(found), [len(ex)], axis=1))
    dark = (factors > 10 ** (_TOO_DARK / 2)) & (em > ex[:, None])
    largest = factors.max(where=~dark & (em > ex[:, None]), initial=1)
    notes.append(
        f"Corrected the inner-filter effect ({path:g} cm path), by factors up to {largest:.3g}."
    )
    if dark.any():
        names = dict.fromkeys(spectra.ids[row] for row in np.flatnonzero(dark.any(axis=(1, 2))))
        notes.append(
            f"Cells with an absorbance above {_TOO_DARK} cannot be corrected, and are missing: "
            f"dilute {listing(names)}."
        )
    return np.where(dark, np.nan, factors)
