from dataclasses import replace

import numpy as np
import pytest
from support import WAVELENGTHS, band, mixtures, shared

import spectrail
from spectrail.evaluate.domain import Domain
from spectrail.evaluate.quality import check_quality
from spectrail.evaluate.screen import Screen
from spectrail.spectra import Spectra
from spectrail.spectra.kind import guess_kind


def shots(count=40, drift=0.0):
    random = np.random.default_rng(0)
    lines = sum(h * band(c + drift, 2.5) for c, h in [(1130, 900), (1190, 500), (1260, 700)])
    return 100 + np.outer(random.uniform(0.6, 1, count), lines) + random.normal(size=(count, 100))


def found(values, kind="libs"):
    sensor = Spectra.from_arrays(values, WAVELENGTHS).sensor
    return {finding.check: finding.rows for finding in check_quality(sensor, kind)}


def test_each_planted_fault_is_found_and_nothing_else():
    values = shots()
    assert found(values) == {}
    values[1] = 100 + np.random.default_rng(1).normal(size=100)
    values[2] = 7
    values[3, 40] = np.nan
    values[5] = values[4]
    values[6, 60] += 400
    values[7] = shots(1, drift=3.0)[0]
    values[8] = np.minimum(4 * values[8] - 300, 1100)
    expected = {"blank": 1, "flat": 2, "gaps": 3, "copies": 5, "spikes": 6, "drift": 7}
    assert found(values) == {"saturated": [8], **{k: [row] for k, row in expected.items()}}


@pytest.mark.parametrize("path", ["corn/m5.csv", "gasoline/gasoline.csv"])
def test_sound_real_sets_raise_nothing(path):
    sensor = spectrail.read(shared(f"data/nir/{path}")).sensor
    assert check_quality(sensor, guess_kind(sensor)) == []


def test_the_blank_shots_of_chemicam_are_screened_and_weak_sets_are_not():
    for name, low, high in (("alloys_in_air", 0.035, 0.05), ("rocks_underwater", 0, 0)):
        values = spectrail.read(shared(f"data/libs/chemicam/{name}.npz")).values
        assert low <= np.mean(np.array(Screen.for_shots(values).faults(values)) != "") <= high


def test_a_rescaled_shot_is_not_blank():
    assert Screen.for_shots(shots()).faults(shots(2) / 1e4) == ["", ""]


def test_the_domain_accepts_its_kind_and_flags_a_new_band():
    train, new = mixtures(60).values, mixtures(400, seed=1)
    domain, _ = Domain.fit(train, np.arange(60) % 5)
    assert (np.max(domain.excess(new.values), axis=1) > 1).mean() < 0.03
    spoilt = replace(new.sensor, values=new.values + 0.02 * band(1200))
    assert (domain.excess(spoilt.values)[:, 0] > 1).all()
