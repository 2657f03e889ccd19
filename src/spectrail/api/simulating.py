"""Running a simulator's design, with the files that it names."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from spectrail.api import datasets
from spectrail.api.reading import read
from spectrail.api.spreading import spreading
from spectrail.api.studies import DESIGN_PATH_KEYS, is_study_file, with_paths_from
from spectrail.errors import InputError, suggest
from spectrail.readers.plain_table import read_plain_table
from spectrail.simulate import (
    DESIGNS,
    AnyDesign,
    EemDesign,
    NirDesign,
    simulate_eem,
    simulate_libs,
    simulate_nir,
)
from spectrail.spectra import Spectra
from spectrail.spectra.labels import is_number
from spectrail.spread import Spread, in_turn
from spectrail.study.settings_file import read_settings, validate
from spectrail.workspace.layout import Location


def simulated(
    design: str | Path | Mapping[str, Any] | AnyDesign, *, workspace: Location = None
) -> Spectra:
    """Spectra from a design or its YAML file. Their `truth` says what lies where."""
    return run_design(as_design(design), workspace)[0]


def as_design(design: str | Path | Mapping[str, Any] | AnyDesign) -> AnyDesign:
    if isinstance(design, AnyDesign):
        return design
    where = "The design"
    if not isinstance(design, Mapping):
        path, where = Path(design), str(design)
        design = with_paths_from(path.parent, read_settings(path), DESIGN_PATH_KEYS)
    if (kind := str(design.get("kind", "libs"))) not in DESIGNS:
        raise InputError(f'{where}: there is no kind "{kind}". {suggest(kind, DESIGNS)}')
    return validate(DESIGNS[kind], design, where)


def run_design(
    design: AnyDesign, workspace: Location, spread: Spread = in_turn
) -> tuple[Spectra, dict[str, float]]:
    """The spectra, with their truth, and each species' share of its element."""
    recorded = design.model_dump(mode="json", exclude_defaults=True)
    if isinstance(design, EemDesign):
        spectra = simulate_eem(design)
        return replace(spectra, truth={**spectra.truth, "design": {**recorded, "kind": "eem"}}), {}
    if isinstance(design, NirDesign):
        libs, ion_fractions = (
            run_design(design.libs, workspace, spread) if design.libs else (None, {})
        )
        spectra = simulate_nir(design, libs)
        return replace(spectra, truth={**spectra.truth, "design": recorded}), ion_fractions
    table = design.composition_table
    simulation = simulate_libs(
        design,
        measured=read(design.measured, workspace=workspace) if design.measured else None,
        compositions=read_plain_table(Path(table)) if table else None,
        spread=spread,
    )
    truth = {**simulation.truth, "design": recorded}
    return replace(simulation.spectra, truth=truth), simulation.ion_fractions


def simulate_to(
    what: str,
    *,
    out: str | None,
    name: str | None,
    workspace: str | None,
    composition: str | None,
    address: str | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Simulate one plasma, a kind's defaults or a design file, into a file or a version."""
    given = {key: value for key, value in settings.items() if value not in (None, ())}
    plasma: dict[str, Any] = {k: given.pop(k) for k in ("temperature", "density") if k in given}
    if is_study_file(what):
        if composition or plasma:
            raise InputError(f"The plasmas are those of {what}: change them there.")
        stated = as_design(what)
        design = as_design(stated.model_dump(exclude_unset=True) | given | {"kind": stated.kind})
    elif what in DESIGNS and what != "libs" and not (composition or plasma):
        design = as_design({"kind": what, **given})
    elif what == "libs" and composition:
        draws = {"seed": given.pop("seed", None), "augmentations": given.pop("samples", 1)}
        part: dict[str, Any] = {"composition": _amounts(composition), **plasma, **draws}
        design = as_design({"parts": [part], **given})
    else:
        raise InputError(
            f"Give a design file, or one of {', '.join(DESIGNS)}. "
            "Only libs takes, and needs, a --composition such as Cr=50,Al=50."
        )
    if not out and not name:
        raise InputError("Say where the spectra go: --out PATH, --name DATASET, or both.")
    with spreading(address) as spread:
        spectra, ion_fractions = run_design(design, workspace, spread)
    if out:
        datasets.write_spectra(spectra, Path(out))
    version = (
        datasets.add(spectra, name=name, replace=True, workspace=workspace)[0] if name else None
    )
    return {
        "shape": list(next(iter(spectra.sensors.values())).values.shape),
        "ion_fractions": ion_fractions,
        "notes": list(spectra.notes),
        "out": out and str(Path(out).resolve()),
        "dataset": version and version.reference,
    }


def _amounts(text: str) -> dict[str, str]:
    pairs = [[word.strip() for word in part.split("=")] for part in text.split(",")]
    if any(len(pair) != 2 for pair in pairs) or len({pair[0] for pair in pairs}) < len(pairs):
        raise InputError(f'--composition is "{text}". Name each part once, as in Cr=50,Al=49.5.')
    amounts = {name: amount.removesuffix("%").strip() for name, amount in pairs}
    for name in (name for name, amount in amounts.items() if not is_number(amount)):
        raise InputError(f'--composition: the amount of {name} is "{amounts[name]}", not a number.')
    return amounts
