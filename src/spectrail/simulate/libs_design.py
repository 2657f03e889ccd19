"""What to simulate: a spectrometer, and one or more parts that each describe some plasmas."""

from itertools import chain
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from spectrail.physics.composition import parse_formula
from spectrail.simulate.settings import Between, Count, Fraction, Settings

# The bounds catch a temperature in eV and a density in m⁻³.
Kelvin = Annotated[float, Field(ge=1e3, le=1e5)]
PerCubicCm = Annotated[float, Field(ge=1e10, le=1e21)]
Amounts = dict[str, NonNegativeFloat | Between[NonNegativeFloat]]


class Jitter(Settings):
    """Changes from shot to shot, each as the deviation of a logarithm: 0.05 is about 5%."""

    temperature: float = Field(default=0.0, ge=0, le=0.3, description="Of the plasma.")
    density: Fraction = Field(default=0.0, description="Of its electrons.")
    energy: Fraction = Field(
        default=0.0, description="Of the light collected. The detector's noise stays the same."
    )
    composition: Fraction = Field(
        default=0.0, description="Of each element's amount, as in a sample that is not uniform."
    )


class LibsPart(Settings):
    """Classes × compositions × temperatures × shots × augmentations, drawn from one seed."""

    composition: Literal["rocks", "table"] | Annotated[Amounts, Field(min_length=1)] = Field(
        description="Amounts of elements or oxides on any scale, each a number or {low, high}; "
        "or 'rocks' to draw rock-like oxides; or 'table' for rows of the composition table."
    )
    classes: dict[str, Amounts] = Field(
        default={},
        description="Named materials, each with the amounts in which it differs from the "
        "composition. count and hold_out are then for each class.",
    )
    count: Count | None = Field(
        default=None,
        description="How many compositions. By default one, or all rows of the table that no "
        "other part takes.",
    )
    spread: Fraction = Field(
        default=0.0,
        description="How each amount varies from sample to sample, as its logarithm's deviation.",
    )
    shots: Count = Field(default=1, description="Plasmas of each sample, which differ by jitter.")
    jitter: Jitter = Field(default=Jitter(), description="The changes from shot to shot.")
    temperature: Kelvin | Annotated[tuple[Kelvin, ...], Field(min_length=1)] | Between[Kelvin] = (
        Field(
            default=10_000.0,
            description="In K. Each composition is simulated at every value of a list, or at one "
            "value drawn uniformly from {low, high}.",
        )
    )
    density: (
        PerCubicCm | Annotated[tuple[PerCubicCm, ...], Field(min_length=1)] | Between[PerCubicCm]
    ) = Field(
        default=1e17,
        description="Electrons per cm³. Each plasma draws one value from a list, or "
        "log-uniformly from {low, high}.",
    )
    augmentations: Count = Field(
        default=1, description="Spectra of each plasma, each with its own baseline and noise."
    )
    split: str = Field(default="", description="What the split column says of this part's plasmas.")
    hold_out: dict[str, Count] = Field(
        default={},
        description="Other split values, and how many plasmas, drawn at random, each gets.",
    )
    name: str = Field(default="", description="Starts each id. By default the split, or 'plasma'.")
    seed: Annotated[int, Field(ge=0)] | None = Field(
        default=None, description="Seeds all that this part draws. By default its position, from 0."
    )

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if isinstance(self.composition, dict):
            for formula in chain(self.composition, *self.classes.values()):
                parse_formula(formula)
        elif self.classes or (self.spread and self.composition == "table"):
            raise ValueError("classes need stated amounts, and spread those or rocks")
        if not all(name.strip() for name in self.classes):
            raise ValueError("each class needs a name")
        if self.hold_out and not self.split:
            raise ValueError("a part with hold_out needs a split for its other plasmas: say train")
        return self

    @property
    def label(self) -> str:
        return self.name or self.split or "plasma"


