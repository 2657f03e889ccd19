import pytest
from support import case, shared

import spectrail
from spectrail.spectra.kind import guess_kind


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("libs/chemicam/alloys_in_air.npz", "libs"),
        ("libs/aalto-minerals/aalto.npz", "libs"),
        ("nir/tecator/tecator.csv", "nir"),
        ("nir/soil-npk/soil.csv", "nir"),
        ("fusion/sugarcane/f750.csv", "nir"),
        ("eem/amino/eem.npz", "eem"),
    ],
)
def test_real_sets(path, kind):
    assert guess_kind(spectrail.read(shared(f"data/{path}")).sensor) == kind


def test_a_narrow_window_on_one_band_is_no_emission_line():
    assert guess_kind(spectrail.read(case("spectra.csv")).sensor) == "nir"
