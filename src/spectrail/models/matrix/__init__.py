"""Nets that see a spectrum with two axes as a picture."""

from spectrail.models.estimator import Estimator
from spectrail.models.matrix.alexnet import (
    AlexNetClassifier,
    AlexNetRegressor,
    CbamNetClassifier,
    CbamNetRegressor,
)
from spectrail.models.matrix.focused import FocusedNetClassifier, FocusedNetRegressor
from spectrail.spectra.labels import Task

#: These families by the name that study files and stored models use.
MATRIX_MODELS: dict[str, dict[Task, type[Estimator]]] = {
    "alexnet": {"regression": AlexNetRegressor, "classification": AlexNetClassifier},
    "alexnet-cbam": {"regression": CbamNetRegressor, "classification": CbamNetClassifier},
    "alexnet-focused": {"regression": FocusedNetRegressor, "classification": FocusedNetClassifier},
}
