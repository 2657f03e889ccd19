"""Prototype spectra, and whether they carry over to nets of other seeds."""

from collections.abc import Sequence

import numpy as np

from spectrail.evidence.case import Case
from spectrail.evidence.exhibit import Exhibit
from spectrail.evidence.gradients.subject import Subject
from spectrail.explain.prototypes import find_prototypes, outputs_of
from spectrail.study.verdict import figure


def prototypes(case: Case, values: Sequence[float] = ()) -> Exhibit:
    """`values` of the target; by default five across its range, or each class's mean logit."""
    subject, target = Subject.of(case), case.problem.target
    net, question = subject.net, subject.question
    if target.classes:
        groups = case.groups()
        names, size = list(groups), len(target.classes)
        directions = np.eye(size)[[target.classes.index(name) for name in names]] - 1 / size
        scores = net.scores(question.spectra)
        wanted = (np.array([scores[r].mean(axis=0) for r in groups.values()]) * directions).sum(1)
    else:
        across = np.linspace(case.truth.min(), case.truth.max(), 5)
        wanted = np.array(values or across, dtype=float, ndmin=1)
        names = [f"{figure(value)} {target.unit}".strip() for value in wanted]
        directions = np.ones((len(wanted), 1))
    spectra = find_prototypes(net, wanted, directions, question.background)
    origins = np.tile(net.centre_, (len(spectra), 1))
    reached, own_base = (outputs_of(net, x, directions) for x in (spectra, origins))
    columns = {"Wanted": wanted, "Reached": reached, "f(0)": own_base}
    # Errors are relative to each value, or to the largest where zero lies among them.
    sizes = np.abs(wanted) if wanted.min() * wanted.max() > 0 else np.abs(wanted).max()
    metrics = {"miss": float((np.abs(reached - wanted) / sizes).max())}
    misses = []
    for number, twin in enumerate(subject.twins, start=2):
        there, base = (outputs_of(twin, x, directions) for x in (spectra, origins))
        columns[f"Seed {number}"] = there
        columns[f"Seed {number}, allowing for f(0)"] = corrected = there - base + own_base
        misses.append(float((np.abs(corrected - wanted) / sizes).max()))
    metrics |= {"transfer_miss": max(misses)} if misses else {}
    rows = zip(names, *(column.tolist() for column in columns.values()), strict=True)
    curves = {
        name: subject.on_channels(x) for name, x in zip(names, spectra - origins, strict=True)
    }
    origin = "the mean spectrum" if origins.any() else "an empty spectrum"
    caption = (
        f"The plainest change to the net's zero input, {origin}, that gives each value. It shows "
        "what the net reads as more or less, and need not be a spectrum that could be measured."
    )
    figures = case.figures("Prototypes", curves, f"Change from {origin}")
    return Exhibit("Prototype spectra", caption, figures, [["", *columns], *rows], metrics)
