"""A backup: a zip of an embedded workspace, with the SHA-256 of every file."""

import hashlib
import json
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

from spectrail.errors import InputError, IntegrityError
from spectrail.files import parse_json, staged
from spectrail.version import __version__

_MANIFEST, _FORMAT, _VERSION = "backup.json", "spectrail.backup", 1
#: Compressing these takes most of a backup's time, and saves little.
_DENSE = (".npy", ".npz", ".png")
#: What a process holds while it works on a study.
_HELD = (".lock", ".reserve")


class BackupWriter:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive, self.hashes = archive, dict[str, str]()

    def add(self, name: str, file: IO[bytes]) -> None:
        stored = zipfile.ZipInfo(name) if name.endswith(_DENSE) else name
        digest = hashlib.sha256()
        with self._archive.open(stored, "w", force_zip64=True) as member:
            for chunk in iter(lambda: file.read(1 << 20), b""):
                digest.update(chunk)
                member.write(chunk)
        self.hashes[name] = digest.hexdigest()

    def add_path(self, path: Path, root: Path) -> None:
        """A file, or a folder less its drafts and locks, by its place under `root`."""
        if path.is_dir():
            for child in sorted(path.iterdir()):
                if not (child.name.startswith(".draft-") or child.suffix in _HELD):
                    self.add_path(child, root)
        elif path.exists():
            with path.open("rb") as file:
                self.add(path.relative_to(root).as_posix(), file)


@contextmanager
def writing_backup(path: Path) -> Iterator[BackupWriter]:
    with staged(path) as draft:
        draft.touch(0o600)  # It holds people's locked keys.
        with draft.open("wb") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                yield (writer := BackupWriter(archive))
                made = {"created": datetime.now(UTC).isoformat(), "release": __version__}
                manifest = {"format": _FORMAT, "version": _VERSION, **made, "files": writer.hashes}
                archive.writestr(_MANIFEST, json.dumps(manifest, indent=1))
            file.flush()
            os.fsync(file.fileno())


def extract_backup(path: Path, folder: Path) -> None:
    """Into an empty folder, with each file checked against its hash."""
    try:
        with zipfile.ZipFile(path) as archive:
            if _MANIFEST not in archive.namelist():
                raise InputError(f"{path} is not a file from spectrail backup.")
            manifest = parse_json(archive.read(_MANIFEST), f"{path}: {_MANIFEST}")
            if manifest["version"] > _VERSION:
                raise InputError(f"{path} was made by a newer release. Upgrade Spectrail.")
            for name, expected in manifest["files"].items():
                with Path(archive.extract(name, folder)).open("rb") as file:
                    if hashlib.file_digest(file, "sha256").hexdigest() != expected:
                        raise ValueError(f"{name} does not match its hash")
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, KeyError, TypeError) as error:
        raise IntegrityError(
            f"{path} is damaged, or is not a file from spectrail backup ({error})."
        ) from error
