"""Splice correction, on exact lines and on measured spectra."""

from dataclasses import replace

import numpy as np
import pytest
from support import fit, mixtures, shared

import spectrail
from spectrail import InputError
from spectrail.models import PLSCV
from spectrail.preprocess import Splice
from spectrail.spectra import Axis

POSITIONS = np.r_[900:1001:2, 1004:1200:4].astype(float)
LINE = 0.2 + 0.001 * POSITIONS
JUMPED = LINE + 0.3 * (POSITIONS <= 1000) - 0.1 * (POSITIONS >= 1100)


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("joins", [[1002, 1098], [1000, 1100], [1096, 1004]])
def test_splice_restores_line_under_either_join_convention(joins, direction):
    step = Splice(joins, axis=POSITIONS[::direction])
    np.testing.assert_allclose(step.fit_transform([JUMPED[::direction]]), [LINE[::direction]])


def test_splice_uses_axis_joins_but_not_excluded_ranges():
    keep = (POSITIONS < 940) | (POSITIONS > 960)
    axis = Axis(POSITIONS, joins=(1004, 1100)).select(keep)
    absorption = 0.05 * (POSITIONS > 950)
    actual = Splice(axis=axis).fit_transform([(JUMPED + absorption)[keep]])
    np.testing.assert_allclose(actual[0], (LINE + absorption)[keep])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "state no detector joins"),
        ({"joins": [1800]}, "900 to 1196"),
        ({"joins": "1000"}, "joins must be numbers"),
        ({"joins": [float("nan")]}, "at least 2 channels"),
        ({"joins": 1000, "window": 1}, "window must be 2 to 100"),
    ],
)
def test_splice_rejects_invalid_settings(settings, message):
    with pytest.raises(InputError, match=message):
        Splice(**settings, axis=Axis(POSITIONS)).fit([LINE])


def test_saved_model_applies_its_joins_to_spectra_without_joins(tmp_path):
    training, new = mixtures(), mixtures(6, seed=3)
    axis = replace(training.axes[0], joins=(1270,))
    training = replace(training, sensors={"main": replace(training.sensor, axes=(axis,))})
    fit(training, preprocess="splice", models="pls")[0].save(tmp_path / "model")
    model = spectrail.load(tmp_path / "model")
    values = new.values + 0.05 * (axis.values < 1270)
    jumped = replace(new, sensors={"main": replace(new.sensor, values=values)})
    assert jumped.axes[0].joins == ()
    np.testing.assert_allclose(model.predict(jumped).values, model.predict(new).values, atol=1e-6)


@pytest.mark.parametrize("name", ["soil.asd", "v7_field_44231B009.asd", "3L9257.000"])
def test_splice_removes_measured_asd_jumps(name):
    spectra = spectrail.read(shared(f"data/formats/asd/{name}"), signal="reflectance")
    axis = spectra.axes[0]
    before = np.diff(spectra.values[0].astype(float))
    after = np.diff(Splice(axis=axis).fit_transform(spectra.values)[0])
    at_joins = np.searchsorted(axis.values, axis.joins) - 1
    assert len(at_joins) == 2
    assert (np.abs(after[at_joins]) < 0.1 * np.abs(before[at_joins])).all()
    np.testing.assert_allclose(np.delete(after, at_joins), np.delete(before, at_joins), atol=1e-12)


def test_splice_protects_soil_calibration_from_detector_offsets():
    data = np.load(shared("data/nir/soil-belgium/nirsoil.npz"))
    X, wavelengths, nitrogen = data["X"].astype(float), data["wavelength"], data["labels"][:, 0]
    train, test = (np.isfinite(nitrogen) & (data["split"] == side) for side in ("train", "test"))
    offsets = np.random.default_rng(0).normal(0, 0.01, (test.sum(), 1))
    jumped = X[test] + offsets * (wavelengths >= 1800)

    def compute_rmsep(transform, test_spectra):
        model = PLSCV(20, cv=5).fit(transform(X[train]), nitrogen[train])
        return np.sqrt(np.mean((model.predict(transform(test_spectra)) - nitrogen[test]) ** 2))

    baseline = compute_rmsep(np.asarray, X[test])
    assert compute_rmsep(np.asarray, jumped) > 1.4 * baseline
    assert (
        compute_rmsep(Splice([1800], axis=wavelengths).fit(X).transform, jumped) < 1.05 * baseline
    )
