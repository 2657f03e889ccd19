"""Spectra with their physical axes and sample table, and the format they are stored in."""

from spectrail.spectra.axis import Axis
from spectrail.spectra.sensor import Sensor
from spectrail.spectra.spectra import Spectra
from spectrail.spectra.table import Column, Table

__all__ = ["Axis", "Column", "Sensor", "Spectra", "Table"]
