import numpy as np
import pytest
from support import WAVELENGTHS, band, fit, mixtures

from spectrail.readers import combine
from spectrail.selection import ShapSelector
from spectrail.spectra import Spectra


def two_sensors(share):
    """The first sensor sees one part of the target, and the second the other `share` of it."""
    first, second = mixtures(60, seed=1), mixtures(60, seed=2)
    parts = [np.array(each.column("a").cells, dtype=float) for each in (first, second)]
    columns = {"total": (1 - share) * parts[0] + share * parts[1]}
    return combine(
        [
            (name, Spectra.from_arrays(values, WAVELENGTHS, ids=first.ids, columns=columns))
            for name, values in (("first", first.values), ("second", 1000 * second.values))
        ]
    )


def result_of(spectra, **settings):
    settings = {"models": "pls", "preprocess": "none", "search": {"trials": 12}, **settings}
    return fit(spectra, target="total", **settings)[1][0].result


@pytest.mark.parametrize(
    ("fusion", "sensors", "most"), [("auto", 2, 0.05), ("low", 2, 0.05), ("mid", 2, 0.1)]
)
def test_fusion_gains_where_each_sensor_sees_half(fusion, sensors, most):
    result = result_of(two_sensors(0.5), fusion=fusion)
    best_alone = min(own["test"]["rmse"] for own in result["sensors"].values())
    assert set(result["sensors"]) == {"first", "second"}
    assert result["test"]["rmse"] < most * best_alone
    assert len(result["recipe"][0]["preprocess"]) == sensors
    assert ("by SHAP" in result["recipe"][0]["description"]) == (fusion == "mid")


def test_high_level_fusion_joins_predictions_of_single_sensors():
    result = result_of(two_sensors(0.5), fusion="high")
    assert sorted(list(member["preprocess"]) for member in result["recipe"]) == [
        ["first"],
        ["second"],
    ]


def test_a_useless_sensor_costs_nothing():
    result = result_of(two_sensors(0.0))
    assert result["test"]["rmse"] <= 1.05 * result["sensors"]["first"]["test"]["rmse"]


def test_the_correlation_rule_prefers_channels_that_rise_with_the_target():
    random = np.random.default_rng(0)
    amount = random.uniform(0, 1, 80)
    spectra = np.outer(amount, band(1150, 3) - 3 * band(1250, 3)) + random.normal(0, 0.1, (80, 100))
    rising, any_sign = (
        WAVELENGTHS[ShapSelector(3, rising).fit(spectra, amount).channels_]
        for rising in (True, False)
    )
    assert rising == pytest.approx([1150] * 3, abs=5)
    assert any_sign == pytest.approx([1250] * 3, abs=5)
