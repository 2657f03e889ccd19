"""Linear, kernel, tree and neural models. Each is a scikit-learn estimator on plain arrays."""

from spectrail.models.conv import ConvNetClassifier, ConvNetRegressor
from spectrail.models.deep import DeepNetClassifier, DeepNetRegressor
from spectrail.models.dense import DenseNetClassifier, DenseNetRegressor
from spectrail.models.estimator import Estimator
from spectrail.models.extra_trees import ExtraTreesClassifier, ExtraTreesRegressor
from spectrail.models.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from spectrail.models.kernel_ridge import KernelRidge, KernelRidgeClassifier
from spectrail.models.lda import LDA
from spectrail.models.lda_kernel import LDAKernel
from spectrail.models.matrix import MATRIX_MODELS
from spectrail.models.neighbours import NeighboursClassifier, NeighboursRegressor
from spectrail.models.pls import PLS, PLSCV, PLSDA
from spectrail.models.svm import SVC, SVR
from spectrail.spectra.labels import Task

#: The model families by the name that study files and stored models use.
MODELS: dict[str, dict[Task, type[Estimator]]] = {
    "pls": {"regression": PLS, "classification": PLSDA},
    "lda": {"classification": LDA},
    "lda-kernel": {"classification": LDAKernel},
    "knn": {"regression": NeighboursRegressor, "classification": NeighboursClassifier},
    "kernel-ridge": {"regression": KernelRidge, "classification": KernelRidgeClassifier},
    "gaussian-process": {
        "regression": GaussianProcessRegressor,
        "classification": GaussianProcessClassifier,
    },
    "svm": {"regression": SVR, "classification": SVC},
    "extra-trees": {"regression": ExtraTreesRegressor, "classification": ExtraTreesClassifier},
    "dense": {"regression": DenseNetRegressor, "classification": DenseNetClassifier},
    "cnn": {"regression": ConvNetRegressor, "classification": ConvNetClassifier},
    "deep-cnn": {"regression": DeepNetRegressor, "classification": DeepNetClassifier},
    **MATRIX_MODELS,
}

__all__ = [
    "LDA",
    "MODELS",
    "PLS",
    "PLSCV",
    "PLSDA",
    "SVC",
    "SVR",
    "ConvNetClassifier",
    "ConvNetRegressor",
    "DeepNetClassifier",
    "DeepNetRegressor",
    "DenseNetClassifier",
    "DenseNetRegressor",
    "Estimator",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "GaussianProcessClassifier",
    "GaussianProcessRegressor",
    "KernelRidge",
    "KernelRidgeClassifier",
    "LDAKernel",
    "NeighboursClassifier",
    "NeighboursRegressor",
]
