"""Evidence from a net's gradients, and from altering the channels that they point to."""

from spectrail.evidence.case import Probe
from spectrail.evidence.gradients.knock_out import knock_out
from spectrail.evidence.gradients.prototypes import prototypes
from spectrail.evidence.gradients.relevance import relevance_spectra, sensitivity
from spectrail.evidence.gradients.taylor import taylor_spectra

#: By the name that a study's `evidence` uses.
GRADIENT_PROBES = {
    "relevance": Probe(relevance_spectra),
    "taylor": Probe(taylor_spectra),
    "prototypes": Probe(prototypes),
    "sensitivity": Probe(sensitivity),
    "knock-out": Probe(knock_out),
}
