"""The shape of a model: steps for each sensor → fusion → weighted members → samples → standing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from spectrail.evaluate.domain import Domain
from spectrail.evaluate.interval import Interval
from spectrail.evaluate.screen import Screen
from spectrail.models import Estimator
from spectrail.spectra.arrays import Array
from spectrail.spectra.labels import Target
from spectrail.spectra.rows import Block
from spectrail.study.channels import Channels
from spectrail.study.pipeline import Pipeline, describe_steps


@dataclass(frozen=True)
class Member:
    """One recipe, fitted. Its scores count `weight` × `scale`; the scale makes logits of them."""

    weight: float
    scale: float
    family: str
    pipeline: Pipeline
    estimator: Estimator

    def scores(self, blocks: Mapping[str, Block]) -> Array:
        return self.pipeline.then(self.estimator.scores, blocks)


@dataclass(frozen=True)
class Population:
    """The training samples: their targets' `mean` and `deviation`, and their `fingerprints`.

    For classes the mean is each one's share. Fingerprints are of the first sensor's spectra.
    """

    mean: Array
    deviation: Array
    fingerprints: Array


@dataclass(frozen=True)
class Predictor:
    """What predicts one target. `background` holds training spectra, for explanations.

    A regression has an `interval`, and the `span` of reference values that it was calibrated on.
    A classifier's class sets take every class that has the `least_probability`. Either
    holds the truth with probability `level`. `error` is the cross-validated RMSE, or share of
    mistakes.
    """

    target: Target
    members: list[Member]
    background: dict[str, Array]
    population: Population
    interval: Interval | None = None
    span: tuple[float, float] | None = None
    least_probability: float = 0.0
    level: float = 0.9
    bias: float = 0.0
    error: float = 0.0

    def scores(self, blocks: Mapping[str, Block]) -> Array:
        """(rows, outputs): the value, or a logit for each class."""
        return np.asarray(
            sum(m.weight * m.scale * m.scores(blocks) for m in self.members) + self.bias
        )

    @property
    def has_skill(self) -> bool:
        """Whether the cross-validated loss is a quarter below that of a constant prediction."""
        if self.target.classes:
            return bool(self.error <= 0.75 * (1 - self.population.mean.max()))
        return bool(self.error**2 <= 0.75 * self.population.deviation[0] ** 2)

    def describe(self, member: Member) -> str:
        steps = describe_steps(member.pipeline.steps, len(self.background) > 1)
        return f"{steps} → {member.estimator.describe()}"


@dataclass(frozen=True)
class SensorInput:
    """What a model expects of one sensor, and how it tells unusable and unfamiliar spectra."""

    channels: Channels
    screen: Screen
    domain: Domain


@dataclass(frozen=True)
class Parts:
    """Everything that a saved model holds. `averaged` models see each sample's mean spectrum."""

    inputs: dict[str, SensorInput]
    predictors: list[Predictor]
    averaged: bool
    dataset: str
    #: For a model that was made from another, each step that led to it, oldest first.
    lineage: Sequence[dict[str, Any]] = ()
