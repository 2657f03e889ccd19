"""Files into `Spectra`."""

from spectrail.readers.combine import combine
from spectrail.readers.labels import attach_labels
from spectrail.readers.options import ReadOptions
from spectrail.readers.sources import read_spectra, split_source

__all__ = ["ReadOptions", "attach_labels", "combine", "read_spectra", "split_source"]
