"""What steps on unfolded matrices share."""

from spectrail.errors import InputError
from spectrail.spectra.plane import Plane


def require_plane(plane: Plane | None, cells: int, step: str) -> Plane:
    if plane is None:
        raise InputError(
            f"{step} needs excitation–emission matrices, and must come before any step that "
            "selects or replaces their cells. In Python, give it plane=Plane.whole(ex, em)."
        )
    if len(plane.cells) != cells:
        raise InputError(f"{step}: the plane has {len(plane.cells)} cells, but each row {cells}.")
    return plane
