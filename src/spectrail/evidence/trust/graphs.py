"""Structured attention graphs of any model, drawn."""

import numpy as np

from spectrail.errors import InputError
from spectrail.evaluate.losses import probabilities
from spectrail.evidence.case import Case, NotApplicableError
from spectrail.evidence.exhibit import Exhibit
from spectrail.evidence.trust.diagram import Tile, diagram, overview
from spectrail.evidence.trust.layers import examples
from spectrail.explain.attention_graph import SUFFICIENT, AttentionGraph, attention_graph
from spectrail.spectra.arrays import Array
from spectrail.study.scores.explained import tiles

_UNLIKE = 0.2


def attention_graphs(case: Case, patches: int = 49, spectra: int = 2) -> Exhibit:
    """For so many `spectra`, each cut into about so many `patches`."""
    if len(case.blocks) > 1:
        raise NotApplicableError("it needs a model of one sensor")
    if not (4 <= patches <= 400 and spectra >= 1):
        raise InputError("patches must be from 4 to 400, and spectra 1 or more")
    ((sensor, channels),) = case.problem.channels.items()
    patch_of, figures = tiles(channels, patches), []
    for name, row in examples(case, spectra).items():
        graph, picture = _graph(case, sensor, row, patch_of), overview(case.blocks[sensor][row])
        drawn = {
            node: Tile(f"{share:.0%}", picture, np.isin(patch_of, list(node)))
            for node, share in graph.confidence.items()
        }
        levels = [[drawn[node] for node in level] for level in graph.levels]
        links = [(drawn[above], drawn[below]) for above, below in graph.edges]
        title = f"{case.ids[row]} ({name}): {graph.whole:.0%} with all patches"
        figures.append(diagram(title, channels, levels, links))
    meaning = "the predicted class's probability"
    if not case.problem.target.classes:
        meaning = "how near the prediction is to the whole spectrum's, from 0 for the farthest"
    caption = (
        f"On top are smallest sets of patches that keep {SUFFICIENT:.0%} of the confidence, and "
        "each step down takes one patch away. The other patches are the mean spectrum's or, if "
        "that would itself convince the model, the least convincing training spectrum's. "
        f"The confidence is {meaning}."
    )
    return Exhibit("Structured attention graphs", caption, figures)


def _graph(case: Case, sensor: str, row: int, patch_of: Array) -> AttentionGraph:
    predictor, own, output = case.predictor, case.blocks[sensor][row], case.scores[row]
    others = predictor.scores(predictor.background)
    reach = np.abs(others[:, 0] - output[0]).max() or 1.0

    def confidence_in(outputs: Array) -> Array:
        if predictor.target.classes:
            return probabilities(outputs)[:, output.argmax()]
        return np.asarray((1 - np.abs(outputs[:, 0] - output[0]) / reach).clip(0))

    # A mean spectrum that is by itself taken for this class would need no patch.
    base = predictor.background[sensor].mean(axis=0)
    if confidence_in(predictor.scores({sensor: base[None]}))[0] > _UNLIKE:
        base = predictor.background[sensor][confidence_in(others).argmin()]

    def confidence(kept: Array) -> Array:
        return confidence_in(predictor.scores({sensor: np.where(kept[:, patch_of], own, base)}))

    return attention_graph(confidence, patch_of.max() + 1)
