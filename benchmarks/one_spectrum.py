"""One spectrum through a loaded model, and through the bare estimator, beside scikit-learn."""

import tempfile
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from chemotools.derivative import SavitzkyGolay
from chemotools.scatter import StandardNormalVariate
from harness import Row, timed
from libs_sets import rocks
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.pipeline import make_pipeline

import spectrail
from spectrail import models
from spectrail.spectra import Spectra
from spectrail.spectra.arrays import Array
from spectrail.spectra.labels import read_labels
from spectrail.study.model import Model

COUNT, UNSEEN, CHANNELS = 200, 200, 6144
STEPS = [{"savgol": {"window": 11, "derivative": 1}}, "snv"]
#: The study's settings, the same as a bare estimator, and its peer.
MODELS = {
    "PLS": ({"pls": {"components": 10}}, models.PLS(10), PLSRegression(10, scale=False)),
    "forest": (
        {"extra-trees": {"max_features": "sqrt", "min_samples_split": 2}},
        models.ExtraTreesRegressor(max_features="sqrt", random_state=0),
        ExtraTreesRegressor(max_features="sqrt", random_state=0),
    ),
}


def each_in_turn(predict: Callable[[Any], Any], inputs: list[Any]) -> tuple[float, list[Any]]:
    """A call's mean time, and the answers."""
    seconds, answers = timed(lambda: [predict(each) for each in inputs], 3)
    return seconds / len(inputs), answers


def agreement(name: str, ours: Array, theirs: Array, truth: Array) -> str:
    if name == "PLS":
        np.testing.assert_allclose(ours, theirs, atol=1e-6 * truth.std())
        return "Equal predictions."
    own, peers = (np.sqrt(((each - truth) ** 2).mean()) for each in (ours, theirs))
    np.testing.assert_allclose(own, peers, rtol=0.1)
    return f"100 trees, with an RMSE of {own:.2f} against {peers:.2f}."


def loaded(spectra: Spectra, settings: dict[str, Any]) -> Model:
    with tempfile.TemporaryDirectory() as workspace:
        options = {"models": settings, "preprocess": [STEPS], "split": "side", "progress": False}
        return spectrail.load(spectrail.train(spectra, target="Ca", workspace=workspace, **options))


def rows() -> Iterator[Row]:
    simulated = rocks(COUNT + UNSEEN, CHANNELS)
    values, axis = simulated.values.astype(float), simulated.axes[0].values
    target, sides = read_labels(simulated, "Ca").values, ["train"] * COUNT + ["test"] * UNSEEN
    spectra = Spectra.from_arrays(values, axis, columns={"Ca": target, "side": sides})
    seen, truth, arrays = (values[:COUNT], target[:COUNT]), target[COUNT:], [*values[COUNT:, None]]
    for name, (settings, bare, peer) in MODELS.items():
        pipeline = make_pipeline(peer).fit(*seen)
        ours, answers = each_in_turn(bare.fit(*seen).predict, arrays)
        theirs, expected = each_in_turn(pipeline.predict, arrays)
        yield Row(
            f"one spectrum of {CHANNELS:,} points through a bare {name}",
            "a scikit-learn `Pipeline` of that model alone",
            10,
            ours,
            theirs,
            agreement(name, np.ravel(answers), np.ravel(expected), truth),
        )
        pipeline = make_pipeline(SavitzkyGolay(11, 2, 1), StandardNormalVariate(), peer).fit(*seen)
        singles = [Spectra.from_arrays(row, axis) for row in arrays]
        ours, answers = each_in_turn(loaded(spectra, settings).predict, singles)
        theirs, _ = each_in_turn(pipeline.predict, arrays)
        # The peer is timed with its default edges, which are quicker, and checked with ours.
        pipeline.set_params(savitzkygolay__mode="interp").fit(*seen)
        expected = pipeline.predict(values[COUNT:])
        found = np.ravel([answer.values for answer in answers])
        yield Row(
            f"the same through a loaded {name}, with derivative, SNV, interval and status",
            "a `Pipeline` with chemotools' steps, which gives only the value",
            10,
            ours,
            theirs,
            agreement(name, found, np.ravel(expected), truth),
            blame="Half is what the peer leaves out: matching the axis, screening, the "
            "distance from the training spectra and the interval. The derivative is a quarter.",
        )
