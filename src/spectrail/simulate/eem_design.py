"""What to simulate of fluorescence: a grid, the fluorophores, and how samples differ."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from spectrail.errors import suggest
from spectrail.simulate.fluorophores import FLUOROPHORES
from spectrail.simulate.settings import MOST_VALUES, Count, Settings

Nanometres = Annotated[float, Field(ge=150, le=1200)]


class EemDesign(Settings):
    """A simulated set of excitation–emission matrices, by default on the attention paper's grid."""

    kind: Literal["eem"] = "eem"
    samples: Count = Field(default=100, description="How many matrices.")
    components: Count | Annotated[tuple[Count, ...], Field(min_length=1)] = Field(
        default=(3, 4, 5), description="How many of the fluorophores a sample holds."
    )
    shares: tuple[PositiveFloat, ...] = Field(
        default=(), description="How common each of those counts is. By default equally."
    )
    fluorophores: tuple[str, ...] = Field(
        default=tuple(FLUOROPHORES), description="What samples draw from."
    )
    excitation: tuple[Nanometres, Nanometres] = Field(
        default=(200.0, 450.0), description="The first and last wavelength in nm."
    )
    emission: tuple[Nanometres, Nanometres] = Field(
        default=(250.0, 500.0), description="The first and last wavelength in nm."
    )
    step: PositiveFloat = Field(default=5.0, description="Of both axes, in nm.")
    wander: float = Field(
        default=2.0, ge=0, le=20, description="The deviation of a band between samples, in nm."
    )
    scatter: NonNegativeFloat = Field(
        default=4.0, description="Rayleigh scatter's usual height, in typical fluorescence peaks."
    )
    noise: NonNegativeFloat = Field(
        default=0.01, description="The noise's deviation in the dark, in typical peaks."
    )
    scatter_leak: float = Field(
        default=0.0,
        ge=0,
        le=1,
        description="A planted shortcut: at 1, the scatter's height tells the component count.",
    )
    seed: int = Field(default=0, ge=0, description="Seeds all that is drawn.")

    @property
    def counts(self) -> tuple[int, ...]:
        return (self.components,) if isinstance(self.components, int) else self.components

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for name in set(self.fluorophores) - FLUOROPHORES.keys():
            raise ValueError(f'there is no fluorophore "{name}". {suggest(name, FLUOROPHORES)}')
        for key, listed in (("fluorophores", self.fluorophores), ("components", self.counts)):
            if len(set(listed)) < len(listed):
                raise ValueError(f"{key} must list each once")
        if max(self.counts) > len(self.fluorophores):
            raise ValueError(
                f"a sample cannot hold {max(self.counts)} of {len(self.fluorophores)} fluorophores"
            )
        if self.shares and len(self.shares) != len(self.counts):
            raise ValueError(f"shares needs one value for each of components, {list(self.counts)}")
        steps = [(high - low) / self.step for low, high in (self.excitation, self.emission)]
        if min(steps) < 1:
            raise ValueError("excitation and emission must each ascend by at least one step")
        if self.samples * steps[0] * steps[1] > MOST_VALUES:
            raise ValueError(f"that is over {MOST_VALUES:,} values: take a larger step")
        return self
