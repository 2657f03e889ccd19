"""Versioned datasets: add, list, compare, push and pull."""

import dataclasses
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from spectrail.api.appending import drop_repeated_spectra
from spectrail.api.dataset_versions import AddResult, add_version
from spectrail.api.reading import is_version, read
from spectrail.api.study_data import default_name
from spectrail.api.team import all_versions, locate_version
from spectrail.backends import dvc_remote
from spectrail.backends.dvc_store import DatasetStore
from spectrail.errors import InputError, printable
from spectrail.files import check_replaceable
from spectrail.spectra import Spectra
from spectrail.spectra.difference import Difference, difference
from spectrail.spectra.store import save_spectra
from spectrail.spectra.wide_csv import ORIGIN_COLUMN, write_wide_csv
from spectrail.workspace import Workspace
from spectrail.workspace.catalogue import Version, pick_versions

Folder = str | Path | Workspace | None


def add(
    *sources: Any,
    name: str | None = None,
    origin: Literal["measured", "synthetic"] | None = None,
    note: str = "",
    append: bool = False,
    replace: bool = False,
    progress: bool = True,
    workspace: Folder = None,
    **options: Any,
) -> tuple[Version, bool]:
    """Version anything that `read` takes. Return the version, and whether it is new.

    `append` adds the samples to those of the latest version, and `replace` stores them alone. One
    is required if they share no id with it. With `progress`, the changes are printed to stderr.
    """
    result = add_sources(sources, name, origin, note, append, replace, workspace, **options)
    if progress and (lines := result.format_changes()):
        print(printable("\n".join(lines)), file=sys.stderr)
    return result.version, result.is_new


def add_sources(
    sources: Sequence[Any],
    name: str | None,
    origin: Literal["measured", "synthetic"] | None,
    note: str,
    append: bool,
    replace: bool,
    workspace: Folder,
    **options: Any,
) -> AddResult:
    if append and replace:
        raise InputError("Give either --append or --replace, not both.")
    if append and not name:
        raise InputError("--append requires --name: the dataset that receives the samples.")
    spectra = read(*sources, workspace=workspace, **options)
    spectra = dataclasses.replace(spectra, origin=origin or spectra.origin)
    if len(sources) > 1:
        for source in sources:
            if isinstance(source, str) and is_version(Path(source)):
                spectra = drop_repeated_spectra(spectra, read(source, workspace=workspace))
    location = Workspace.at(workspace)
    name = name or default_name(spectra)
    if append:
        return add_version(location, spectra, name, note, "append")
    return add_version(location, spectra, name, note, "replace" if replace else None)


def versions(*references: str, workspace: Folder = None) -> list[Version]:
    """The versions of the datasets named, or of all."""
    place = Workspace.at(workspace)
    return pick_versions(all_versions(place), list(references), place.address)


def diff(old: Any, new: Any, *, workspace: Folder = None, **options: Any) -> Difference:
    """What changed between two versions, or between a version and files."""
    return difference(*(read(source, workspace=workspace, **options) for source in (old, new)))


def export(*sources: Any, out: str | Path, workspace: Folder = None, **options: Any) -> None:
    """Write anything that `read` takes to a new wide CSV, or a new folder in the stored format."""
    if Path(out).exists():
        raise InputError(f"{out} already exists. Name a new file or folder.")
    write_spectra(read(*sources, workspace=workspace, **options), Path(out))


def write_spectra(spectra: Spectra, path: Path) -> None:
    if path.suffix.lower() == ".csv":
        if len(spectra.sensors) > 1 or len(spectra.axes) > 1:
            raise InputError("A wide CSV holds one sensor with one axis. Name a folder instead.")
        check_replaceable(path, ["sample_id", ORIGIN_COLUMN])
        write_wide_csv(spectra, path)
    elif path.exists():
        raise InputError(f"{path} already exists. Name a new folder, or a .csv file.")
    else:
        save_spectra(spectra, path)


def push(
    *references: str, remote: str | None = None, workspace: Folder = None
) -> tuple[str, list[Version]]:
    """Send versions to a folder or `s3://…`. Return the remote, and the versions it lacked."""
    if not (chosen := versions(*references, workspace=workspace)):
        raise InputError("There are no datasets to push. Add one with: spectrail data add")
    if _server_is_remote(place := Workspace.at(workspace), remote):
        return place.address, []  # A version goes to the server as it is added.
    chosen = [locate_version(place, version.reference) for version in chosen]
    return dvc_remote.push(DatasetStore(place), chosen, remote)


def pull(
    *references: str, remote: str | None = None, workspace: Folder = None
) -> tuple[str, list[Version]]:
    """Fetch versions. Returns the remote, and the versions that were new or damaged here."""
    store = DatasetStore(place := Workspace.at(workspace))
    if not _server_is_remote(place, remote):
        return dvc_remote.pull(store, list(references), remote)
    here = {version.reference: version for version in store.catalogue.versions()}
    fetched = []
    for version in versions(*references, workspace=workspace):
        if mine := here.get(version.reference):
            if store.is_sound(mine):
                continue
            store.catalogue.withdraw(mine)
        fetched.append(locate_version(place, version.reference))
    return place.address, fetched


def _server_is_remote(place: Workspace, remote: str | None) -> bool:
    return bool(place.server and not (remote or dvc_remote.remembered(DatasetStore(place))))
