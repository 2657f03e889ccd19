"""Fluorophores of natural and waste waters, as bands that are Gaussian in energy."""

from dataclasses import dataclass

import numpy as np

from spectrail.spectra.arrays import Array


@dataclass(frozen=True)
class Fluorophore:
    """`absorbs` lists (nm, deviation in nm, height). By Kasha's rule it `emits` one band only."""

    absorbs: tuple[tuple[float, float, float], ...]
    emits: tuple[float, float]


#: Near the usual positions of these peaks (Coble's B, T, M, A and C), rounded, not fitted.
FLUOROPHORES = {
    "tyrosine": Fluorophore(((225, 9, 0.9), (275, 10, 1.0)), (306, 13)),
    "tryptophan": Fluorophore(((222, 10, 0.9), (280, 13, 1.0)), (348, 22)),
    "microbial humic": Fluorophore(((238, 13, 0.7), (305, 17, 1.0)), (390, 24)),
    "fulvic": Fluorophore(((245, 17, 1.0), (325, 22, 0.55)), (428, 28)),
    "NADH": Fluorophore(((260, 11, 0.3), (345, 19, 1.0)), (452, 27)),
    "humic": Fluorophore(((270, 19, 1.0), (375, 25, 0.75)), (476, 30)),
}


def band(wavelengths: Array, centres: Array, deviation: float) -> Array:
    """(centres, wavelengths). Being even in energy, a band trails off to longer wavelengths."""
    centres = centres[:, None]
    return np.asarray(np.exp(-0.5 * ((1 - centres / wavelengths) * centres / deviation) ** 2))
