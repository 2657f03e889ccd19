"""Classes of samples, and what changes from shot to shot."""

from collections import Counter

import numpy as np
import pytest

from spectrail.simulate import LibsDesign, simulate_libs
from spectrail.simulate.libs_plasmas import draw_plasmas
from spectrail.simulate.libs_shots import draw_shots

BRASSES = {"composition": {"Cu": 70, "Sn": 1}, "classes": {"red": {"Zn": 10}, "yellow": {"Zn": 30}}}
NARROW = {"range": [300, 340], "points": 800}


def test_each_class_has_its_amounts_spread_and_share_of_the_split():
    part = {**BRASSES, "count": 200, "spread": 0.1, "split": "train", "hold_out": {"test": 50}}
    design = LibsDesign(parts=[part])
    samples = draw_plasmas(design)[1]
    sides = Counter(zip(samples["class"].cells, samples["split"].cells, strict=True))
    assert sides["red", "test"] == sides["yellow", "test"] == 50
    zinc, copper = (np.array(samples[e].cells, dtype=float).reshape(2, -1) for e in ("Zn", "Cu"))
    ratios = np.log(zinc / copper)
    np.testing.assert_allclose(ratios.mean(axis=1), np.log([1 / 7, 3 / 7]), atol=0.03)
    np.testing.assert_allclose(ratios.std(axis=1), 0.1 * np.sqrt(2), rtol=0.15)
    assert design.class_elements == ["Zn"]


def test_shots_jitter_as_stated():
    jitter = {"temperature": 0.05, "density": 0.2, "energy": 0.3}
    design = LibsDesign(parts=[{**BRASSES, "shots": 1000, "jitter": jitter}])
    samples, _, sizes, _ = draw_plasmas(design)
    shots, owners, energies = draw_shots(design, samples, sizes)
    found = np.log([shots.temperatures, shots.densities, energies]).std(axis=1)
    np.testing.assert_allclose(found, list(jitter.values()), rtol=0.06)
    np.testing.assert_array_equal(shots.fractions, samples.fractions[owners])


def test_photon_noise_grows_as_the_root_of_the_signal():
    part = {"composition": {"Cu": 1}, "shots": 300}
    spectra = simulate_libs(LibsDesign(parts=[part], photon_noise=0.02, **NARROW)).spectra
    mean, deviation = spectra.values.mean(axis=0), spectra.values.std(axis=0)
    assert len(spectra.samples) == 1
    assert deviation[mean > 0.01] == pytest.approx(0.02 * np.sqrt(mean[mean > 0.01]), rel=0.2)


def test_leaving_out_faint_lines_changes_little():
    part = {**BRASSES, "shots": 4, "jitter": {"temperature": 0.1}}
    every, few = (
        simulate_libs(LibsDesign(parts=[part], faintest=faintest, **NARROW)).spectra.values
        for faintest in (0, 0.001)
    )
    assert 0 < np.abs(every - few).max() < 0.003
