"""How the spectra of several sensors in one question are paired."""

from types import SimpleNamespace

import pytest
from support import fit, mixtures

from spectrail import InputError, Spectra
from spectrail.web.schemas import Question


def test_sensors_pair_by_the_question_s_ids_and_never_by_guesswork():
    one, other = mixtures(), mixtures(noise=0.01)
    pair = Spectra({"nir": one.sensor, "ir": other.sensor}, one.samples)
    approved = SimpleNamespace(model=fit(pair, models="pls")[0], needs_axis=False)

    def ask(nir, ir, **more):
        sensors = {"nir": one.values[:nir].tolist(), "ir": other.values[:ir].tolist()}
        given = {name: {"spectra": spectra} for name, spectra in sensors.items()}
        return Question(sensors=given, **more).as_spectra(approved).samples.ids

    assert ask(2, 2) == ("1", "2")
    assert ask(2, 2, ids=["A", "A"]) == ("A",)
    with pytest.raises(InputError, match="Send ids for each sensor"):
        ask(2, 5)
