"""Broad absorption bands: scatter correction, derivatives and scaling."""

from collections.abc import Mapping
from typing import Any

from spectrail.spectra.labels import Task
from spectrail.study.channels import Channels
from spectrail.study.menus.menu import Menu
from spectrail.study.spec import Chain

_STEPS: dict[str, Chain] = {
    "none": [],
    "snv": [{"snv": {}}],
    "msc": [{"msc": {}}],
    "snv, detrend": [{"snv": {}}, {"detrend": {}}],
    "autoscale": [{"autoscale": {}}],
}
_WINDOWS = (5, 7, 11, 15, 21, 31, 45, 71)


def _band_chain(picks: Mapping[str, Any]) -> Chain:
    derivative = {"smooth": 0, "1st": 1, "2nd": 2}.get(picks["filter"])
    savgol: Chain = [{"savgol": {"window": picks["window"], "derivative": derivative}}]
    filtered = [] if derivative is None else savgol
    if picks["scatter"] == "snv after filter":
        return filtered + _STEPS["snv"] + _STEPS[picks["scale"]]
    return _STEPS[picks["scatter"]] + filtered + _STEPS[picks["scale"]]


def band_menu(channels: Channels, task: Task) -> Menu:
    windows = [window for window in _WINDOWS if window <= max(5, len(channels.cells) / 3)]
    narrow, middle, wide = (min(windows, key=lambda w: abs(w - aim)) for aim in (7, 15, 31))
    scaled = {"scale": "autoscale"}
    return Menu(
        {
            "scatter": ("none", "snv", "msc", "snv, detrend", "snv after filter"),
            "filter": ("none", "smooth", "1st", "2nd"),
            "window": (middle, *(window for window in windows if window != middle)),
            "scale": ("none", "autoscale"),
        },
        [
            {"scatter": "snv", "filter": "1st"},
            {},
            {"filter": "1st", **scaled},
            {"scatter": "snv", "filter": "2nd", **scaled},
            {"scatter": "snv"},
            {"filter": "2nd"},
            {"scatter": "snv", "filter": "1st", "window": narrow, **scaled},
            {"filter": "1st", "window": narrow},
            {"scatter": "snv", "filter": "2nd", "window": wide},
            {"filter": "2nd", "window": wide, **scaled},
            {"scatter": "snv after filter", "filter": "1st"},
            {"scatter": "snv", "filter": "2nd", "window": narrow},
        ],
        _band_chain,
        ("pls", "gaussian-process", "kernel-ridge", "svm", "extra-trees"),
    )
