"""Excitation–emission matrices."""

from collections.abc import Mapping
from typing import Any

from spectrail.preprocess.eem.regrid import is_optical
from spectrail.spectra.labels import Task
from spectrail.study.channels import Channels
from spectrail.study.menus.menu import Menu, staged_menu
from spectrail.study.spec import Chain

#: Above this many cells, trees take longer than all other families together.
_FEW_CELLS = 5000

_DESCATTER: Chain = [{"descatter": {}}]
#: Scatter always goes: it follows particles and the lamp, and would outweigh the fluorescence.
_VIEWS: dict[str, Chain] = {
    "cells": _DESCATTER,
    "smoothed": [*_DESCATTER, {"smooth": {}}],
    "excitation slope": [*_DESCATTER, {"smooth": {"derivative": "excitation"}}],
    "emission slope": [*_DESCATTER, {"smooth": {"derivative": "emission"}}],
    **{f"parafac {n}": [{"parafac": {"components": n}}] for n in (3, 5, 8)},
}
_SCALES: dict[str, dict[str, Chain]] = {
    "normalise": {"none": [], "area": [{"normalize": {"by": "area"}}]},
    "compress": {"none": [], "sqrt": [{"compress": {"by": "sqrt"}}]},
}


def matrix_menu(channels: Channels, task: Task) -> Menu:
    views = _VIEWS if channels.kind == "eem" and is_optical(channels.axes) else {"cells": []}
    starts = [{}, {"compress": "sqrt"}, *({"view": view} for view in list(views)[1:])]
    starts.insert(3, {"normalise": "area", "compress": "sqrt"})
    staged = staged_menu({"view": views, **_SCALES}, starts)

    def chain(picks: Mapping[str, Any]) -> Chain:
        # Fluorophores differ in brightness by chance, but an unfolded EEM's faint cells are noise.
        return staged.chain(picks) + [{"autoscale": {}}] * picks["view"].startswith("parafac")

    models = ("pls", "kernel-ridge", "svm", *["extra-trees"] * (len(channels.cells) <= _FEW_CELLS))
    return Menu(staged.options, starts, chain, models)
