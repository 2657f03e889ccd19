"""The Saha–Boltzmann plot as a figure."""

import numpy as np

from spectrail.evidence.exhibit import Figure, Series
from spectrail.physics.boltzmann import SahaBoltzmannPlot


def boltzmann_figure(plot: SahaBoltzmannPlot, name: str) -> Figure:
    ends = np.array([plot.energies.min(), plot.energies.max()])
    series = [Series("", ends, plot.intercept + plot.slope * ends, "guide")] + [
        Series(title, plot.energies[rows], plot.ordinates[rows], "points", labels=labels)
        for title, rows in (("Lines in the fit", plot.used), ("Outliers", ~plot.used))
        if (labels := [plot.lines[row] for row in np.flatnonzero(rows)])
    ]
    title = f"{name}: {plot.temperature:,.0f} ± {plot.error:,.0f} K"
    return Figure(title, "Energy above the neutral ground (eV)", "ln(I λ / g A)", series)
