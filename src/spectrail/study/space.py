"""The one search definition: preprocessing × model, as an Optuna define-by-run space."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, product, zip_longest
from typing import TYPE_CHECKING, Any, Literal, Self

from spectrail.errors import InputError
from spectrail.models.space import LogRange
from spectrail.spectra.labels import Task
from spectrail.study.channels import Channels
from spectrail.study.cohort import for_sensor
from spectrail.study.menus import Menu, default_menu, listed_menu
from spectrail.study.problem import Problem
from spectrail.study.recipe import Recipe, build, build_steps, model_type
from spectrail.study.spec import Chain, Study

if TYPE_CHECKING:
    from optuna.trial import BaseTrial

#: With this many rows, a kernel matrix takes minutes a trial, and nets begin to pay.
_TOO_MANY_FOR_KERNELS = 4000
_LARGE_DATA_MODELS = ("pls", "extra-trees", "dense")
#: A Gaussian process is fitted several times a fold, so it leaves the default search sooner.
_TOO_MANY_FOR_REWEIGHTING = 1000
#: These often win, so the first two of them start on every starting chain; others on two chains.
_THOROUGH = ("lda-kernel", "pls", "gaussian-process", "kernel-ridge")
#: The choice of sensors that stands for all of them together.
_ALL = "*"
_MID_LEVEL_CHANNELS = (30, 20, 10, 5)


@dataclass(frozen=True)
class SearchSpace:
    """`models` holds what the study fixed for each family: a value, or a list to choose from.

    With several sensors a trial uses one or all. `fusion` says how they are joined.
    """

    task: Task
    channels: dict[str, Channels]
    chains: dict[str, list[Chain] | Literal["auto"]]
    models: dict[str, dict[str, Any]]
    fusion: str = "auto"

    @classmethod
    def of(cls, study: Study, problem: Problem) -> Self:
        """The space, with every step and setting checked before any trial runs."""
        large = len(problem.owners) > _TOO_MANY_FOR_KERNELS
        offered = [
            default_menu(own, problem.target.task).models for own in problem.channels.values()
        ]
        default = dict.fromkeys(_LARGE_DATA_MODELS if large else chain.from_iterable(offered))
        if len(problem.owners) > _TOO_MANY_FOR_REWEIGHTING:
            default.pop("gaussian-process", None)
        chains = {
            sensor: for_sensor(study.sensor_preprocess, sensor, problem.channels, study.preprocess)
            for sensor in problem.channels
        }
        models = study.models or {name: {} for name in default}
        space = cls(problem.target.task, problem.channels, chains, models, study.fusion)
        for sensor, listed in chains.items():
            for steps in () if listed == "auto" else listed:
                build_steps(steps, problem.channels[sensor].context)
        for name, fixed in models.items():
            for key, setting in fixed.items():
                if not (choices := _choices(key, setting)):
                    raise InputError(f"models.{name}.{key} lists nothing to choose from.")
                for choice in choices:
                    build(model_type(name, space.task), name, {key: choice})
            model_type(name, space.task)
        return space

    def suggest(self, trial: BaseTrial) -> Recipe:
        model = str(trial.suggest_categorical("model", list(self.models)))
        choices = self._sensor_choices()
        used = str(trial.suggest_categorical("sensors", choices)) if choices[1:] else _ALL
        preprocess = {
            sensor: menu.chain(
                {
                    key: trial.suggest_categorical(f"{sensor}/{key}", options)
                    for key, options in menu.options.items()
                }
            )
            for sensor, menu in self._menus(used).items()
        }
        if self.fusion == "mid":
            kept = trial.suggest_categorical("channels kept", _MID_LEVEL_CHANNELS)
            preprocess = {s: [*own, {"shap": {"channels": kept}}] for s, own in preprocess.items()}
        space, settings = model_type(model, self.task).space, dict[str, Any]()
        for key, options in self._ranges(model).items():
            name = f"{model}.{key}"
            if isinstance(options, LogRange):
                value = trial.suggest_float(name, options.low, options.high, log=True)
                settings[key] = float(f"{value:.3g}")
            elif key == space.path:
                settings[key] = list(options)
            else:  # By index, since Optuna cannot hold every kind of value.
                settings[key] = options[int(trial.suggest_categorical(name, range(len(options))))]
        return Recipe(preprocess, model, settings)

    def starts(self) -> list[dict[str, Any]]:
        """The parameters of the first trials: sound recipes, with the families taking turns."""
        columns, favoured = [], [model for model in _THOROUGH if model in self.models][:2]
        for model, used in product(self.models, self._sensor_choices()):
            menus = self._menus(used)
            space, ranges = model_type(model, self.task).space, self._ranges(model)
            thorough = model in favoured or "auto" not in self.chains.values()
            column = []
            for turn in range(max(len(menu.starts) for menu in menus.values()) if thorough else 2):
                parameters: dict[str, Any] = {"model": model, "sensors": used}
                parameters["channels kept"] = _MID_LEVEL_CHANNELS[turn % len(_MID_LEVEL_CHANNELS)]
                for sensor, menu in menus.items():
                    picks = {key: options[0] for key, options in menu.options.items()}
                    picks |= menu.starts[turn % len(menu.starts)]
                    parameters |= {f"{sensor}/{key}": pick for key, pick in picks.items()}
                for key, value in space.starts[turn % len(space.starts)].items():
                    if isinstance(options := ranges[key], LogRange):
                        parameters[f"{model}.{key}"] = value
                    elif value in options:
                        parameters[f"{model}.{key}"] = options.index(value)
                column.append(parameters)
            columns.append(column)
        return [start for row in zip_longest(*columns) for start in row if start]

    def may_win(self, recipe: Recipe) -> bool:
        """Single sensors are always tried, for comparison, but a stated fusion must be used."""
        if self.fusion in ("low", "mid"):
            return len(recipe.preprocess) == len(self.channels)
        return True

    def _sensor_choices(self) -> list[str]:
        together = [] if self.fusion == "high" else [_ALL]
        return [*together, *sorted(self.channels)] if len(self.channels) > 1 else [_ALL]

    def _menus(self, used: str) -> dict[str, Menu]:
        return {
            sensor: default_menu(own, self.task)
            if (chains := self.chains[sensor]) == "auto"
            else listed_menu(chains)
            for sensor, own in self.channels.items()
            if used in (_ALL, sensor)
        }

    def _ranges(self, model: str) -> Mapping[str, LogRange | Sequence[Any]]:
        space = model_type(model, self.task).space
        path = {space.path: space.points} if space.path else {}
        fixed = {key: _choices(key, setting) for key, setting in self.models[model].items()}
        return {**space.ranges, **path, **fixed}


def _choices(key: str, setting: Any) -> list[Any]:
    """A list offers choices, except that a net's `hidden` widths are themselves a list."""
    if not isinstance(setting, list):
        return [setting]
    one_value = key == "hidden" and not any(isinstance(item, list) for item in setting)
    return [setting] if one_value else setting
