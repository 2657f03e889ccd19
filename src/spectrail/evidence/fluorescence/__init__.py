"""Evidence on the fluorophores behind excitation–emission matrices."""

from spectrail.evidence.case import Probe
from spectrail.evidence.fluorescence.components import data_fluorophores, model_fluorophores

#: By the name that a study's `evidence` uses.
FLUORESCENCE_PROBES: dict[str, Probe] = {
    "fluorophores": Probe(model_fluorophores, routine=True),
    "parafac": Probe(data_fluorophores),
}
