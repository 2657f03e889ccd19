"""The chosen peaks side by side for each class, and how their weighted averages part classes."""

from typing import Any, cast

import numpy as np

from spectrail.evidence.case import Case, NotApplicableError
from spectrail.evidence.classes.choice import channel_names, choices_of, require_classes
from spectrail.evidence.exhibit import Exhibit, Figure, Series
from spectrail.selection.peaks import PeakSelector, gaussian_weights, separation

_MOST_LINES, _WIDTHS = 10, 40


def peak_images(case: Case) -> Exhibit:
    classes = require_classes(case)
    choice = choices_of(case, PeakSelector, "the step informative-lines or tallest-peaks")[0]
    selector, labels = cast(PeakSelector, choice.selector), case.problem.row_truth.argmax(axis=1)
    if not selector.neighbours:
        raise NotApplicableError("it needs peaks with neighbours")
    images = selector.images(choice.inputs(case))[:, :_MOST_LINES]
    chosen = choice.chosen[:_MOST_LINES]
    names = channel_names(case, choice.sensor, chosen)

    sigmas, curves = np.linspace(0.2, selector.neighbours + 1, _WIDTHS), []
    weights = gaussian_weights(selector.neighbours, sigmas.tolist())
    table: list[list[Any]] = [["Line", "ζ of its height", "Best σ", "ζ there"]]
    for line, channel in enumerate(chosen):
        zetas = np.median(separation(images[:, line] @ weights.T, labels), axis=0)
        curves.append(Series(names[channel], sigmas, np.log10(zetas.clip(1e-6))))
        table.append([names[channel], zetas[0], sigmas[zetas.argmax()], zetas.max()])

    # A gap after each line lifts the pen.
    gapped = np.pad(images, ((0, 0), (0, 0), (0, 1)), constant_values=np.nan)
    size = gapped.shape[2]
    x = (np.arange(gapped[0].size) - selector.neighbours) / size + 1
    means = [
        Series(classes[label], x, gapped[labels == label].mean(axis=0).ravel())
        for label in np.unique(labels)
    ]
    figures = [
        Figure("Each class's mean image", "Line, as in the table", "Signal", means),
        Figure("Separation over the weights' width", "σ (channels)", "log₁₀ ζ", curves),
    ]
    caption = (
        "ζ = (μ₁ − μ₂)² / (σ₁² + σ₂²) of a line's Gaussian weighted average on the training "
        "spectra, as the median over all pairs of classes."
    )
    return Exhibit("Peak images", caption, figures, table)
