"""What every explanation method is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from spectrail.models import Estimator
from spectrail.spectra.arrays import Array


@dataclass(frozen=True)
class Question:
    """What to explain, at a model's input: each spectrum's `directions · scores`.

    `directions` is (spectra, outputs): ones for a number, and for classes the predicted one
    against the mean of all. `background` holds training spectra to compare with.
    """

    spectra: Array
    directions: Array
    background: Array


@dataclass(frozen=True)
class Explainer:
    """`attribute(model, question)` gives (spectra, channels) for any model of the type `suits`.

    `additive` attributions are in the target's unit, so an ensemble's members add up. Every
    run logs the `routine` methods that apply to its model. `needs` narrows the type further.
    """

    title: str
    attribute: Callable[[Any, Question], Array]
    suits: type[Estimator]
    additive: bool = False
    signed: bool = True
    routine: bool = True
    needs: Callable[[Any], bool] | None = None

    def applies(self, model: Estimator) -> bool:
        return isinstance(model, self.suits) and (self.needs is None or self.needs(model))
