"""Emission lines: the dark level, the shot's brightness, and the range of intensities."""

from dataclasses import replace

from spectrail.spectra.labels import Task
from spectrail.study.channels import Channels
from spectrail.study.menus.menu import Menu, staged_menu
from spectrail.study.spec import Chain

_STAGES: dict[str, dict[str, Chain]] = {
    "baseline": {"offset": [{"offset": {}}], "none": []},
    "filter": {"none": [], "smooth": [{"savgol": {"window": 7}}]},
    "normalise": {
        "area": [{"normalize": {"by": "area"}}],
        "rms": [{"normalize": {"by": "rms"}}],
        "snv": [{"snv": {}}],
        "none": [],
    },
    "compress": {
        "none": [],
        "sqrt": [{"compress": {"by": "sqrt"}}],
        "asinh": [{"compress": {"by": "asinh"}}],
        "strong asinh": [{"compress": {"by": "asinh", "knee": 0.2}}],
    },
    "scale": {"none": [], "autoscale": [{"autoscale": {}}]},
}
_STARTS: tuple[dict[str, str], ...] = (
    {"compress": "sqrt"},
    {"baseline": "none", "normalise": "none"},
    {},
    {"compress": "asinh"},
    {"normalise": "snv"},
    {"normalise": "none", "compress": "sqrt"},
    {"compress": "strong asinh"},
    {"compress": "sqrt", "scale": "autoscale"},
)


def line_menu(channels: Channels, task: Task) -> Menu:
    menu = staged_menu(_STAGES, _STARTS)
    return menu if task == "regression" else replace(menu, models=("lda-kernel", *menu.models))
