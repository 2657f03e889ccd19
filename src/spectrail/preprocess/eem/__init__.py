"""Steps for fluorescence excitation–emission matrices."""

from spectrail.preprocess.eem.descatter import Descatter, without_scatter
from spectrail.preprocess.eem.parafac import Parafac
from spectrail.preprocess.eem.parafac_scores import ParafacScores
from spectrail.preprocess.eem.smooth import Smooth
from spectrail.preprocess.step import Step

#: These steps by the name that study files and stored models use.
EEM_STEPS: dict[str, type[Step]] = {
    "descatter": Descatter,
    "parafac": ParafacScores,
    "smooth": Smooth,
}

__all__ = ["EEM_STEPS", "Descatter", "Parafac", "ParafacScores", "Smooth", "without_scatter"]
