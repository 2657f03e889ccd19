"""The preprocessing that the default search tries, for each kind of spectrum."""

from spectrail.spectra.labels import Task
from spectrail.study.channels import Channels
from spectrail.study.menus.bands import band_menu
from spectrail.study.menus.lines import line_menu
from spectrail.study.menus.matrices import matrix_menu
from spectrail.study.menus.menu import Menu, listed_menu

__all__ = ["Menu", "default_menu", "listed_menu"]


def default_menu(channels: Channels, task: Task) -> Menu:
    if channels.axis is None:
        return matrix_menu(channels, task)
    return (line_menu if channels.kind in ("libs", "xrf") else band_menu)(channels, task)
