"""What the user pointed at: files, folders of files, and stored datasets."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from spectrail.errors import InputError, listing, suggest
from spectrail.readers.assemble import one_sample, with_sample_columns
from spectrail.readers.combine import combine
from spectrail.readers.formats import is_workbook, read_file
from spectrail.readers.grid import NoSuchTableError
from spectrail.readers.ids import check_guessed_replicates, each_its_own_sample, id_rank, is_made_up
from spectrail.readers.labels import attach_labels
from spectrail.readers.options import DETECT_EVERYTHING, ReadOptions
from spectrail.spectra import Axis, Spectra
from spectrail.spectra.store import is_stored_dataset, load_spectra
from spectrail.spectra.table import as_cell, natural_order

_LITTER = re.compile(r"\..*|~\$.*|thumbs\.db|desktop\.ini|__macosx|.*\.lock", re.IGNORECASE)
_NOT_DATA = {".md", ".pdf", ".png", ".jpg", ".jpeg", ".doc", ".docx", ".html"}


@dataclass(frozen=True)
class UnusableFile:
    path: Path
    error: InputError


type ReadResult = Spectra | UnusableFile


def read_spectra(
    sources: Sequence[str | Path],
    *,
    labels: str | Path | None = None,
    options: ReadOptions = DETECT_EVERYTHING,
    join: bool = True,
) -> Spectra:
    """Read files, folders and stored datasets, each perhaps as `SENSOR=PATH`, into one dataset.

    Without `join`, the labels are only known not to be spectra, and are left for the caller.
    """
    spectra = combine(read_parts(sources, labels, options))
    if options.id == "none":
        spectra = without_replicates(spectra)
    try:
        if labels and join:
            return attach_labels(spectra, Path(labels).expanduser(), options)
    except OSError as error:
        raise _convert_os_error(error) from error
    return spectra


def read_parts(
    sources: Sequence[str | Path], labels: str | Path | None, options: ReadOptions
) -> list[tuple[str | None, Spectra]]:
    """Each file's sensor name and spectra. The first unusable file raises its error."""
    parts = []
    for name, result in read_each_file(sources, labels, options):
        if isinstance(result, UnusableFile):
            raise result.error
        parts.append((name, result))
    return parts


def read_each_file(
    sources: Sequence[str | Path], labels: str | Path | None, options: ReadOptions
) -> list[tuple[str | None, ReadResult]]:
    """Each file's sensor name and its spectra or error. A missing path raises InputError."""
    named = [split_source(source) for source in sources]
    labels_path = Path(labels).expanduser() if labels else None
    try:
        if len({(sensor, path.resolve()) for sensor, path in named}) < len(named):
            raise InputError(f"A file is given twice among {listing(sources)}.")
        return [(name, part) for name, path in named for part in _read(path, options, labels_path)]
    except OSError as error:
        raise _convert_os_error(error) from error


def _convert_os_error(error: OSError) -> InputError:
    return InputError(f"{error.filename} cannot be read: {error.strerror}.")


def _try_reading(
    read: Callable[[Path], Spectra], path: Path, options: ReadOptions, labels: Path | None
) -> ReadResult:
    try:
        spectra = as_declared(read(path), path, options)
        if not (options.id or labels):
            check_guessed_replicates(spectra)
    except InputError as error:
        return UnusableFile(path, error)
    except OSError as error:
        return UnusableFile(path, _convert_os_error(error))
    return spectra


def split_source(text: str | Path) -> tuple[str | None, Path]:
    """`SENSOR=PATH` as its two parts. A path that exists is never split."""
    match = re.fullmatch(r"([\w.+-]+)=(.+)", text) if isinstance(text, str) else None
    if match and not Path(text).exists():
        return match[1], Path(match[2]).expanduser()
    return None, Path(text).expanduser()


