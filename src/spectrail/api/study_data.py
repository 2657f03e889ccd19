"""The one dataset that a study runs on: read or simulated, with a test file folded in."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from spectrail.api.reading import READ_OPTIONS, read, read_sources
from spectrail.errors import InputError, count, listing
from spectrail.readers import attach_labels, combine
from spectrail.readers.options import ReadOptions
from spectrail.spectra import Column, Spectra, Table
from spectrail.spectra.align import align
from spectrail.spread import Spread, in_turn
from spectrail.study.spec import SplitSpec, Study
from spectrail.workspace import Workspace

#: The column that records, within a dataset version, which samples came from the test file.
_TEST_COLUMN = "test file"
_KEPT = {"group", "folds", "breakdown"}


def study_dataset(
    study: Study, sources: Sequence[Any], test: Any, workspace: Workspace, spread: Spread = in_turn
) -> tuple[Spectra, Study]:
    """`sources` and `test` stand in for the study's own. A test file becomes a split column."""
    data, test = study.data, study.split.test if test is None else test
    options = {name: getattr(data, name) for name in READ_OPTIONS}
    sources = sources or data.spectra
    if bool(sources) == bool(data.simulate):
        raise InputError("A study needs either spectra (data.spectra) or a design (data.simulate).")
    if data.simulate:
        from spectrail.api.simulating import run_design

        dataset = run_design(data.simulate, workspace, spread)[0]
    elif isinstance(test, list) and not test:
        dataset = read(*sources, labels=data.labels, workspace=workspace, **options)
    else:
        sides = (
            read_sources(s, data.labels, workspace, options, join=False) for s in (sources, test)
        )
        dataset = _with_test(*sides)
        if data.labels:
            dataset = attach_labels(dataset, data.labels, ReadOptions(**options))
        split = SplitSpec(column=_TEST_COLUMN, **study.split.model_dump(include=_KEPT))
        study = study.model_copy(update={"split": split})
    return replace(dataset, origin=data.origin or dataset.origin), study


def default_name(dataset: Spectra) -> str:
    """The first file's stem, or the name of the version or example."""
    if not dataset.sources:
        return "simulated" if dataset.origin == "synthetic" else "spectra"
    path = Path(dataset.sources[0].removeprefix("example:"))
    return (path.stem or path.resolve().name).partition("@")[0]


def _with_test(train: Spectra, test: Spectra) -> Spectra:
    trained = set(train.samples.ids)
    if shared := [sample for sample in test.samples.ids if sample in trained]:
        how_many = (
            "every test sample is"
            if len(shared) == len(test.samples)
            else (count(len(shared), "test sample is", "test samples are"))
        )
        raise InputError(
            f"{listing(test.sources)}: {how_many} in the training data too ({listing(shared)}). "
            "A test on them would flatter the model. Put each sample in one file only, and give "
            "different samples different ids."
        )
    if test.sensors.keys() != train.sensors.keys():
        raise InputError(f"The test data needs the same sensors: {listing(train.sensors)}.")
    sensors, notes = {}, list(test.notes)
    for name, sensor in test.sensors.items():
        values, wanted = sensor.values, train.sensors[name].axes
        try:
            for dimension, axis in enumerate(sensor.axes[: len(wanted)], start=1):
                values, more = align(values, axis, wanted[dimension - 1], dimension)
                notes += [f"Test spectra: {note}" for note in more]
            sensors[name] = replace(sensor, values=values, axes=wanted)
        except InputError as error:
            raise InputError(f"{listing(test.sources)}: {error}") from None
    test = replace(test, sensors=sensors, notes=tuple(notes))
    return combine([(None, _marked(train, "train")), (None, _marked(test, "test"))])


def _marked(spectra: Spectra, side: str) -> Spectra:
    columns = {**spectra.samples.columns, _TEST_COLUMN: Column((side,) * len(spectra.samples))}
    return replace(spectra, samples=Table(spectra.samples.ids, columns))
