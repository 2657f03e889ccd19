"""Grad-CAM of every convolution, and guided Grad-CAM, for one spectrum of each class or level."""

from dataclasses import replace

import numpy as np

from spectrail.evidence.case import Case, NotApplicableError
from spectrail.evidence.exhibit import Exhibit
from spectrail.evidence.gradients.subject import Subject
from spectrail.evidence.trust.diagram import Tile, diagram, overview, scaled
from spectrail.explain.gradcam import evidence, has_convolutions, layer_maps

_MOST_EXAMPLES = 4


def examples(case: Case, most: int) -> dict[str, int]:
    """The middle one of the case's rows in each of the first classes or levels."""
    return {name: int(rows[len(rows) // 2]) for name, rows in list(case.groups().items())[:most]}


def layer_maps_exhibit(case: Case) -> Exhibit:
    subject, chosen = Subject.of(case), examples(case, _MOST_EXAMPLES)
    if not has_convolutions(subject.net):
        raise NotApplicableError("it needs a net with convolutions")
    rows, asked = list(chosen.values()), subject.question
    question = replace(asked, spectra=asked.spectra[rows], directions=asked.directions[rows])
    *cams, guided = layer_maps(subject.net, question, guided=True)
    maps = {f"Conv {n}": evidence(cam, case.scores.shape[1]) for n, cam in enumerate(cams, 1)}
    spread = {
        title: subject.member.pipeline.spread(values)
        for title, values in (maps | {"Guided": np.abs(guided)}).items()
    }
    figures = []
    for sensor in subject.member.pipeline.steps:
        tiles = [
            [Tile(name, overview(case.blocks[sensor][row]))]
            + [Tile(title, scaled(own[sensor][index])) for title, own in spread.items()]
            for index, (name, row) in enumerate(chosen.items())
        ]
        title = f"By {case.problem.target.name}" + f", {sensor}" * (len(case.blocks) > 1)
        figures.append(diagram(title, case.problem.channels[sensor], tiles))
    caption = (
        "A training spectrum on a square-root scale, then where each convolution finds evidence "
        "for the prediction. A matrix has its emission across and its excitation upwards."
    )
    return Exhibit("Grad-CAM, layer by layer", caption, figures)
