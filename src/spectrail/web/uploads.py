"""Reading the files of a `/predict/file` request."""

import os
import shutil
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path, PurePosixPath

from fastapi import UploadFile

from spectrail.api.prediction_input import PredictionInput, combine_for_model
from spectrail.errors import InputError, listing
from spectrail.readers import ReadOptions
from spectrail.readers.sources import ReadResult, UnusableFile, read_each_file
from spectrail.study.model import Model
from spectrail.web.schemas import MOST_SPECTRA


def read_uploads(
    model: Model, files: list[UploadFile], sensors: str, options: ReadOptions
) -> PredictionInput:
    """`sensors` is empty, or names each file's sensor, separated by commas."""
    names = [name.strip() for name in sensors.split(",")] if sensors else [""] * len(files)
    if len(names) != len(files):
        raise InputError(f"sensors names {listing(names)}, but needs one name for each file.")
    for name in names:
        if name and not name.isidentifier():
            raise InputError(f'"{name}" is not the name of a sensor.')
    paths = [_sanitize_filename(file.filename or "") for file in files]
    counts = Counter(zip(names, paths, strict=True))
    results = []
    for number, (file, name, path) in enumerate(zip(files, names, paths, strict=True), start=1):
        # Clients send no directory, so equal names may be files of different directories.
        source = Path(f"file {number}", path) if counts[name, path] > 1 else path
        results.append((name or None, _read_upload(file, source, options)))
    batch = combine_for_model(model, results, options)
    if any(len(sensor) > MOST_SPECTRA for sensor in batch.spectra.sensors.values()):
        raise InputError(f"Send at most {MOST_SPECTRA:,} spectra at a time.")
    return batch


def _sanitize_filename(filename: str) -> Path:
    """A relative path with the whole name, which gives the sample's id and the format."""
    parts = PurePosixPath(filename.replace("\\", "/").replace("\0", "")).parts
    return Path(
        *[part for part in parts if part.strip("./") and not Path(part).drive] or ["spectrum"]
    )


def _read_upload(file: UploadFile, source: Path, options: ReadOptions) -> ReadResult:
    """Read a temporary copy. Results and errors name `source` instead."""
    with tempfile.TemporaryDirectory() as directory:
        try:
            with (path := Path(directory, source.name)).open("wb") as copy:
                shutil.copyfileobj(file.file, copy)
        except OSError as error:
            return UnusableFile(source, InputError(f"{source} cannot be read: {error.strerror}."))
        ((_, result),) = read_each_file([path], None, options)
    if isinstance(result, UnusableFile):
        return UnusableFile(source, InputError(str(result.error).replace(directory + os.sep, "")))
    notes = tuple(note.replace(directory + os.sep, "") for note in result.notes)
    return replace(result, sources=(str(source),), notes=notes)
