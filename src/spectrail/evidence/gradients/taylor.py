"""Taylor spectra at three roots, and how well each linearisation holds."""

import numpy as np

from spectrail.evidence.case import Case
from spectrail.evidence.exhibit import Exhibit, Figure, Series, diagonal
from spectrail.evidence.gradients.subject import Subject
from spectrail.explain.integrated import integrated_gradients
from spectrail.explain.prototypes import outputs_of
from spectrail.explain.taylor import prototype_roots, taylor_terms, zero_roots


def taylor_spectra(case: Case) -> Exhibit:
    subject = Subject.of(case)
    net, question = subject.net, subject.question
    group_means = np.empty(question.spectra.shape)
    for rows in case.groups().values():
        group_means[rows] = question.spectra[rows].mean(axis=0)
    empty = zero_roots(net, question)
    roots = {
        "mean": ("The group's mean spectrum", group_means),
        "zero": ("An empty spectrum", empty),
        "prototype": ("A prototype that predicts 0", prototype_roots(net, question)),
    }
    outputs = outputs_of(net, question.spectra, question.directions)
    table: list[list[str | float]] = [["Root", "Output at the root", "RMS residual"]]
    figures, points, metrics = [], [], {}
    for key, (name, root) in roots.items():
        terms, at_root = (
            taylor_terms(net, question, root),
            outputs_of(net, root, question.directions),
        )
        linearised = at_root + terms.sum(axis=1)
        metrics[f"{key}_residual"] = residual = float(np.sqrt(((linearised - outputs) ** 2).mean()))
        table.append([name, float(at_root.mean()), residual])
        points.append(Series(name, outputs, linearised, "points", labels=case.ids))
        # Around a group's own mean the terms cancel, so it is their size that shows.
        curve, title = (np.abs(terms), "Mean |term|") if key == "mean" else (terms, "Mean term")
        drawn = {name: subject.on_channels(curve.mean(axis=0))}
        figures += case.figures(f"Root: {name[0].lower()}{name[1:]}", drawn, title)
    at_empty = outputs_of(net, empty, question.directions)
    gaps = at_empty + integrated_gradients(net, question).sum(axis=1) - outputs
    metrics["integrated_residual"] = residual = float(np.sqrt((gaps**2).mean()))
    table.append(["Integrated gradients, from an empty spectrum", float(at_empty.mean()), residual])
    series = [diagonal(outputs), *points]
    against = Figure("Linearised against the net", "The net's output", "Linearised", series)
    caption = (
        "Each channel's first-order term, gradient × distance from a root. The residual is what "
        "the terms leave of the net's output; a group is a level of the target, or a class."
    )
    return Exhibit("Taylor spectra", caption, [against, *figures], table, metrics)
