"""Pushing and pulling dataset versions: DVC moves the data, and their records lie beside it."""

import hashlib
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from enum import Enum, auto
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import urlsplit

from spectrail.backends.dvc_cache import (
    LocalCopies,
    get_object_key,
    parse_manifest,
    remove_partial_objects,
)
from spectrail.backends.dvc_store import DatasetStore
from spectrail.disk_space import explain_full_disk
from spectrail.errors import BackendError, InputError, IntegrityError
from spectrail.files import write_json
from spectrail.workspace.catalogue import Version, pick_versions
from spectrail.workspace.layout import slug

_REMOTE, _INDEX = "team", "spectrail-datasets"


class RemoteStatus(Enum):
    INTACT = auto()
    NOT_PUSHED = auto()
    #: Its record or one of its objects is missing, or differs from its hash.
    DAMAGED = auto()


def push(
    store: DatasetStore, versions: list[Version], url: str | None, remember: bool = True
) -> tuple[str, list[Version]]:
    """Send versions. Return the remote, and the versions that were absent or damaged there."""
    for version in versions:
        store.repair(version)
    with _connect(store, url, remember) as (repository, remote, url):
        pending = [v for v in versions if _get_status(remote, v) != RemoteStatus.INTACT]
        # DVC trusts a directory whose manifest exists, and skips any object that does.
        if pointers := [
            store.write_pointer(version)
            for version in pending
            if not remote.fs.exists(_get_object_path(remote, version.dvc["md5"]))
        ]:
            repository.push(pointers, remote=_REMOTE)
        for version in pending:
            copies = LocalCopies(store.catalogue, version)
            for md5 in copies.list_object_ids():
                if not _has_object(remote, md5):
                    remote.fs.put_file(
                        str(copies.get_cache_path(md5)), _get_object_path(remote, md5)
                    )
            # Records go last, so that whoever finds one also finds its data.
            if not _read_record(remote, record_path := _get_record_path(remote, version)):
                with tempfile.TemporaryDirectory() as scratch:
                    write_json(record := Path(scratch) / "record.json", version.record())
                    remote.fs.put_file(str(record), record_path)
    return url, pending


def check_versions(store: DatasetStore, versions: list[Version], url: str) -> list[RemoteStatus]:
    """Compare the remote's copy of each version with its hashes."""
    with _connect(store, url, remember=False) as (_, remote, url):
        return [_get_status(remote, version) for version in versions]


def pull(store: DatasetStore, references: list[str], url: str | None) -> tuple[str, list[Version]]:
    """Fetch the versions named, or all. Returns the remote, and those that were new or damaged."""
    with _connect(store, url) as (_, remote, url):
        records = _read_records(remote)
        if not records:
            raise InputError(f"{url} holds no datasets. Check the address, or push some first.")
    names = {slug(reference.rpartition("@")[0] or reference) for reference in references}
    problems = [
        f"{url}: its record of {reference} is damaged."
        for reference, version in records.items()
        if not version and (not names or reference.partition("@")[0] in names)
    ]
    try:
        selected = pick_versions(_sort_versions(records), references, url)
    except InputError:
        if not problems:
            raise
        selected = []
    fetched = []
    for version in selected:
        try:
            fetched += fetch(store, [version], url)
        except IntegrityError as error:  # The other versions are still fetched.
            problems.append(str(error))
    if problems:
        remedy = "Run spectrail data push in a workspace that has an intact copy."
        raise IntegrityError("\n".join([*problems, remedy]))
    return url, fetched


def missing(store: DatasetStore, url: str) -> list[Version]:
    """The remote's versions of which there is no record here."""
    with _connect(store, url, remember=False) as (_, remote, url):
        listed = _sort_versions(_read_records(remote))
    here = {version.reference for version in store.catalogue.versions()}
    return [version for version in listed if version.reference not in here]


def fetch(store: DatasetStore, versions: list[Version], url: str) -> list[Version]:
    fetched = []
    for version in versions:
        copies = LocalCopies(store.catalogue, version)
        known = [v for v in store.catalogue.versions(version.name) if v.hash == version.hash]
        if known and copies.repair():
            continue
        # The first pass can only replace a damaged manifest, which names the other objects.
        for _ in range(2):
            with _connect(store, url, remember=False) as (repository, remote, _):
                copies.discard_damaged_objects()
                try:
                    repository.fetch([store.write_pointer(version)], remote=_REMOTE)
                except Exception:
                    if _get_status(remote, version) == RemoteStatus.INTACT:
                        raise
            if copies.repair():
                break
        if not store.is_sound(version):
            copies.discard_damaged_objects()
            raise IntegrityError(f"{url}: its copy of {version.reference} is missing or damaged.")
        with store.workspace.lock("datasets"):
            here = store.catalogue.versions(version.name)
            # A number that is in use here keeps its meaning here.
            taken = {v.number for v in here}
            number = max(taken) + 1 if version.number in taken else version.number
            mine = next(
                (v for v in here if v.hash == version.hash), replace(version, number=number)
            )
            store.catalogue.enter(mine)
        fetched.append(mine)
    return fetched


