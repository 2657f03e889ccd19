"""The stored form of a model: JSON and plain arrays. Loading looks names up and runs no code."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from spectrail.errors import InputError
from spectrail.evaluate.domain import Domain
from spectrail.evaluate.interval import Interval
from spectrail.evaluate.screen import Screen
from spectrail.models import MODELS, Estimator
from spectrail.preprocess import Step
from spectrail.preprocess.standardise import Standardise
from spectrail.spectra import Axis
from spectrail.spectra.bundle import MODEL_FORMAT
from spectrail.spectra.labels import Target, Task
from spectrail.study.channels import Channels
from spectrail.study.parts import Member, Parts, Population, Predictor, SensorInput
from spectrail.study.pipeline import Pipeline
from spectrail.study.recipe import ALL_STEPS, CONTEXT

_STORED_STEPS: dict[str, type[Step]] = {**ALL_STEPS, "transfer": Standardise}


def write_parts(parts: Parts, folder: Path) -> str:
    return MODEL_FORMAT.write(folder, model_content(parts))


def model_content(parts: Parts) -> dict[str, Any]:
    inputs = {
        sensor: {
            "channels": {**vars(own.channels), "axes": [a.state() for a in own.channels.axes]},
            "screen": vars(own.screen),
            "domain": vars(own.domain),
        }
        for sensor, own in parts.inputs.items()
    }
    predictors = [
        {
            **vars(predictor),
            "target": vars(predictor.target),
            "members": [_member_content(member) for member in predictor.members],
            "population": vars(predictor.population),
            "interval": predictor.interval and vars(predictor.interval),
        }
        for predictor in parts.predictors
    ]
    return {**vars(parts), "inputs": inputs, "predictors": predictors}


def read_parts(folder: Path, digest: str | None = None) -> Parts:
    # Into memory, so that a change to the files after the check cannot change a prediction.
    content = MODEL_FORMAT.read(folder, mapped=False, expected=digest)
    try:
        inputs = {sensor: _input(own) for sensor, own in content["inputs"].items()}
        predictors = [_predictor(each) for each in content["predictors"]]
    except (KeyError, TypeError) as error:
        raise InputError(
            f"{folder} uses a part that this release lacks ({error}). Upgrade Spectrail."
        ) from error
    return replace(Parts(**content), inputs=inputs, predictors=predictors)


def _input(content: dict[str, Any]) -> SensorInput:
    axes = tuple(Axis(**axis) for axis in content["channels"]["axes"])
    channels = Channels(**{**content["channels"], "axes": axes})
    return SensorInput(channels, Screen(**content["screen"]), Domain(**content["domain"]))


def _predictor(content: dict[str, Any]) -> Predictor:
    target = Target(**{**content["target"], "classes": tuple(content["target"]["classes"])})
    restored: dict[str, Any] = {
        "target": target,
        "members": [_member(member, target.task) for member in content["members"]],
        "population": Population(**content["population"]),
        "interval": content["interval"] and Interval(**content["interval"]),
        "span": content["span"] and tuple(content["span"]),
    }
    return Predictor(**content | restored)


def _member_content(member: Member) -> dict[str, Any]:
    names = {kind: name for name, kind in _STORED_STEPS.items()}
    steps = {
        sensor: [{"name": names[type(step)], **part_state(step)} for step in chain]
        for sensor, chain in member.pipeline.steps.items()
    }
    return {
        "weight": member.weight,
        "scale": member.scale,
        "steps": steps,
        "fusion": {"weights": member.pipeline.weights, "widths": member.pipeline.widths},
        "model": {"name": member.family, **part_state(member.estimator)},
    }


def _member(content: dict[str, Any], task: Task) -> Member:
    steps = {
        sensor: [restore_part(_STORED_STEPS[step["name"]], step) for step in chain]
        for sensor, chain in content["steps"].items()
    }
    family = content["model"]["name"]
    return Member(
        content["weight"],
        content["scale"],
        family,
        Pipeline(steps, **content["fusion"]),
        restore_part(MODELS[family][task], content["model"]),
    )


def part_state(part: Step | Estimator) -> dict[str, Any]:
    settings = {key: value for key, value in part.get_params().items() if key not in CONTEXT}
    learnt = {key[:-1]: value for key, value in vars(part).items() if key.endswith("_")}
    return {"settings": settings, "learnt": learnt}


def restore_part[Part: (Step, Estimator)](kind: type[Part], state: dict[str, Any]) -> Part:
    part = kind(**state["settings"])
    for key, value in state["learnt"].items():
        setattr(part, f"{key}_", value)
    return part
