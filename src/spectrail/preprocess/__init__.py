"""Axis-aware preprocessing steps. Each is a scikit-learn transformer on plain arrays."""

from spectrail.preprocess.autoscale import Autoscale
from spectrail.preprocess.baseline import AirPLS, Offset
from spectrail.preprocess.compress import Compress
from spectrail.preprocess.eem import EEM_STEPS
from spectrail.preprocess.fold import FoldToMatrix
from spectrail.preprocess.internal_standard import InternalStandard
from spectrail.preprocess.median import MedianFilter
from spectrail.preprocess.normalize import Normalize
from spectrail.preprocess.realign import Realign
from spectrail.preprocess.savgol import SavitzkyGolay
from spectrail.preprocess.scatter import MSC, SNV, Detrend
from spectrail.preprocess.splice import Splice
from spectrail.preprocess.step import Step
from spectrail.preprocess.wavelet import WaveletDenoise

#: The steps by the name that study files and stored models use.
STEPS: dict[str, type[Step]] = {
    "airpls": AirPLS,
    "autoscale": Autoscale,
    "compress": Compress,
    "detrend": Detrend,
    "fold": FoldToMatrix,
    "internal-standard": InternalStandard,
    "median": MedianFilter,
    "msc": MSC,
    "normalize": Normalize,
    "offset": Offset,
    "realign": Realign,
    "savgol": SavitzkyGolay,
    "snv": SNV,
    "splice": Splice,
    "wavelet": WaveletDenoise,
    **EEM_STEPS,
}

__all__ = [
    "MSC",
    "SNV",
    "STEPS",
    "AirPLS",
    "Autoscale",
    "Compress",
    "Detrend",
    "FoldToMatrix",
    "InternalStandard",
    "MedianFilter",
    "Normalize",
    "Offset",
    "Realign",
    "SavitzkyGolay",
    "Splice",
    "Step",
    "WaveletDenoise",
]
