"""Checking and repairing a dataset version's two local copies: its directory and DVC's cache.

DVC trusts any object that exists in its cache, so it neither notices nor replaces a damaged one.
"""

import hashlib
import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from spectrail.errors import DiskFullError, IntegrityError
from spectrail.files import staged
from spectrail.workspace.catalogue import Catalogue, Version

_FILE_NAME = re.compile(r"dataset\.json|[0-9a-f]{16}\.npy")
_MD5 = re.compile(r"[0-9a-f]{32}")


def get_object_key(md5: str) -> tuple[str, ...]:
    """Return the path components of an object under a DVC cache or remote."""
    return "files", "md5", md5[:2], md5[2:]


def parse_manifest(content: bytes, md5: str) -> dict[str, str] | None:
    """Map file names to MD5s from a `.dir` object. Return None if it does not match `md5`."""
    if f"{hashlib.md5(content, usedforsecurity=False).hexdigest()}.dir" != md5:
        return None
    manifest = {entry["relpath"]: entry["md5"] for entry in json.loads(content)}
    # The object may come from a remote, and both parts become paths.
    if not all(_FILE_NAME.fullmatch(name) and _MD5.fullmatch(manifest[name]) for name in manifest):
        raise IntegrityError(f"The DVC object {md5} does not describe a stored dataset.")
    return manifest


def compute_md5(path: Path) -> str | None:
    """Return None for a missing file."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
    return None


@contextmanager
def remove_partial_objects(*object_stores: Path) -> Iterator[None]:
    """On a full disk, free the temporary files that DVC abandons in a cache or remote."""
    try:
        yield
    except DiskFullError:
        for object_store in object_stores:
            for path in object_store.glob("files/md5/*/.*.tmp"):
                with suppress(OSError):
                    path.unlink()
        raise


class LocalCopies:
    """Every replacement is atomic and has a known hash, so no lock is needed."""

    def __init__(self, catalogue: Catalogue, version: Version) -> None:
        self._directory = catalogue.folder(version)
        self._cache_directory = catalogue.root / ".dvc" / "cache"
        self._manifest_md5 = str(version.dvc["md5"])

    def get_cache_path(self, md5: str) -> Path:
        return self._cache_directory.joinpath(*get_object_key(md5))

    def list_object_ids(self) -> list[str]:
        """Return the cached objects' MD5s in upload order, with the manifest last."""
        return [*(self._read_cached_manifest() or {}).values(), self._manifest_md5]

    def find_damaged_paths(self) -> list[Path]:
        """Return the files that differ from their hash, or are absent from both copies."""
        manifest = self._read_cached_manifest()
        manifest_path = self.get_cache_path(self._manifest_md5)
        damaged = [manifest_path] if not manifest and manifest_path.exists() else []
        if not (manifest := manifest or self._build_manifest(self._directory)[0]):
            return [*damaged, self._directory]
        for name, md5 in manifest.items():
            paths = [self._directory / name, self.get_cache_path(md5)]
            existing = [path for path in paths if path.exists()]
            damaged += [path for path in existing or paths[:1] if compute_md5(path) != md5]
        return damaged

    def repair(self, source_directory: Path | None = None) -> bool:
        """Replace each bad file from the other copy or `source_directory`. True if all are good."""
        if not (manifest := self._restore_manifest(source_directory or self._directory)):
            return False
        is_complete = True
        for name, md5 in manifest.items():
            paths = [self._directory / name, self.get_cache_path(md5)]
            intact = [path for path in paths if compute_md5(path) == md5]
            if source_directory and compute_md5(source_directory / name) == md5:
                intact.append(source_directory / name)
            is_complete &= bool(intact)
            for path in paths:
                if intact and path not in intact:
                    _replace_file(path, intact[0])
        return is_complete

    def repair_cache(self) -> None:
        """Complete the cache from a directory that was just written and needs no check."""
        for name, md5 in (self._restore_manifest(self._directory) or {}).items():
            if compute_md5(path := self.get_cache_path(md5)) != md5:
                _replace_file(path, self._directory / name)

    def discard_damaged_objects(self) -> None:
        """Delete bad cache objects, so that DVC fetches them again."""
        for md5 in self.list_object_ids():
            path = self.get_cache_path(md5)
            if compute_md5(path) not in (None, md5.removesuffix(".dir")):
                path.chmod(0o644)
                path.unlink()

    def _read_cached_manifest(self) -> dict[str, str] | None:
        with suppress(FileNotFoundError):
            content = self.get_cache_path(self._manifest_md5).read_bytes()
            return parse_manifest(content, self._manifest_md5)
        return None

    def _build_manifest(self, directory: Path) -> tuple[dict[str, str] | None, bytes]:
        """Recreate the `.dir` object. The mapping is None unless every file is intact."""
        entries = [{"md5": compute_md5(p), "relpath": p.name} for p in _list_files(directory)]
        content = json.dumps(entries).encode()
        return parse_manifest(content, self._manifest_md5), content

    def _restore_manifest(self, directory: Path) -> dict[str, str] | None:
        if manifest := self._read_cached_manifest():
            return manifest
        manifest, content = self._build_manifest(directory)
        if manifest:
            _replace_file(self.get_cache_path(self._manifest_md5), content)
        return manifest


def _list_files(directory: Path) -> Iterator[Path]:
    return (path for path in sorted(directory.glob("*")) if _FILE_NAME.fullmatch(path.name))


def _replace_file(path: Path, source: Path | bytes) -> None:
    with staged(path) as draft:
        if isinstance(source, bytes):
            draft.write_bytes(source)
        else:
            shutil.copyfile(source, draft)
        if path.exists() and not path.is_symlink():
            path.chmod(0o644)  # Windows cannot replace DVC's read-only objects.
