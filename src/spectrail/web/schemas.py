"""What the inference API takes and gives."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from spectrail.api.serving import Approved
from spectrail.errors import InputError, listing
from spectrail.spectra import Sensor, Spectra, Table
from spectrail.spectra.table import normalize_ids
from spectrail.study.channels import Channels
from spectrail.study.prediction import Prediction

MOST_SPECTRA = 10_000
Row = list[float | None]


class Measurement(BaseModel):
    """One sensor's spectra."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    spectra: Annotated[list[Row] | list[list[Row]] | Row, Field(union_mode="left_to_right")] = (
        Field(
            default=[],
            description="A spectrum, or a list of spectra or of EEMs. null is a missing value.",
        )
    )
    axis: list[float] | tuple[list[float], list[float]] | None = Field(
        default=None,
        description="Each value's position; for EEMs, [excitation, emission]. Without it, the "
        "spectra must be on the model's own axis, as /model gives it.",
    )
    unit: str | None = Field(default=None, description="Of the axis. By default the model's.")
    signal: str = Field(default="unknown", description="Such as absorbance or reflectance.")
    ids: list[str] | None = Field(
        default=None, description="Equal ids are replicates. None may be blank."
    )

    def as_sensor(self, channels: Channels, ids: list[str] | None) -> Sensor:
        try:
            values = np.array(self.spectra, dtype=float, ndmin=len(channels.axes) + 1)
        except ValueError:
            raise InputError("The spectra differ in length.") from None
        if not values.size or len(values) > MOST_SPECTRA:
            raise InputError(f"Send from 1 to {MOST_SPECTRA:,} spectra at a time.")
        ids = ids or [str(number) for number in range(1, len(values) + 1)]
        if self.axis is None:
            return Sensor(values, channels.axes, Table(normalize_ids(ids)), self.signal)
        axes = self.axis if isinstance(self.axis, tuple) else [self.axis]
        unit = self.unit or channels.axes[0].unit
        return Spectra.from_arrays(values, *axes, ids=ids, unit=unit, signal=self.signal).sensor


class Question(Measurement):
    sensors: dict[str, Measurement] = Field(default={}, description="For a model of several.")
    explain: bool | str = Field(default=False, description="true for SHAP, or a method's name.")

    def as_spectra(self, approved: Approved) -> Spectra:
        parts = approved.model.parts
        given = self.sensors or {next(iter(parts.inputs)): self}
        if given.keys() != parts.inputs.keys() or (self.sensors and self.spectra):
            raise InputError(f'Put the spectra of {listing(parts.inputs)} under "sensors".')
        if approved.needs_axis and any(own.axis is None for own in given.values()):
            raise InputError(
                "Send the axis: another champion took the same number of values on another axis."
            )
        sensors = {
            name: own.as_sensor(parts.inputs[name].channels, own.ids or self.ids)
            for name, own in given.items()
        }
        unnamed = not self.ids and not all(own.ids for own in given.values())
        if unnamed and len({sensor.ids for sensor in sensors.values()}) > 1:
            raise InputError("Send ids for each sensor, to say which spectra are of one sample.")
        return Spectra.from_sensors(sensors)


class Answer(BaseModel):
    model: str = Field(description="NAME/VERSION of the model that answered.")
    name: str
    version: int
    digest: str = Field(description="The digest that was signed.")
    predictions: list[Prediction]
    notes: list[str]
    explanations: list[dict[str, Any]] | None = None


class Health(BaseModel):
    status: Literal["ok", "stale"] = Field(description="stale: the ledger cannot be read just now.")
