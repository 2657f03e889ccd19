"""Storing the next version of a dataset, and reporting how it differs from the latest."""

import itertools
import sys
from dataclasses import dataclass
from typing import Literal

from spectrail.api.appending import append_batch, normalize_id
from spectrail.api.interrupts import uninterrupted
from spectrail.api.team import all_versions, locate_version, store_dataset
from spectrail.backends.dvc_store import DatasetStore
from spectrail.errors import BackendError, InputError, IntegrityError, count, listing, printable
from spectrail.spectra import Spectra
from spectrail.spectra.difference import Difference, difference
from spectrail.spectra.store import content_hash
from spectrail.workspace import Workspace
from spectrail.workspace.catalogue import Version
from spectrail.workspace.layout import slug


class UnrelatedDatasetError(InputError):
    """The spectra are not evidently a revision of the dataset's latest version."""


@dataclass(frozen=True)
class AddResult:
    """`previous` was the latest version before, and `changes` compares a new version with it."""

    version: Version
    is_new: bool
    previous: Version | None = None
    changes: Difference | None = None
    notes: tuple[str, ...] = ()

    def format_changes(self) -> list[str]:
        if not self.previous or self.previous.hash == self.version.hash:
            return []
        latest = f"version {self.previous.number}"
        if not self.is_new:
            return [f"{self.version.name}@latest is still {latest}."]
        if not self.changes:
            return [f"It was not compared with {latest}, which is damaged."]
        changed_count = len({*self.changes.spectra, *(label.id for label in self.changes.labels)})
        summary = (
            f"Compared with {self.version.name} {latest}: "
            f"{count(len(self.changes.added), 'sample')} added, {changed_count:,} changed, "
            f"{len(self.changes.removed):,} removed."
        )
        return [summary, *self.changes.lines(), *self.notes]


def add_version(
    workspace: Workspace,
    spectra: Spectra,
    name: str,
    note: str = "",
    mode: Literal["append", "replace"] | None = None,
) -> AddResult:
    """Without a `mode`, the spectra must share an id with the latest version, if there is one."""
    with workspace.lock(f"dataset-{slug(name)}"):  # Or one of two concurrent appends is lost.
        versions = [version for version in all_versions(workspace) if version.name == slug(name)]
        previous = versions[-1] if versions else None
        stored = None
        notes: tuple[str, ...] = ()
        if previous and mode == "append":
            stored = _load_version(workspace, previous)
            spectra = append_batch(stored, spectra, previous.reference)
            notes = spectra.notes
        elif previous and content_hash(spectra) not in {version.hash for version in versions}:
            stored = _load_replaced_version(workspace, previous, spectra, mode == "replace")
        with uninterrupted():
            version, is_new = store_dataset(workspace, spectra, name, note)
    if mode == "append" and previous and is_new and version.number > previous.number + 1:
        # The lock does not cover other clients of a team server.
        skipped = f"{version.name}@{version.number - 1}"
        raise BackendError(
            f"{version.reference} was stored, but lacks the changes in {skipped}, which was added "
            f"meanwhile. Run: spectrail data add {skipped} --name {version.name} --append"
        )
    changes = difference(stored, spectra) if stored and is_new else None
    return AddResult(version, is_new, previous, changes, notes)


def store_input(workspace: Workspace, spectra: Spectra, name: str, verbose: bool) -> Version:
    """Version the input of another command, under `NAME-2` if `NAME` is an unrelated dataset."""
    lines = []
    for number in itertools.count(1):
        # A slug has at most 60 bytes, which must include the suffix.
        stem = slug(name).encode()[:54].decode(errors="ignore")
        try:
            result = add_version(workspace, spectra, name if number == 1 else f"{stem}-{number}")
            break
        except UnrelatedDatasetError:
            continue
    if result.is_new and number > 1 and not result.previous:
        lines.append(
            f"Stored as {result.version.name}, since these samples are not a revision of "
            f"{slug(name)}@latest. To join them, use data add with --append."
        )
    elif result.is_new:
        lines += result.format_changes()[:1]
    if verbose and lines:
        print(printable("\n".join(lines)), file=sys.stderr)
    return result.version


def _load_version(workspace: Workspace, version: Version) -> Spectra:
    return DatasetStore(workspace).load(locate_version(workspace, version.reference))


def _load_replaced_version(
    workspace: Workspace, previous: Version, spectra: Spectra, is_confirmed: bool
) -> Spectra | None:
    """Load the version that `spectra` would supersede. None if it is damaged and `is_confirmed`."""
    latest = f"{previous.name}@latest (version {previous.number})"
    try:
        stored = _load_version(workspace, previous)
    except IntegrityError:
        if is_confirmed:
            return None
        raise UnrelatedDatasetError(
            f"{latest} is damaged, so the new spectra cannot be compared with it. Add its original "
            "files again to repair it, or give --replace (replace=True in Python)."
        ) from None
    stored_ids = set(map(normalize_id, stored.samples.ids))
    if not is_confirmed and stored_ids.isdisjoint(map(normalize_id, spectra.samples.ids)):
        raise UnrelatedDatasetError(
            f"No sample id in {listing(spectra.sources, 3) or 'the spectra'} occurs in {latest}. "
            f"Give --append to add them to its {count(previous.samples, 'sample')}, or --replace "
            "to store them alone as the next version (append=True or replace=True in Python)."
        )
    return stored
