"""Fluorescence EEMs outside a study: corrections, peaks and indices, and PARAFAC."""

from spectrail.api.eem.correcting import correct, correct_to
from spectrail.api.eem.decomposing import parafac
from spectrail.api.eem.indexing import indices

__all__ = ["correct", "correct_to", "indices", "parafac"]
