"""Taylor spectra: the first-order terms ∇f(root) ⊙ (x − root), for a choice of root."""

import numpy as np

from spectrail.explain.explainer import Question
from spectrail.explain.prototypes import find_prototypes
from spectrail.explain.relevance import gradients
from spectrail.models.nets import Net
from spectrail.spectra.arrays import Array


def taylor_terms(model: Net, question: Question, roots: Array) -> Array:
    return gradients(model, roots, question.directions) * (question.spectra - roots)


def mean_roots(model: Net, question: Question) -> Array:
    return np.tile(question.background.mean(axis=0), (len(question.spectra), 1))


def zero_roots(model: Net, question: Question) -> Array:
    return np.zeros(question.spectra.shape)


def prototype_roots(model: Net, question: Question) -> Array:
    """Spectra whose output is zero, so that the terms alone make up the prediction."""
    directions, which = np.unique(question.directions, axis=0, return_inverse=True)
    return find_prototypes(model, np.zeros(len(directions)), directions, question.background)[which]


def taylor_at_mean(model: Net, question: Question) -> Array:
    return taylor_terms(model, question, mean_roots(model, question))


def taylor_at_zero(model: Net, question: Question) -> Array:
    return taylor_terms(model, question, zero_roots(model, question))


def taylor_at_prototype(model: Net, question: Question) -> Array:
    return taylor_terms(model, question, prototype_roots(model, question))
