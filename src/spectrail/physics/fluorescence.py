"""The standard peaks and indices of dissolved organic matter, in EEMs whose axes are in nm.

Peaks: Coble, Mar. Chem. 51 (1996) 325. FI: McKnight et al. (2001), and at 470/520 nm for
corrected instruments, Cory and McKnight (2005). BIX: Huguet et al. (2009). Freshness: Parlanti et
al. (2000). HIX: Zsolnay et al. (1999), and between 0 and 1, Ohno (2002).
"""

from typing import Any

import numpy as np

from spectrail.physics.scatter import dark_mask, raman_emission, scatter_mask
from spectrail.spectra.arrays import Array

#: Each peak's excitation, and the emission range over which its maximum is taken.
PEAKS = {
    "B": (275, 310, 310),
    "T": (275, 340, 340),
    "A": (260, 380, 460),
    "M": (312, 380, 420),
    "C": (350, 420, 480),
}
#: Names for regions: the excitation's range, then the emission's. The first that fits counts.
_REGIONS = (
    ("peak B (tyrosine-like)", 265, 285, 295, 320),
    ("peak T (tryptophan-like)", 265, 295, 320, 370),
    ("tyrosine-like, short-wave band", 215, 240, 290, 320),
    ("tryptophan-like, short-wave band", 215, 240, 320, 370),
    ("phenylalanine-like", 250, 265, 275, 295),
    ("peak A (humic-like)", 230, 275, 380, 480),
    ("peak M (marine humic-like)", 290, 325, 370, 420),
    ("peak C (humic-like)", 320, 370, 420, 480),
    ("chlorophyll-like", 400, 445, 660, 695),
)
#: Fluorescence counts as signal above this share of its own peak.
SIGNAL_LEVEL = 0.1
#: Where Lawaetz and Stedmon, Appl. Spectrosc. 63 (2009) 936, integrate water's Raman band.
RAMAN_EXCITATION, RAMAN_RANGE = 350, (371, 428)


def values_at(values: Array, positions: Array, wanted: Any, axis: int) -> Array:
    """Linear interpolation along one axis; NaN beyond its ends."""
    place = np.interp(wanted, positions, np.arange(len(positions)), left=np.nan, right=np.nan)
    inside = np.nan_to_num(place)
    low, high = (
        np.moveaxis(values, axis, -1)[..., rounded(inside).astype(int)]
        for rounded in (np.floor, np.ceil)
    )
    return np.moveaxis(low + (high - low) * (place % 1), -1, axis)


def emission_scan(
    matrices: Array, ex: Array, em: Array, excitation: float, low: float, high: float
) -> Array:
    """(samples, each nm from `low` to `high`) at one excitation."""
    scan = values_at(matrices, ex, [excitation], 1)[:, 0]
    return values_at(scan, em, np.arange(low, high + 1), 1)


def peaks_and_indices(matrices: Array, ex: Array, em: Array) -> dict[str, Array]:
    """A value for each sample under each name; NaN where a wavelength that it needs is missing."""

    def top(excitation: float, low: float, high: float | None = None) -> Array:
        return emission_scan(matrices, ex, em, excitation, low, high or low).max(axis=1)

    def ratio(above: Array, below: Array) -> Array:
        return np.divide(above, below, out=np.full(len(above), np.nan), where=below > 0)

    humic, fresh = (
        emission_scan(matrices, ex, em, 254, *span).sum(axis=1) for span in ((435, 480), (300, 345))
    )
    return {
        **{name: top(*where) for name, where in PEAKS.items()},
        "FI": ratio(top(370, 450), top(370, 500)),
        "FI_470": ratio(top(370, 470), top(370, 520)),
        "BIX": ratio(top(310, 380), top(310, 430)),
        "freshness": ratio(top(310, 380), top(310, 420, 435)),
        "HIX": ratio(humic, fresh),
        "HIX_Ohno": ratio(humic, humic + fresh),
    }


def inner_filter_factors(at_excitation: Array, at_emission: Array) -> Array:
    """(samples, excitation, emission) from absorbances over the fluorescence cell's path.

    Light crosses half the cell on its way in, and half on its way out.
    """
    return 10 ** ((at_excitation[:, :, None] + at_emission[:, None, :]) / 2)


def region_name(excitation: float, emission: float) -> str | None:
    """What usually fluoresces at a place: a hint from the position, not an identification."""
    for name, ex_low, ex_high, em_low, em_high in _REGIONS:
        if ex_low <= excitation <= ex_high and em_low <= emission <= em_high:
            return name
    return None


def assign_peak(excitation: float, emission: float) -> str | None:
    """The region's name, and that of any scatter which crosses it there."""
    ex, em = np.array([excitation]), np.array([emission])
    if dark_mask(ex, em).item():
        return "no fluorescence (below the Rayleigh line)"
    names = [region_name(excitation, emission)]
    if scatter_mask(ex, em).item():
        raman = float(raman_emission(excitation))
        ridges = {
            "Rayleigh scatter": excitation,
            "Raman scatter": raman,
            "second-order Rayleigh scatter": 2 * excitation,
            "second-order Raman scatter": 2 * raman,
        }
        names.append(min(ridges, key=lambda name: abs(ridges[name] - emission)))
    return " or ".join(filter(None, names)) or None
