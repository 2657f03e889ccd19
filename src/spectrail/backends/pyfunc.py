"""The loader that MLflow calls for our models. It reads the same JSON and arrays as `load`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from spectrail.errors import InputError, listing
from spectrail.readers import combine
from spectrail.readers.frames import read_frame
from spectrail.spectra import Spectra
from spectrail.study.model import Model


class PyfuncModel:
    """Takes a DataFrame with wavelengths as headings, an array on the model's own axis, Spectra,
    or a mapping from each sensor to one of those. Gives one row for each sample and target."""

    def __init__(self, model: Model) -> None:
        self.model = model

    def predict(self, model_input: Any, params: Any = None) -> Any:
        import pandas

        inputs = self.model.parts.inputs
        if isinstance(model_input, Mapping):
            spectra = combine(
                [(name, self._spectra(own, name)) for name, own in model_input.items()]
            )
        else:
            spectra = self._spectra(model_input, next(iter(inputs)))
        heading, *rows = self.model.predict(spectra).rows()
        return pandas.DataFrame(rows, columns=heading)

    def _spectra(self, data: Any, sensor: str) -> Spectra:
        if isinstance(data, Spectra):
            return data
        if hasattr(data, "columns") and list(data.columns) != list(range(len(data.columns))):
            return read_frame(data)
        if sensor not in (inputs := self.model.parts.inputs):
            raise InputError(f'The model has no sensor "{sensor}", only {listing(inputs)}.')
        axes, values = inputs[sensor].channels.axes, np.asarray(data, dtype=float)
        if values.shape[-len(axes) :] != tuple(map(len, axes)):
            sizes = " × ".join(f"{len(axis)} channels over {axis}" for axis in axes)
            raise InputError(
                f"An array has no axis, so it must be on the model's own: {sizes}. Its shape is "
                f"{values.shape}. Pass a DataFrame with wavelengths as headings instead."
            )
        values = values.reshape(-1, *map(len, axes))
        return Spectra.from_arrays(values, *(axis.values for axis in axes), unit=axes[0].unit)


def _load_pyfunc(path: str) -> PyfuncModel:
    return PyfuncModel(Model.load(Path(path)))
