"""The study: everything that decides a run. Flags and keyword arguments are shorthand for it."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from spectrail.simulate import Design
from spectrail.spectra.kind import Kind
from spectrail.spectra.labels import Task

#: A step is `{name: {argument: value}}`, and a chain is the steps in order.
Chain = list[dict[str, dict[str, Any]]]


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _sources(value: Any) -> Any:
    if isinstance(value, dict):
        return [f"{sensor}={path}" for sensor, paths in value.items() for path in _listed(paths)]
    return [] if value is None else _listed(value)


def _ranges(value: Any) -> Any:
    """One `[low, high]` stands for a list of one."""
    if isinstance(value, dict):
        return {sensor: _ranges(ranges) for sensor, ranges in value.items()}
    single = isinstance(value, list | tuple) and value and not isinstance(value[0], list | tuple)
    return [value] if single else value


def _chains(value: Any) -> Any:
    """`none`, a step, a chain or a list of chains, all as a list of chains."""
    if value == "auto":
        return value
    items = _listed(value)
    several = any(isinstance(item, list | tuple) for item in items)
    return [
        [step for entry in _listed(chain) if entry not in ("none", None) for step in _steps(entry)]
        for chain in (items if several else [items])
    ]


def _steps(entry: Any) -> list[Any]:
    """One step to a mapping, since stored recipes do not keep the order of a mapping's keys."""
    if isinstance(entry, dict):
        return [{name: settings} for name, settings in _with_empty_settings(entry).items()]
    return [{entry: {}} if isinstance(entry, str) else entry]


def _with_empty_settings(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: {} if settings is None else settings for name, settings in value.items()}
    return value


def named_settings(value: Any) -> Any:
    """`pls,svm` or a list of names as a mapping from each name to its fixed settings."""
    if isinstance(value, str):
        value = [] if value == "auto" else value.split(",")
    if isinstance(value, list | tuple):
        entries = [e if isinstance(e, dict) else {str(e).strip(): {}} for e in value]
        value = {name: settings for entry in entries for name, settings in entry.items()}
    return _with_empty_settings(value)


Sources = Annotated[list[str], BeforeValidator(_sources)]
Named = Annotated[dict[str, dict[str, Any]], BeforeValidator(named_settings)]
Span = list[tuple[float, float]]
Ranges = Annotated[Span | dict[str, Span], BeforeValidator(_ranges)]
Chains = Annotated[list[Chain] | Literal["auto"], BeforeValidator(_chains)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)


class DataSpec(Section):
    spectra: Sources = []
    simulate: Design | None = None
    labels: str | None = None
    name: str | None = None
    origin: Literal["measured", "synthetic"] | None = None
    id: str | None = None
    unit: str | None = None
    signal: str | None = None
    layout: Literal["rows", "columns"] | None = None
    decimal: str | None = None
    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    variable: str | None = None
    kind: Kind | dict[str, Kind] | None = None
    crop: Ranges = []
    exclude: Ranges = []
    bands: Ranges = []
    drop: dict[str, str] = {}
    replicates: Literal["auto", "each", "average"] = "auto"


class SplitSpec(Section):
    column: str | None = None
    test: Sources = []
    method: Literal["random", "kennard-stone", "date", "none"] | None = None
    date: str | None = None
    group: str | None = None
    test_fraction: float = Field(default=0.25, gt=0, lt=1)
    folds: int | None = Field(default=None, ge=1)
    breakdown: str | None = None
    stored: str | None = None

    @model_validator(mode="after")
    def _has_one_rule(self) -> Self:
        if self.date and self.method is None:
            self.method = "date"
        if (self.method == "date") != bool(self.date):
            raise ValueError("the date method and a date column (split.date) need each other")
        if sum(map(bool, (self.column, self.test, self.method))) > 1:
            raise ValueError("give only one of a split column, a test file and a method")
        return self


class Resources(Section):
    """What one trial of a family is given on Ray. What is left out is chosen to suit the nodes."""

    cpus: int | None = Field(default=None, ge=1)
    gpus: float | None = Field(default=None, ge=0, le=1)
    memory_gb: float | None = Field(default=None, gt=0)


def _names(value: Any) -> Any:
    return [name.strip() for name in value.split(",")] if isinstance(value, str) else value


Objectives = Annotated[
    list[Literal["error", "inputs", "attention", "seconds"]], BeforeValidator(_names)
]


class SearchSpec(Section):
    trials: int | None = Field(default=None, ge=1)
    budget: float | None = Field(default=None, gt=0)
    engine: Literal["auto", "local", "ray"] = "auto"
    parallel: int = Field(default=8, ge=1)
    ensemble: bool = True
    least_attention: float | None = Field(default=None, gt=0, le=1)
    objectives: Objectives = ["error"]
    resources: dict[str, Resources] = {}
    wait: float = Field(default=600, gt=0)

    @model_validator(mode="after")
    def _puts_the_error_first(self) -> Self:
        self.objectives = list(dict.fromkeys(["error", *self.objectives]))
        return self

    @property
    def attention_floor(self) -> float | None:
        """Any floor has each trial's attention measured."""
        return self.least_attention or (1e-9 if "attention" in self.objectives else None)


class Study(Section):
    name: str | None = None
    data: DataSpec
    target: Annotated[list[str], BeforeValidator(_listed), Field(min_length=1)]
    task: Task | None = None
    split: SplitSpec = SplitSpec()
    preprocess: Chains = "auto"
    sensor_preprocess: dict[str, Chains] = {}
    models: Named = {}
    fusion: Literal["auto", "low", "mid", "high"] = "auto"
    search: SearchSpec = SearchSpec()
    evidence: Named = {}
    seeds: int = Field(default=1, ge=1, le=100)
    interval_level: float = Field(default=0.9, ge=0.5, lt=1)
    seed: int = Field(default=0, ge=0, lt=2**30)
    #: Each holds changes to this study, by key: other recipes to set beside it, and other sizes.
    rivals: dict[str, dict[str, Any]] = {}
    sizes: dict[str, dict[str, Any]] = {}
