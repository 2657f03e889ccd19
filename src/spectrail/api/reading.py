"""Spectra from wherever a user points: files, folders, dataset versions, examples, memory."""

from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from spectrail.errors import InputError, suggest
from spectrail.examples import example_path
from spectrail.readers import ReadOptions, attach_labels, combine, read_spectra, split_source
from spectrail.readers.sources import ReadResult, read_each_file
from spectrail.spectra import Spectra
from spectrail.workspace import Workspace
from spectrail.workspace.layout import Location

READ_OPTIONS = tuple(field.name for field in fields(ReadOptions))


def read(
    *sources: Any,
    labels: str | Path | None = None,
    workspace: Location = None,
    **options: str | None,
) -> Spectra:
    """Read spectra, and join `labels` to them by id.

    A source is a file, a folder, `NAME@VERSION`, `example:tecator`, a DataFrame or `Spectra`.
    `SENSOR=PATH`, or a mapping from sensors to sources, names sensors for fusion. The options
    (`id`, `unit`, `signal`, `layout`, `decimal`, `separator`, `encoding`, `sheet`, `variable`)
    override what is detected.
    """
    return read_sources(sources, labels, workspace, options)


def read_sources(
    sources: Any,
    labels: str | Path | None,
    workspace: Location,
    options: Mapping[str, Any],
    join: bool = True,
) -> Spectra:
    stated = parse_read_options(options)
    named = [_located(sensor, source, workspace) for sensor, source in _flattened(sources, None)]
    files = [f"{sensor}={at}" if sensor else at for sensor, at, _ in named if isinstance(at, Path)]
    if len(files) == len(named):
        spectra = read_spectra(files, labels=labels, options=stated, join=join)
    else:
        parts = [
            (sensor, _in_memory(at, stated, bool(labels)))
            for sensor, at, _ in named
            if not isinstance(at, Path)
        ]
        if files:
            parts.append((None, read_spectra(files, labels=labels, options=stated, join=False)))
        spectra = combine(parts)
        spectra = attach_labels(spectra, labels, stated) if labels and join else spectra
    shown = {str(at): label for _, at, label in named if label}
    return replace(spectra, sources=tuple(shown.get(source, source) for source in spectra.sources))


def parse_read_options(options: Mapping[str, Any]) -> ReadOptions:
    for key in options.keys() - set(READ_OPTIONS):
        raise InputError(f'There is no option "{key}". {suggest(key, READ_OPTIONS)}')
    return ReadOptions(**options)


def read_each_source(
    sources: Any, labels: str | Path | None, workspace: Location, options: ReadOptions
) -> list[tuple[str | None, ReadResult]]:
    """As `read_each_file`, for every kind of source that `read` takes."""
    located = [_located(sensor, source, workspace) for sensor, source in _flattened(sources, None)]
    results: list[tuple[str | None, ReadResult]] = [
        (sensor, _in_memory(source, options, bool(labels)))
        for sensor, source, _ in located
        if not isinstance(source, Path)
    ]
    files = [f"{name}={at}" if name else at for name, at, _ in located if isinstance(at, Path)]
    display_names = {str(source): label for _, source, label in located if label}
    for sensor, result in read_each_file(files, labels, options):
        if isinstance(result, Spectra) and result.sources[0] in display_names:
            result = replace(result, sources=(display_names[result.sources[0]],))
        results.append((sensor, result))
    return results


def is_version(path: Path) -> bool:
    """Whether a source means `NAME@VERSION`. A file that exists always means itself."""
    return "@" in path.name and len(path.parts) == 1 and "." not in path.name and not path.exists()


def _flattened(sources: Any, sensor: str | None) -> list[tuple[str | None, Any]]:
    if isinstance(sources, Mapping):
        return [part for name, source in sources.items() for part in _flattened(source, name)]
    if isinstance(sources, list | tuple):
        return [part for source in sources for part in _flattened(source, sensor)]
    return [(sensor, sources)]


def _located(
    sensor: str | None, source: Any, workspace: Location
) -> tuple[str | None, Any, str | None]:
    """The sensor, the path or object to read, and the name to show if that is not the path."""
    if not isinstance(source, str | Path):
        return sensor, source, None
    own, path = split_source(source)
    if str(path).startswith("example:"):
        return sensor or own, example_path(str(path).removeprefix("example:")), str(path)
    if is_version(path):
        from spectrail.api.team import locate_version
        from spectrail.backends.dvc_store import DatasetStore

        store = DatasetStore(Workspace.at(workspace))
        version = locate_version(store.workspace, str(path))
        store.load(version)
        return sensor or own, store.catalogue.folder(version), version.reference
    return sensor or own, path, None


def _in_memory(source: Any, options: ReadOptions, labelled: bool) -> Spectra:
    from spectrail.readers.frames import read_frame
    from spectrail.readers.ids import check_guessed_replicates
    from spectrail.readers.sources import as_declared

    if not isinstance(source, Spectra) and not hasattr(source, "columns"):
        raise InputError(
            f"{type(source).__name__} has no wavelength axis. Pass a path, a DataFrame with "
            "wavelengths as headings, or spectrail.Spectra.from_arrays(values, wavelengths)."
        )
    spectra = source if isinstance(source, Spectra) else read_frame(source, options.id)
    if spectra is not source and not (options.id or labelled):
        check_guessed_replicates(spectra)
    return replace(as_declared(spectra, Path(), options), sources=spectra.sources)
