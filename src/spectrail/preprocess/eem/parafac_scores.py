"""PARAFAC scores as a model's features."""

import numpy as np
from scipy import sparse

from spectrail.errors import count
from spectrail.physics.scatter import dark_mask, scatter_mask
from spectrail.preprocess.eem.parafac import Parafac
from spectrail.preprocess.eem.plane_step import require_plane
from spectrail.preprocess.eem.trilinear import project
from spectrail.preprocess.step import Step, require
from spectrail.spectra.arrays import Array, mean_by
from spectrail.spectra.plane import Plane, fold_cells

#: Neighbours are averaged until an axis has at most this many points. Fluorescence is broad.
_MOST_POINTS = 64
#: Features need a good fit, not the last digit of the best one.
_TOLERANCE = 1e-5


class ParafacScores(Step):
    """Replace each EEM by the scores of `components` fluorophores, a number or `auto`.

    With `scatter`, the ridges at their default widths are left out, and all below the Rayleigh
    line is zero. Cells that are zero in every training EEM were blanked, and are left out too: for
    other widths, put `descatter` with `fill: missing` first, and set `scatter: false`.
    """

    learns_from_values = True
    keeps_channels = False

    def __init__(
        self,
        components: int | str = "auto",
        starts: int = 3,
        scatter: bool = True,
        plane: Plane | None = None,
    ) -> None:
        self.components = components
        self.starts = starts
        self.scatter = scatter
        self.plane = plane

    def _model(self) -> Parafac:
        return Parafac(self.components, self.starts, normalize=True, tol=_TOLERANCE)

    def check(self) -> None:
        self._model().check()

    def learn(self, spectra: Array) -> None:
        plane = require_plane(self.plane, spectra.shape[1], "parafac")
        ex, em = plane.excitation, plane.emission
        dark = dark_mask(ex, em).ravel()[plane.cells]
        used = spectra.any(axis=0)
        if self.scatter:
            used &= ~dark & ~scatter_mask(ex, em).ravel()[plane.cells]
        require(bool(used.any()), "parafac", "some cell must hold fluorescence", "none")
        scans, points = (np.arange(size) // -(-size // _MOST_POINTS) for size in plane.shape)
        shape = scans[-1] + 1, points[-1] + 1
        places = (scans[:, None] * shape[1] + points).ravel()[plane.cells]

        # A block that the scatter cuts into is kept only if at least half of it is left.
        known, size = used | dark, shape[0] * shape[1]
        members = np.bincount(places[known], minlength=size)
        blocks = np.flatnonzero(
            (members > 0) & (2 * members >= np.bincount(places, minlength=size))
        )
        averaging = sparse.csr_array(
            (1 / members[places[used]], (places[used], np.flatnonzero(used))),
            shape=(size, len(places)),
        )[blocks]
        model = self._model().fit(fold_cells(spectra @ averaging.T, blocks, shape, np.nan))

        landscapes = (model.excitation_[:, None] * model.emission_).reshape(size, -1)[blocks]
        self.gram_, self.projector_ = landscapes.T @ landscapes, averaging.T @ landscapes
        self.excitation_, self.emission_ = model.excitation_, model.emission_
        self.excitation_nm_, self.emission_nm_ = mean_by(ex, scans), mean_by(em, points)

    def apply(self, spectra: Array) -> Array:
        return project(self.gram_, spectra @ self.projector_)

    def spread(self, attributions: Array) -> Array:
        """Each component's attribution lies where it fluoresces."""
        return attributions @ (self.projector_ / np.maximum(self.projector_.sum(axis=0), 1e-300)).T

    def describe(self) -> str:
        number = self.gram_.shape[0] if hasattr(self, "gram_") else self.components
        return f"PARAFAC ({'automatic' if number == 'auto' else count(int(number), 'component')})"
