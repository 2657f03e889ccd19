"""Keeping a model in service: checking it, watching its spectra, and moving it."""
