"""A recipe: the steps for each sensor, and a model with its settings, all as plain JSON."""

import inspect
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from spectrail.errors import InputError, suggest
from spectrail.models import MODELS, Estimator
from spectrail.preprocess import STEPS, Step
from spectrail.selection import SELECTORS
from spectrail.spectra.labels import Task
from spectrail.study.channels import Channels

if TYPE_CHECKING:  # A loaded model needs nothing of studies, which are slow to import.
    from spectrail.study.spec import Chain


ALL_STEPS = STEPS | SELECTORS
#: Arguments that a study fills in. They are not stored: what a part needs of them, it learns.
CONTEXT = ("axis", "plane")


@dataclass(frozen=True)
class Recipe:
    """`preprocess` names the sensors in use. Under the model's path, a list holds its points."""

    preprocess: dict[str, Chain]
    model: str
    settings: dict[str, Any]

    def as_json(self) -> str:
        return json.dumps(asdict(self), sort_keys=True)

    def points(self, task: Task) -> list[Any]:
        path = model_type(self.model, task).space.path
        return list(self.settings[path]) if path else [None]

    def at(self, point: Any, task: Task) -> Recipe:
        """The recipe with its path reduced to one point."""
        path = model_type(self.model, task).space.path
        return Recipe(
            self.preprocess, self.model, self.settings | ({path: [point]} if path else {})
        )

    def steps(self, channels: Mapping[str, Channels]) -> dict[str, list[Step]]:
        return {s: build_steps(chain, channels[s].context) for s, chain in self.preprocess.items()}

    def estimator(self, task: Task, seed: int, channels: Mapping[str, Channels]) -> Estimator:
        """The model at the first point of its path."""
        context = model_context(self.steps(channels), channels)
        kind = model_type(self.model, task)
        first = {kind.space.path: self.points(task)[0]} if kind.space.path else {}
        return build(kind, self.model, self.settings | first, random_state=seed, **context)


def model_context(
    steps: Mapping[str, list[Step]], channels: Mapping[str, Channels]
) -> dict[str, Any]:
    """A model is told the axis or plane only if its input is still one sensor's channels."""
    (sensor, own), *others = steps.items()
    on_axis = not others and all(step.keeps_channels for step in own)
    return channels[sensor].context if on_axis else {}


def model_type(name: str, task: Task) -> type[Estimator]:
    if name not in MODELS:
        raise InputError(f'There is no model "{name}". {suggest(name, MODELS)}')
    if task not in MODELS[name]:
        raise InputError(f'The model "{name}" does no {task}. Choose another, or check --task.')
    return MODELS[name][task]


def build_steps(chain: Chain, context: Mapping[str, Any]) -> list[Step]:
    """`context` describes the channels, and so holds only until a step replaces them."""
    steps = []
    for name, settings in (item for step in chain for item in step.items()):
        if name not in ALL_STEPS:
            raise InputError(f'There is no preprocessing step "{name}". {suggest(name, ALL_STEPS)}')
        steps.append(build(ALL_STEPS[name], name, settings, **context))
        context = context if steps[-1].keeps_channels else {}
    return steps


def build[Part: (Step, Estimator)](
    kind: type[Part], name: str, settings: Mapping[str, Any], **context: Any
) -> Part:
    """A checked step or model, given those of the `context` arguments that it takes."""
    accepted = inspect.signature(kind).parameters
    offered = [key for key in accepted if key not in CONTEXT]
    for key in settings.keys() - set(offered):
        raise InputError(f'{name} has no setting "{key}". {suggest(key, offered)}')
    part = kind(**{key: value for key, value in context.items() if key in accepted} | {**settings})
    try:
        part.check()
    except TypeError as error:
        raise InputError(f"{name}: a setting in {dict(settings)} is of the wrong kind.") from error
    return part
