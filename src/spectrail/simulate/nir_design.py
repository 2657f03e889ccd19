"""What to simulate of Vis-NIR: a mixture of constituents with broad bands, and its scatter."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from spectrail.simulate.libs_design import LibsDesign
from spectrail.simulate.settings import MOST_VALUES, Between, Count, Fraction, Settings

#: The centre and the full width at half maximum in nm, and the absorbance of a unit amount.
Band = tuple[PositiveFloat, PositiveFloat, NonNegativeFloat]


class Constituent(Settings):
    bands: Annotated[tuple[Band, ...], Field(min_length=1)]
    amount: NonNegativeFloat | Between[NonNegativeFloat] | str = Field(
        description="A number, {low, high}, or the column of the paired samples that it follows."
    )
    spread: Fraction = Field(
        default=0.0, description="How loosely it follows, as its logarithm's deviation."
    )


def _grain(low: float, high: float, *bands: Band) -> Constituent:
    return Constituent(bands=bands, amount=Between[NonNegativeFloat](low=low, high=high))


#: A ground cereal, in per cent, with the textbook overtone and combination bands.
GRAIN = {
    "water": _grain(8, 15, (970, 70, 0.002), (1450, 100, 0.012), (1940, 100, 0.025)),
    "protein": _grain(7, 18, (1510, 70, 0.004), (2055, 60, 0.006), (2180, 70, 0.008)),
    "oil": _grain(1, 6, (1210, 50, 0.004), (1725, 35, 0.01), (1760, 30, 0.007), (2310, 30, 0.02)),
    "starch": _grain(55, 72, (1200, 90, 0.001), (1540, 180, 0.003), (2100, 140, 0.005)),
}


class NirDesign(Settings):
    """Absorbance spectra by Beer's law. With `libs`, each of its samples is measured by both."""

    kind: Literal["nir"] = "nir"
    samples: Count | None = Field(default=None, description="By default 100, or those of libs.")
    libs: LibsDesign | None = Field(default=None, description="The paired LIBS samples.")
    constituents: Annotated[dict[str, Constituent], Field(min_length=1)] = GRAIN
    range: tuple[PositiveFloat, PositiveFloat] = Field(
        default=(400.0, 2500.0), description="In nm."
    )
    points: int = Field(default=1051, ge=2)
    replicates: Count = Field(default=1, description="Each is packed, and so scatters, anew.")
    scatter: Fraction = Field(
        default=0.1, description="The deviation of the light's path. Offset and tilt go with it."
    )
    wander: NonNegativeFloat = Field(
        default=1.0, description="The deviation of a band between samples, in nm."
    )
    noise: NonNegativeFloat = Field(default=0.0005, description="Its deviation, in absorbance.")
    seed: Annotated[int, Field(ge=0)] = 0

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.range[0] >= self.range[1]:
            raise ValueError("range must go from the lower wavelength to the higher")
        if self.libs and self.samples:
            raise ValueError("the libs design decides the samples, so leave samples out")
        if (self.samples or 100) * self.replicates * self.points > MOST_VALUES:
            raise ValueError(f"samples × replicates × points is over {MOST_VALUES:,}")
        for name, constituent in self.constituents.items():
            if isinstance(constituent.amount, str) and not self.libs:
                raise ValueError(f"{name} follows a column, which takes a libs design")
        return self