def _get_status(remote: Any, version: Version) -> RemoteStatus:
    record_path = _get_record_path(remote, version)
    # Objects alone prove no push: versions with the same content share them.
    if not remote.fs.exists(record_path):
        return RemoteStatus.NOT_PUSHED
    with suppress(FileNotFoundError):
        content = remote.fs.cat_file(_get_object_path(remote, version.dvc["md5"]))
        manifest = parse_manifest(content, version.dvc["md5"])
        has_objects = manifest and all(_has_object(remote, md5) for md5 in manifest.values())
        if has_objects and _read_record(remote, record_path):
            return RemoteStatus.INTACT
    return RemoteStatus.DAMAGED


def _has_object(remote: Any, md5: str) -> bool:
    path = _get_object_path(remote, md5)
    expected = md5.removesuffix(".dir")
    with suppress(FileNotFoundError):
        # S3's ETag is the MD5 of an object that was uploaded in one part. Others are read.
        if remote.fs.info(path).get("ETag", "").strip('"') == expected:
            return True
        digest = hashlib.md5(usedforsecurity=False)
        with remote.fs.open(path, "rb") as file:
            while chunk := file.read(1 << 22):
                digest.update(chunk)
        return digest.hexdigest() == expected
    return False


def _get_object_path(remote: Any, md5: str) -> str:
    return str(remote.fs.join(remote.path, *get_object_key(md5)))


def _get_record_path(remote: Any, version: Version) -> str:
    return str(remote.fs.join(remote.path, _INDEX, f"{version.reference}.json"))


def _read_record(remote: Any, path: str) -> Version | None:
    """Return None for a record that is missing or damaged."""
    try:
        record = json.loads(remote.fs.cat_file(path))
    except FileNotFoundError, ValueError:
        return None
    try:
        version = Version.from_record(record, path)
    except InputError:
        if isinstance(record, dict) and record.get("format", 1) != 1:
            raise
        return None
    return version if version.reference == PurePath(path).stem else None


def _read_records(remote: Any) -> dict[str, Version | None]:
    """Map each reference on the remote to its version, or to None if its record is damaged."""
    index = remote.fs.join(remote.path, _INDEX)
    paths = remote.fs.find(index) if remote.fs.exists(index) else []
    return {PurePath(p).stem: _read_record(remote, p) for p in paths if p.endswith(".json")}


def _sort_versions(records: dict[str, Version | None]) -> list[Version]:
    versions = filter(None, records.values())
    return sorted(versions, key=lambda version: (version.name, version.created, version.number))


def remembered(store: DatasetStore) -> str | None:
    paths = (store.workspace.datasets / ".dvc").glob("config*")
    if not any(b"remote" in path.read_bytes() for path in paths):  # Saves importing DVC.
        return store.workspace.remote
    with store.repository() as repository:
        return repository.config["remote"].get(_REMOTE, {}).get("url") or store.workspace.remote


@contextmanager
def _connect(
    store: DatasetStore, url: str | None, remember: bool = True
) -> Iterator[tuple[Any, Any, str]]:
    """The repository and its remote. An address that works is remembered for next time."""
    if not (url := _checked_url(url) if url else remembered(store)):
        raise InputError("No remote is set yet. Give --remote FOLDER or --remote s3://BUCKET/PATH.")
    directories = [] if "://" in url else [Path(url)]
    with store.repository(remote={_REMOTE: {"url": url}}) as repository:
        try:
            with (
                remove_partial_objects(*directories),
                explain_full_disk(store.workspace.datasets, *directories),
            ):
                yield repository, repository.cloud.get_remote(_REMOTE), url
        except InputError, IntegrityError, BackendError:
            raise
        except Exception as error:  # Each of DVC's file systems has errors of its own.
            if isinstance(error, ImportError) or "requires 'dvc-s3'" in str(error):
                raise InputError('S3 needs an extra. In the clone: pip install ".[s3]"') from error
            raise BackendError(f"The remote {url} failed: {error}") from error
        if remember:
            with repository.config.edit() as config:
                config["remote"].setdefault(_REMOTE, {})["url"] = url
                config["core"]["remote"] = _REMOTE


def _checked_url(url: str) -> str:
    if "://" not in url:
        return str(Path(url).expanduser().resolve())
    if urlsplit(url).scheme != "s3" or "@" in urlsplit(url).netloc:
        raise InputError(
            "A remote is a folder or s3://BUCKET/PATH. Credentials and an endpoint go in the "
            "usual AWS variables or files, never in the address."
        )
    return url
