"""Bridging the cells that an EEM lacks, such as those that were off scale."""

import numpy as np
from scipy import sparse

from spectrail.physics.scatter import dark_mask, scatter_mask
from spectrail.spectra.arrays import Array
from spectrail.spectra.plane import Plane

#: An EEM that lacks more than this share of the cells where it may fluoresce stays unusable.
MOST_MISSING = 0.25
#: The weight of slopes beside curvatures: just enough to settle a cell that nothing else does.
_TENSION = 1e-3
#: This many pairs of neighbours in one EEM, at the highest value of all, mark a detector's ceiling.
_PLATEAU = 3


def off_scale(matrices: Array, ceiling: float | None = None) -> Array:
    """The cells at or above a `ceiling`; by default, at a plateau on top of all values."""
    if ceiling is not None:
        return matrices >= ceiling
    top = matrices == matrices.max(where=np.isfinite(matrices), initial=0)
    pairs = (top[:, :, 1:] & top[:, :, :-1]).sum(axis=(1, 2))
    return top & (pairs.max() >= _PLATEAU and top.mean() < MOST_MISSING)


def fill_gaps(rows: Array, plane: Plane) -> Array:
    """Unfolded EEMs with their gaps bridged by the least curved surface.

    That restores the top of a clipped peak, which a straight line would cut off.
    """
    from scipy.sparse.linalg import splu

    missing = ~np.isfinite(rows)
    if not missing.any():
        return rows
    ridge = scatter_mask(plane.excitation, plane.emission).ravel()[plane.cells]
    lit = ~ridge & ~dark_mask(plane.excitation, plane.emission).ravel()[plane.cells]
    lacking = missing[:, lit].sum(axis=1)
    mendable = np.flatnonzero(missing.any(axis=1) & (lacking < MOST_MISSING * lit.sum()))
    alike: dict[bytes, list[int]] = {}
    for row in mendable.tolist():
        alike.setdefault(missing[row].tobytes(), []).append(row)
    roughness, filled = _roughness(plane, ridge), np.where(missing, np.nan, rows)
    for members in alike.values():
        hole = np.flatnonzero(missing[members[0]])
        near = roughness[hole]
        pull = near @ np.nan_to_num(filled[members]).T
        filled[np.array(members)[:, None], hole] = splu(near[:, hole].tocsc()).solve(-pull).T
    return filled


def _roughness(plane: Plane, ridge: Array) -> sparse.csr_array:
    """The quadratic form of the differences along both axes. No curvature counts on a ridge."""
    size = len(plane.cells)
    number = np.full(plane.shape, -1)
    number.flat[plane.cells] = np.arange(size)
    total = 1e-12 * sparse.eye_array(size)
    for axis in (0, 1):
        for weights in ([1.0, -2.0, 1.0], [_TENSION, -_TENSION]):
            if plane.shape[axis] < (width := len(weights)):
                continue
            runs = np.lib.stride_tricks.sliding_window_view(number, width, axis).reshape(-1, width)
            runs = runs[(runs >= 0).all(axis=1)]
            if width == 3:
                runs = runs[~ridge[runs].any(axis=1)]
            differences = sparse.csr_array(
                (np.tile(weights, len(runs)), runs.ravel(), width * np.arange(len(runs) + 1)),
                shape=(len(runs), size),
            )
            total = total + differences.T @ differences
    return sparse.csr_array(total)
