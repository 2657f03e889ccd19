"""Attributions of a model's scores to the channels of its input."""