class LibsDesign(Settings):
    """A simulated LIBS dataset."""

    kind: Literal["libs"] = "libs"
    parts: tuple[LibsPart, ...] = Field(min_length=1, description="The plasmas, on one axis.")
    by: Literal["weight", "mole"] = Field(default="weight", description="What the amounts measure.")
    composition_table: str | None = Field(
        default=None,
        description="A file with one composition a row, and elements or oxides as columns.",
    )
    measured: str | None = Field(
        default=None,
        description="Measured spectra, for whichever of range, baseline and noise say so.",
    )
    range: tuple[PositiveFloat, PositiveFloat] | Literal["measured"] = Field(
        default=(200.0, 800.0),
        description="The first and last channel in nm, or 'measured' for that instrument's axis.",
    )
    points: int = Field(
        default=8600, ge=2, description="Evenly spaced channels, unless range is measured."
    )
    fwhm: PositiveFloat | None = Field(
        default=None, description="The instrument's Gaussian FWHM in nm. By default 0.05."
    )
    resolving_power: PositiveFloat | None = Field(
        default=None, description="R, for a Gaussian FWHM of λ/R in place of a fixed one."
    )
    medium: Literal["air", "vacuum"] = Field(
        default="air", description="Where wavelengths are measured."
    )
    units: Literal["energy", "photons"] = Field(
        default="energy", description="What intensity counts."
    )
    response: tuple[tuple[PositiveFloat, NonNegativeFloat], ...] = Field(
        default=(),
        description="The instrument's sensitivity, as [nm, gain] pairs that span the axis.",
    )
    stark: bool = Field(default=True, description="Whether electrons broaden the lines.")
    depth_mm: NonNegativeFloat = Field(
        default=0.0, description="The plasma's depth, for self-absorption; 0 is optically thin."
    )
    faintest: float = Field(
        default=0.0,
        ge=0,
        le=0.01,
        description="Leave out lines that stay below this fraction of the maximum. With a tenth "
        "of the noise, little changes, and many shots are simulated ten times faster.",
    )
    unit_maximum: bool | None = Field(
        default=None,
        description="Scale each clean spectrum to a maximum of 1. By default, whenever there are "
        "several plasmas, since no instrument knows its absolute scale.",
    )
    baseline: Fraction | Literal["measured"] = Field(
        default=0.0, description="The baselines' mean height, as a fraction of the clean maximum."
    )
    baselines: Count = Field(default=100, description="How many different baselines each part has.")
    noise: Fraction | Literal["measured"] = Field(
        default=0.0,
        description="The noise's standard deviation, as a fraction of the clean maximum.",
    )
    photon_noise: Fraction = Field(
        default=0.0,
        description="More noise, which grows as the square root of the signal: its standard "
        "deviation at the clean maximum, as a fraction of that.",
    )
    noise_traces: Count | None = Field(
        default=None,
        description="Reuse this many traces in each part. By default all noise is fresh.",
    )
    atomic_files: tuple[str, ...] = Field(
        default=(), description="NIST or Kurucz exports that add to the bundled atomic data."
    )

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.fwhm and self.resolving_power:
            raise ValueError("give fwhm or resolving_power, not both")
        if self.range != "measured" and self.range[0] >= self.range[1]:
            raise ValueError("range must run from the shorter wavelength to the longer")
        if len(set(self.seeds)) < len(self.parts):
            raise ValueError(f"parts with one seed would repeat each other: {list(self.seeds)}")
        if len({part.label for part in self.parts}) < len(self.parts):
            raise ValueError("parts that share a split, or have none, each need their own name")
        if self.measured and not self.needs_measured:
            raise ValueError("measured is unused: set range, baseline or noise to 'measured'")
        if self.composition_table and all(part.composition != "table" for part in self.parts):
            raise ValueError("composition_table is unused: set a part's composition to 'table'")
        return self

    @property
    def seeds(self) -> tuple[int, ...]:
        return tuple(i if part.seed is None else part.seed for i, part in enumerate(self.parts))

    @property
    def class_elements(self) -> list[str]:
        """The elements whose stated amounts are not the same in all classes."""
        materials = [
            part.composition | amounts
            for part in self.parts
            for amounts in part.classes.values()
            if isinstance(part.composition, dict)
        ]
        differing = {
            f for one in materials for f in one if any(m.get(f, 0) != one[f] for m in materials)
        }
        return sorted({element for formula in differing for element in parse_formula(formula)})

    @property
    def needs_measured(self) -> bool:
        return "measured" in (self.range, self.baseline, self.noise)


def paper_design(*more_parts: LibsPart) -> LibsDesign:
    """The plasma-temperature paper's grid: 29 rocks × 9 temperatures × 25 augmentations."""
    grid = LibsPart(
        name="grid",
        composition="rocks",
        count=29,
        temperature=tuple(range(8000, 16001, 1000)),
        density=(1e16, 5e16, 1e17),
        augmentations=25,
        split="train",
        hold_out={"validation": 30, "test": 30},
    )
    return LibsDesign(parts=(grid, *more_parts), baseline=0.02, noise=0.001)
