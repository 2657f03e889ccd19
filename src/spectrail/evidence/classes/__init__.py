"""Evidence on how classes are told apart: lines, saliency and layers."""

from spectrail.evidence.case import Probe
from spectrail.evidence.classes.confusion import confusion
from spectrail.evidence.classes.layers import layer_maps
from spectrail.evidence.classes.line_sets import line_sets
from spectrail.evidence.classes.peak_images import peak_images
from spectrail.evidence.classes.saliency import saliency
from spectrail.evidence.classes.selection import selection

#: By the name that a study's `evidence` uses.
CLASS_PROBES = {
    "selection": Probe(selection),
    "line-sets": Probe(line_sets),
    "peak-images": Probe(peak_images),
    "confusion": Probe(confusion),
    "saliency": Probe(saliency),
    "layers": Probe(layer_maps),
}
