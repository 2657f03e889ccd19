"""A model's selectors, with the channels that they chose from and those channels' names."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from spectrail.evidence.case import Case, NotApplicableError
from spectrail.explain.features import assignments
from spectrail.preprocess import Step
from spectrail.preprocess.step import apply_steps
from spectrail.selection import Selector
from spectrail.selection.peaks import PeakSelector
from spectrail.spectra.arrays import Array
from spectrail.study.channels import Channels


@dataclass(frozen=True)
class Choice:
    """A fitted `selector`, after the steps `before`. `offered` holds the channel of each input."""

    sensor: str
    before: list[Step]
    selector: Selector
    offered: Array

    @property
    def chosen(self) -> Array:
        return self.offered[self.selector.channels_]

    def inputs(self, case: Case) -> Array:
        """All of the problem's rows, as the selector gets them."""
        return apply_steps(self.before, case.problem.blocks[self.sensor][:])


def choices_in(sensor: str, steps: list[Step], channels: int) -> Iterator[Choice]:
    """Each selector of a chain, for as long as the columns are still channels."""
    offered = np.arange(channels)
    for index, step in enumerate(steps):
        if isinstance(step, Selector):
            yield Choice(sensor, steps[:index], step, offered)
            if isinstance(step, PeakSelector) and step.neighbours:
                return
            offered = offered[step.channels_]
        elif not step.keeps_channels:
            return


def choices_of(case: Case, kind: type[Selector], needs: str) -> list[Choice]:
    """Those of the heaviest member that has a selector of this kind."""
    for member in case.predictor.members:
        found = [
            choice
            for sensor, steps in member.pipeline.steps.items()
            for choice in choices_in(sensor, steps, case.problem.blocks[sensor].shape[1])
            if isinstance(choice.selector, kind)
        ]
        if found:
            return found
    raise NotApplicableError(f"it needs {needs}")


def require_classes(case: Case) -> tuple[str, ...]:
    if not (classes := case.problem.target.classes):
        raise NotApplicableError("it needs a target with classes")
    return classes


def channel_names(case: Case, sensor: str, wanted: Array) -> dict[int, str]:
    """The line or band at each channel, or else its position."""
    own, unique = case.problem.channels[sensor], np.unique(wanted).tolist()
    typical = case.outcome.parts.inputs[sensor].domain.mean
    found = assignments(own.cells[unique].tolist(), own.axes, own.kind, typical)
    return {c: _name(own, c, name) for c, name in zip(unique, found, strict=True)}


def _name(channels: Channels, channel: int, assignment: str | None) -> str:
    if assignment and channels.kind == "libs":
        return assignment
    return channels.place(channel) + (f" ({assignment})" if assignment else "")
