"""The Saha–Boltzmann plot, as the classical way to a plasma's temperature."""

from collections.abc import Sequence

import numpy as np

from spectrail.errors import InputError
from spectrail.evidence.case import Case, NotApplicableError
from spectrail.evidence.exhibit import Exhibit
from spectrail.evidence.plasma_figures import boltzmann_figure
from spectrail.physics.atomic import atomic_number
from spectrail.physics.boltzmann import saha_boltzmann_plot
from spectrail.spectra.arrays import spread_out

_SAMPLES = 9


def saha_boltzmann(case: Case, elements: Sequence[str] = (), density: float | str = "") -> Exhibit:
    """`density` is in cm⁻³, or names the column that holds it."""
    held, (sensor, channels) = case.outcome.held_out, next(iter(case.problem.channels.items()))
    if not elements or not density:
        raise NotApplicableError("it needs the settings elements and density")
    if channels.kind != "libs" or not channels.axis or not held.ids or held.target.unit != "K":
        raise NotApplicableError("it needs a test set of LIBS spectra, and a target in K")
    if not channels.axis.has_known_unit:
        raise NotApplicableError("the axis unit is only assumed; give --unit nm or --kind libs")
    ids = case.dataset.samples.ids
    in_column = isinstance(density, str)
    cells = case.dataset.column(str(density)).cells if in_column else (str(density),) * len(ids)
    for element in elements:
        atomic_number(element)
    densities = dict(zip(ids, cells, strict=True))
    table: list[list[str | float | None]] = [
        ["Sample", "Reference", "The model", "The plot", "Lines"]
    ]
    figures, errors = [], []
    for sample in np.argsort(held.truth)[spread_out(len(held.ids), _SAMPLES)]:
        name, row = held.ids[sample], np.flatnonzero(held.owners == sample)[:1]
        spectrum = {s: block[row] for s, block in held.blocks.items()}
        reference, predicted = held.truth[sample], case.predictor.scores(spectrum).item()
        try:
            plot = saha_boltzmann_plot(
                channels.axis.values, spectrum[sensor][0], elements, float(densities[name])
            )
        except InputError:
            table.append([name, reference, predicted, None, None])
            continue
        table.append([name, reference, predicted, plot.temperature, int(plot.used.sum())])
        figures.append(boltzmann_figure(plot, name))
        errors.append(plot.temperature - reference)
    caption = (
        "Single test spectra, with their electron density given, which the model does without. "
        "The slope through the isolated lines is −1 / kT. A dash: too few such lines."
    )
    rmse = float(np.sqrt(np.mean(np.square(errors)))) if errors else None
    shown = [figures[i] for i in spread_out(len(figures), 2)]
    return Exhibit("Saha–Boltzmann plot", caption, shown, table, {"rmse": rmse})
