"""Atomic data, plasma equilibrium, and the identification of lines and bands."""
