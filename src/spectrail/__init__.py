"""From a lab's spectra to a tuned, explained, tracked model."""

import importlib
from typing import TYPE_CHECKING, Any

from spectrail.errors import InputError, IntegrityError, RefusedError
from spectrail.version import __version__

if TYPE_CHECKING:
    from spectrail.api import datasets
    from spectrail.api.backups import backup
    from spectrail.api.exporting import export
    from spectrail.api.inspecting import inspect
    from spectrail.api.lines import identify
    from spectrail.api.reading import read
    from spectrail.api.registry import Registry
    from spectrail.api.restoring import restore
    from spectrail.api.resuming import resume
    from spectrail.api.reviewing import compare, replay, rescore
    from spectrail.api.simulating import simulated
    from spectrail.api.training import send, train
    from spectrail.api.transferring import transfer
    from spectrail.api.upkeep import monitor, validate
    from spectrail.api.using import explain, load, predict
    from spectrail.spectra import Spectra

# Each name is imported on first use, so that `import spectrail` and `--help` cost nothing.
_HOMES = {
    "Registry": "api.registry",
    "Spectra": "spectra",
    "backup": "api.backups",
    "compare": "api.reviewing",
    "explain": "api.using",
    "export": "api.exporting",
    "identify": "api.lines",
    "inspect": "api.inspecting",
    "load": "api.using",
    "monitor": "api.upkeep",
    "predict": "api.using",
    "read": "api.reading",
    "replay": "api.reviewing",
    "rescore": "api.reviewing",
    "resume": "api.resuming",
    "send": "api.training",
    "restore": "api.restoring",
    "simulated": "api.simulating",
    "train": "api.training",
    "transfer": "api.transferring",
    "validate": "api.upkeep",
}
_MODULES = {"datasets": "api.datasets", "models": "models", "preprocess": "preprocess"}

# A package's first import binds its name here. Have that over with, so `explain` is the function.
importlib.import_module("spectrail.explain")
del globals()["explain"]

__all__ = [
    "InputError",
    "IntegrityError",
    "RefusedError",
    "Registry",
    "Spectra",
    "__version__",
    "backup",
    "compare",
    "datasets",
    "explain",
    "export",
    "identify",
    "inspect",
    "load",
    "monitor",
    "predict",
    "read",
    "replay",
    "rescore",
    "restore",
    "resume",
    "send",
    "simulated",
    "train",
    "transfer",
    "validate",
]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"spectrail.{_MODULES[name]}")
    if name in _HOMES:
        return getattr(importlib.import_module(f"spectrail.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'spectrail' has no attribute '{name}'")


def __dir__() -> list[str]:
    return sorted({*__all__, *_MODULES})
