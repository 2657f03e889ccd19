"""What a PLS model says of its channels, whatever the spectrum."""

import numpy as np

from spectrail.explain.explainer import Question
from spectrail.models.pls import LatentModel
from spectrail.spectra.arrays import Array


def regression_vector(model: LatentModel, question: Question) -> Array:
    return question.directions @ model.coef_


def vip(model: LatentModel, question: Question) -> Array:
    """Variable importance in projection. Its mean square is one, so above one is important."""
    return np.broadcast_to(model.vip_, question.spectra.shape)


def summed_weights(model: LatentModel, question: Question) -> Array:
    """The magnitudes of each component's weights, summed."""
    return np.broadcast_to(np.abs(model.weights_).sum(axis=0), question.spectra.shape)
