"""Metrics, intervals, screening of spectra and the applicability domain."""
