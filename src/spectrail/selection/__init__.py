"""Steps that choose channels or lines with the help of the labels, inside each fold."""

from spectrail.preprocess import Step
from spectrail.selection.forest import ForestElimination
from spectrail.selection.informative import InformativeLines
from spectrail.selection.knee import VarianceKnee
from spectrail.selection.peaks import TallestPeaks
from spectrail.selection.selector import Selector
from spectrail.selection.shap_ranking import ShapSelector

#: The selectors by the name that study files and stored models use.
SELECTORS: dict[str, type[Step]] = {
    "forest-elimination": ForestElimination,
    "informative-lines": InformativeLines,
    "shap": ShapSelector,
    "tallest-peaks": TallestPeaks,
    "variance-knee": VarianceKnee,
}

__all__ = [
    "SELECTORS",
    "ForestElimination",
    "InformativeLines",
    "Selector",
    "ShapSelector",
    "TallestPeaks",
    "VarianceKnee",
]
