"""Naming the elements and lines in LIBS spectra."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from spectrail.api.reading import read
from spectrail.api.study_data import default_name
from spectrail.errors import InputError
from spectrail.evaluate.screen import Screen
from spectrail.evidence.exhibit import Exhibit, axis_figures
from spectrail.evidence.plasma_figures import boltzmann_figure
from spectrail.files import write_text
from spectrail.physics.boltzmann import saha_boltzmann_plot
from spectrail.physics.exports import load_atomic_data
from spectrail.physics.identify import identify_lines, line_label, rank_elements
from spectrail.physics.peaks import find_peaks
from spectrail.report.exhibits_page import render_exhibits
from spectrail.workspace import Workspace
from spectrail.workspace.layout import slug

_MOST_PEAKS = 30


def identify(
    *sources: Any,
    at: Sequence[float] = (),
    density: float | None = None,
    elements: Sequence[str] = (),
    atomic_files: Sequence[str] = (),
    out: str | Path | None = None,
    workspace: str | Path | None = None,
    **options: Any,
) -> dict[str, Any]:
    """The elements in the mean spectrum, and the lines `at` some wavelengths or its main peaks.

    With an electron `density` in cm⁻³, also the Saha–Boltzmann temperature, from the lines of the
    `elements` given or else of all that are found.
    """
    if not np.isfinite([*at, density or 0]).all():
        raise InputError("--at and --density must be finite numbers.")
    spectra, atomic = read(*sources, workspace=workspace, **options), load_atomic_data(atomic_files)
    if len(spectra.axes) != 1 or spectra.axes[0].unit != "nm":
        raise InputError(f"Naming lines takes one axis in nm, not {spectra!r}.")
    axis = spectra.axes[0]
    if not len(usable := spectra.values[np.array(Screen().faults(spectra.values)) == ""]):
        raise InputError("Every spectrum is flat or has missing values.")
    mean = usable.mean(axis=0, dtype=float)
    peaks = find_peaks(axis.values, mean)
    positions = list(at) or peaks.positions[np.argsort(-peaks.prominences)[:_MOST_PEAKS]].tolist()
    matches = identify_lines(axis.values, mean, positions, atomic=atomic)
    lines = [
        {
            "position": position,
            "assignment": line_label(own) or None,
            "candidates": list(map(asdict, own)),
        }
        for position, own in zip(positions, matches, strict=True)
    ]
    found = [
        {**asdict(match), "tentative": match.tentative}
        for match in rank_elements(axis.values, mean, atomic=atomic)
    ]
    marks = [(p, str(own[0])) for p, own in zip(positions, matches, strict=True) if own]
    figures = axis_figures("Mean spectrum", [axis], {"": mean}, "Intensity", marks=marks)
    result: dict[str, Any] = {"elements": found, "lines": lines, "temperature": None}
    exhibits = [
        Exhibit("Elements", "By their share of the peaks.", figures, element_table(result)),
        Exhibit(
            "Lines", "A blend names each line with a fifth of the signal.", (), line_table(result)
        ),
    ]
    if density:
        sure = list(elements) or [each["element"] for each in found if not each["tentative"]]
        plot = saha_boltzmann_plot(axis.values, mean, sure, density, atomic=atomic)
        result["temperature"] = {"value": plot.temperature, "error": plot.error, "unit": "K"}
        caption = "Right only for an optically thin plasma and a response-corrected spectrum."
        exhibits.append(Exhibit("Saha–Boltzmann plot", caption, [boltzmann_figure(plot, "Mean")]))
    name = default_name(spectra)
    path = Workspace.at(workspace).page(f"lines-{slug(name)}.html", out)
    write_text(path, render_exhibits(f"Lines in {name}", spectra.notes, exhibits))
    return {**result, "plot": str(path)}


def element_table(result: dict[str, Any]) -> list[list[Any]]:
    return [["Element", "Share", "Evidence"]] + [
        [each["element"], f"{each['share']:.1%}", "tentative" if each["tentative"] else "clear"]
        for each in result["elements"]
    ]


def line_table(result: dict[str, Any]) -> list[list[Any]]:
    return [["Position", "Line"]] + [
        [f"{line['position']:.2f} nm", line["assignment"] or "none found"]
        for line in result["lines"]
    ]
