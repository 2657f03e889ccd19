"""Whether a model is right for the right reasons, case by case and in pictures."""

from spectrail.evidence.case import Probe
from spectrail.evidence.trust.cases import attention_by_case
from spectrail.evidence.trust.graphs import attention_graphs
from spectrail.evidence.trust.layers import layer_maps_exhibit

#: By the name that a study's `evidence` uses.
TRUST_PROBES: dict[str, Probe] = {
    "attention": Probe(attention_by_case),
    "gradcam": Probe(layer_maps_exhibit),
    "attention-graph": Probe(attention_graphs),
}