def _read(path: Path, options: ReadOptions, labels: Path | None) -> list[ReadResult]:
    if not path.exists():
        beside = [entry.name for entry in path.parent.iterdir()] if path.parent.is_dir() else []
        hint = suggest(path.name, beside)
        raise InputError(f"There is no file or folder {path}." + f" {hint}" * hint.endswith("?"))
    if is_stored_dataset(path):
        return [as_declared(load_spectra(path), path, options)]
    if path.is_dir():
        return _read_folder(path, options, labels)
    return [_try_reading(lambda file: _read_sheet(file, options, labels), path, options, labels)]


def _read_sheet(path: Path, options: ReadOptions, labels: Path | None) -> Spectra:
    try:
        return read_file(path, options)
    except NoSuchTableError:
        if not (options.sheet and labels and is_workbook(labels)):
            raise
        # The sheet that was named is the labels'.
        return read_file(path, replace(options, sheet=None))


def _read_folder(folder: Path, options: ReadOptions, labels: Path | None) -> list[ReadResult]:
    labels = labels and labels.resolve()
    entries = [
        e for e in folder.iterdir() if not _LITTER.fullmatch(e.name) and e.resolve() != labels
    ]
    entries.sort(key=lambda entry: natural_order(entry.name))
    files = [
        entry
        for entry in entries
        if (entry.is_file() or not entry.exists())  # A broken link is an unreadable file.
        and entry.suffix.lower() not in _NOT_DATA
        and entry.stem.lower() != "readme"
    ]
    if not files:
        within = f" To read the folders within it, give {folder / '*'}"
        raise InputError(
            f"{folder} holds no files of spectra." + within * any(e.is_dir() for e in entries)
        )
    # The files' names are the ids, so a column given with --id is the labels'.
    options = replace(options, id=None) if labels else options
    results = [
        _try_reading(lambda path: _read_member(path, options), file, options, labels)
        for file in files
    ]
    parts = {index: part for index, part in enumerate(results) if isinstance(part, Spectra)}
    notes = []
    if not all(part.id_column for part in parts.values()):
        notes.append(f"Sample ids are the names of the files in {folder}.")
    if skipped := sorted({entry.name for entry in entries} - {file.name for file in files}):
        notes.append(f"{folder}: not read, as they hold no spectra: {listing(skipped)}.")
    if parts:
        first = min(parts)
        results[first] = replace(parts[first], notes=(*notes, *parts[first].notes))
    return results


def _read_member(file: Path, options: ReadOptions) -> Spectra:
    """A file of a folder is one sample, unless it says itself that it holds several."""
    spectra, stem = read_file(file, options), as_cell(file.stem)
    ids, heading = spectra.samples.ids, spectra.id_column
    named = id_rank(heading) is not None or bool(options.id) or not heading
    if ids == (stem,) or (len(ids) > 1 and named and not is_made_up(ids[0])):
        return spectra
    return one_sample(spectra, stem)


def as_declared(spectra: Spectra, path: Path, options: ReadOptions) -> Spectra:
    """With the unit and signal that the user gave, whatever the file said."""

    def declared(axis: Axis) -> Axis:
        if options.unit is None:
            return axis
        keeps_name = axis.unit == options.unit or axis.name in ("excitation", "emission")
        return replace(axis, unit=options.unit, name=axis.name * keeps_name, assumed=False)

    sensors = {
        name: replace(s, axes=tuple(map(declared, s.axes)), signal=options.signal or s.signal)
        for name, s in spectra.sensors.items()
    }
    return replace(spectra, sensors=sensors, sources=(str(path),))


def without_replicates(spectra: Spectra) -> Spectra:
    if all(map(is_made_up, spectra.samples.ids)):
        return spectra
    sensors = {
        name: each_its_own_sample(with_sample_columns(spectra, sensor))
        for name, sensor in spectra.sensors.items()
    }
    return Spectra.from_sensors(
        sensors, origin=spectra.origin, notes=spectra.notes, sources=spectra.sources
    )
