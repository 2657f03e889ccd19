"""A dataset's PARAFAC model: validated, drawn, and written for other programs."""

import hashlib
import warnings
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from spectrail.api.eem.correcting import take_widths
from spectrail.api.eem.indexing import owners_of
from spectrail.api.eem.reading import changed, read_eems
from spectrail.api.study_data import default_name
from spectrail.errors import InputError, count, listing, suggest
from spectrail.evidence.exhibit import Exhibit, Figure, Image, Series
from spectrail.evidence.fluorescence import components as drawn
from spectrail.files import staged, write_csv, write_text
from spectrail.physics.scatter import RAYLEIGH, dark_mask
from spectrail.preprocess.eem import Parafac, without_scatter
from spectrail.preprocess.eem.validation import components_present, leverages
from spectrail.readers.instruments import openfluor
from spectrail.report.exhibits_page import render_exhibits
from spectrail.spectra import Spectra
from spectrail.spectra.arrays import Array, mean_by
from spectrail.spectra.store import content_hash
from spectrail.version import __version__
from spectrail.workspace import Workspace
from spectrail.workspace.layout import slug


def parafac(
    *sources: Any,
    components: int | str = "auto",
    most: int = 8,
    starts: int = 8,
    normalize: bool = True,
    group: str | None = None,
    drop: Sequence[str] = (),
    presence: float = 0.05,
    seed: int = 0,
    out: str | Path | None = None,
    workspace: str | Path | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Fit EEMs without their scatter, and write a page, CSV files and an OpenFluor file.

    Samples of one `group` stay in one half when validating. A component is present in a sample if
    it reaches `presence` times the tallest one. The widths of `Descatter` are options here.
    """
    if out and Path(out).exists() and (Path(out).is_file() or any(Path(out).iterdir())):
        raise InputError(f"{out} already exists. Name a new folder.")
    if not 0 <= presence <= 1:
        raise InputError(f"--presence is a share from 0 to 1, not {presence:g}.")
    model = Parafac(components, starts, normalize, True, most, random_state=seed)
    model.check()
    widths = take_widths(options)
    spectra = _prepared(read_eems(sources, workspace=workspace, **options), drop, widths)
    (ex, em), owners = (axis.values for axis in spectra.axes), owners_of(spectra)
    units = np.array(spectra.samples.ids)
    if group:
        named = np.array(spectra.column(group).cells)
        units = np.where(named == "", np.char.add("sample ", units), np.char.add("group ", named))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        scores = model.fit(spectra.values, groups=units[owners]).transform(spectra.values)
    residuals = spectra.values - model.inverse_transform(scores)
    samples = _samples(spectra, scores, residuals, presence)
    cautions = [str(each.message) for each in caught] + _cautions(model, spectra.ids)
    cautions += _unseen(spectra)

    name, loadings = default_name(spectra), (model.excitation_, model.emission_)
    notes = [
        f"{count(model.n_components_, 'component')} explain {model.explained_:.3%} of "
        f"{count(len(samples), 'sample')}{', normalised' * normalize}, outside the scatter.",
        *spectra.notes,
    ]
    exhibits = [
        replace(drawn.components_exhibit(ex, em, loadings), warnings=cautions),
        drawn.validation_exhibit(model.validation_),
        _fit_exhibit(ex, em, residuals, samples),
    ]
    key = f"{content_hash(spectra)}{model.get_params()}{group}{presence}".encode()
    own = f"parafac-{slug(name)}-{hashlib.sha256(key).hexdigest()[:8]}"
    folder = Path(out).resolve() if out else Workspace.at(workspace).create().pages / own
    if out or not folder.exists():
        with staged(folder) as draft:
            write_text(
                draft / "parafac.html", render_exhibits(f"PARAFAC of {name}", notes, exhibits)
            )
            _write_tables(draft, name, ex, em, model, samples)
    return {
        "count": model.n_components_,
        "explained": model.explained_,
        "components": drawn.describe_components(ex, em, loadings),
        "validation": [
            asdict(each) | {"outliers": [spectra.ids[row] for row in each.outliers]}
            for each in model.validation_
        ],
        "samples": samples,
        "notes": notes,
        "warnings": cautions,
        "out": str(folder),
        "page": str(folder / "parafac.html"),
    }


def _prepared(spectra: Spectra, drop: Sequence[str], widths: dict[str, Any]) -> Spectra:
    """Scatter, and cells that are zero in every EEM (blanked), are missing."""
    for sample in set(drop) - set(spectra.samples.ids):
        raise InputError(f'--drop: no sample "{sample}". {suggest(sample, spectra.samples.ids)}')
    ex, em = (axis.values for axis in spectra.axes)
    values = without_scatter(spectra.values, ex, em, fill="missing", **widths)
    lit = ~dark_mask(ex, em, widths.get("rayleigh", RAYLEIGH))
    measured = np.nan_to_num(values) != 0
    values[:, lit & ~measured.any(axis=0)] = np.nan
    usable = measured.any(axis=(1, 2)) & ~np.isin(spectra.ids, list(drop))
    if not usable.any():
        raise InputError("No EEM is left that holds anything outside the scatter.")
    kept = {spectra.ids[row] for row in np.flatnonzero(usable)}
    gone = [sample for sample in spectra.samples.ids if sample not in kept]
    notes = [f"Left out, as asked or as empty: {listing(gone)}."] if gone else []
    spectra = changed(spectra, values, *notes)
    sensors = dict.fromkeys(spectra.sensors, spectra.sensor.take(np.flatnonzero(usable)))
    return replace(spectra, sensors=sensors, samples=spectra.select(kept).samples)


def _samples(
    spectra: Spectra, scores: Array, residuals: Array, presence: float
) -> list[dict[str, Any]]:
    owners = owners_of(spectra)
    scores = mean_by(scores, owners)
    left, whole = (
        mean_by(np.nansum(m**2, axis=(1, 2)), owners) for m in (residuals, spectra.values)
    )
    leverage = leverages(scores)
    present = components_present(scores, presence)
    return [
        {
            "id": sample,
            "scores": scores[row].tolist(),
            "components": int(present[row]),
            "unexplained": float(left[row] / whole[row]),
            "leverage": float(leverage[row]),
        }
        for row, sample in enumerate(spectra.samples.ids)
    ]


def _cautions(model: Parafac, ids: Sequence[str]) -> list[str]:
    size, cautions = model.n_components_, []
    (chosen,) = (each for each in model.validation_ if each.components == size)
    if chosen.objection:
        cautions.append(
            f"The model of {count(size, 'component')} is not validated: {chosen.objection}."
        )
    elif model.n_components == "auto" and chosen is model.validation_[-1]:
        cautions.append(f"No count above {size} was tried: that takes more samples, or --most.")
    # An outlier's own component is often what keeps the next count from validating.
    near = [each for each in model.validation_ if each.components <= size + 1]
    if odd := dict.fromkeys(ids[row] for each in near for row in each.outliers):
        cautions.append(f"A component may rest on {listing(odd)} alone. Try again with --drop.")
    return cautions


def _unseen(spectra: Spectra) -> list[str]:
    """Wavelengths at which no fluorescence was measured, so that the model knows nothing."""
    measured, cautions = (np.nan_to_num(spectra.values) != 0).any(axis=0), []
    for axis, seen in zip(spectra.axes, (measured.any(axis=1), measured.any(axis=0)), strict=True):
        if not seen.all():
            unseen = axis.select(~seen)
            spans = listing((axis.span(*unseen.values[p][[0, -1]]) for p in unseen.segments()), 3)
            cautions.append(
                f"The {axis.name} at {spans} has only scatter or empty cells, so its loadings are "
                "zero. Narrow the scatter's widths if the instrument allows."
            )
    return cautions


def _fit_exhibit(ex: Array, em: Array, residuals: Array, samples: list[dict[str, Any]]) -> Exhibit:
    leverage, unexplained, ids = (
        [s[key] for s in samples] for key in ("leverage", "unexplained", "id")
    )
    points = Series("", np.array(leverage), 100 * np.array(unexplained), "points", labels=ids)
    typical = np.sqrt(np.ma.masked_invalid(residuals**2).mean(axis=0).filled(np.nan))
    figures = [
        Figure("Samples", "Leverage", "Unexplained (%)", [points]),
        Figure(
            "Residuals", drawn.EM_TITLE, drawn.EX_TITLE, image=Image(em, ex, typical), shade="RMS"
        ),
    ]
    caption = "A diagonal in the residuals calls for wider scatter; a peak, for another component."
    return Exhibit("What is left", caption, figures)


def _write_tables(
    folder: Path, name: str, ex: Array, em: Array, model: Parafac, samples: list[dict[str, Any]]
) -> None:
    names = [f"C{number}" for number in range(1, model.n_components_ + 1)]
    more = ("components", "unexplained", "leverage")
    rows = [[sample["id"], *sample["scores"], *(sample[key] for key in more)] for sample in samples]
    write_csv(folder / "scores.csv", [["sample_id", *names, *more], *rows])
    for mode, nm, loadings in (
        ("excitation", ex, model.excitation_),
        ("emission", em, model.emission_),
    ):
        write_csv(
            folder / f"{mode}.csv", [["wavelength (nm)", *names], *np.c_[nm, loadings].tolist()]
        )
    (chosen,) = (each for each in model.validation_ if each.components == len(names))
    check = "core consistency" if chosen.split_half is None else "split-half analysis"
    fields = {
        "name": name,
        "toolbox": f"Spectrail {__version__}",
        "nSample": str(len(samples)),
        "constraints": "non-negative",
        "validation": "" if chosen.objection else check,
        "preprocess": "scatter region excised" + ", samples normalised" * model.normalize,
    }
    both = model.excitation_, model.emission_
    write_text(folder / "openfluor.txt", openfluor.as_text(ex, em, both, fields))
