"""The table of probes, and running those that a study asks for."""

import inspect
from collections.abc import Mapping
from typing import Any

from spectrail.errors import InputError, suggest
from spectrail.evidence.boltzmann import saha_boltzmann
from spectrail.evidence.case import Case, NotApplicableError, Probe
from spectrail.evidence.classes import CLASS_PROBES
from spectrail.evidence.exhibit import Exhibit
from spectrail.evidence.fluorescence import FLUORESCENCE_PROBES
from spectrail.evidence.gradients import GRADIENT_PROBES
from spectrail.evidence.own_lines import own_lines
from spectrail.evidence.pca_scores import pca_scores
from spectrail.evidence.suspects import suspects
from spectrail.evidence.trust import TRUST_PROBES

#: By the name that a study's `evidence` uses.
PROBES = {
    **TRUST_PROBES,
    "own-lines": Probe(own_lines, routine=True),
    "suspects": Probe(suspects, routine=True),
    "pca": Probe(pca_scores),
    **GRADIENT_PROBES,
    "saha-boltzmann": Probe(saha_boltzmann),
    **CLASS_PROBES,
    **FLUORESCENCE_PROBES,
}


def check_probes(asked: Mapping[str, Mapping[str, Any]]) -> None:
    for name, settings in asked.items():
        if name not in PROBES:
            raise InputError(f'There is no evidence "{name}". {suggest(name, PROBES)}')
        _, *offered = inspect.signature(PROBES[name].make).parameters
        for key in settings.keys() - set(offered):
            raise InputError(f'evidence.{name} has no setting "{key}". {suggest(key, offered)}')


def examine(
    case: Case, asked: Mapping[str, Mapping[str, Any]]
) -> tuple[dict[str, Exhibit], list[str]]:
    """The exhibits by name, and warnings. A probe that cannot run never costs the model."""
    exhibits, warnings = {}, list[str]()
    for name in dict.fromkeys([*(n for n, probe in PROBES.items() if probe.routine), *asked]):
        try:
            exhibits[name] = PROBES[name].make(case, **asked.get(name, {}))
            warnings += exhibits[name].warnings
        except NotApplicableError as error:
            warnings += [f'The evidence "{name}" is left out: {error}.'] * (name in asked)
        except (ArithmeticError, TypeError, ValueError) as error:
            warnings.append(f'The evidence "{name}" failed: {error}')
    return exhibits, warnings
