"""The S3 bucket in which a server keeps its files. Its folder is then only a copy."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from spectrail.errors import BackendError, InputError, IntegrityError
from spectrail.storage import Storage
from spectrail.workspace import Workspace


class Bucket:
    """Things go by their path in the workspace. A folder is one object: it is whole or absent."""

    def __init__(self, workspace: Workspace) -> None:
        assert workspace.bucket
        self._root, self.uri = workspace.root, workspace.bucket

    @contextmanager
    def at(self, path: Path) -> Iterator[Storage]:
        try:
            yield Storage("/".join([self.uri, *path.relative_to(self._root).parts]))
        except OSError as error:
            raise BackendError(str(error)) from error

    def check(self) -> None:
        """That it exists, and allows all that a server does."""
        with self.at(self._root / "write-check") as probe:
            probe.names()  # First, since some stores create a bucket when it is written to.
            probe.write(b"")
            probe.read()
            probe.remove()

    def write_json(self, path: Path, content: Any) -> None:
        with self.at(path) as file:
            file.write(json.dumps(content).encode())

    def read_json(self, path: Path) -> Any:
        """None if there is none."""
        with self.at(path) as file:
            return json.loads(file.read()) if file.is_file() else None

    def keep(self, folder: Path, draft: Path | None = None, anew: bool = False) -> None:
        """A folder of the workspace, or the `draft` that will become it. The first copy stays."""
        with self.at(folder.with_suffix(".zip")) as archive:
            if anew or not archive.is_file():
                archive.put_folder(draft or folder)

    def kept(self, parent: Path) -> list[Path]:
        """The folders under `parent` that the bucket has."""
        with self.at(parent) as archives:
            names = [name.removesuffix(".zip") for name in archives.names()]
        return [parent / name for name in names if name.isalnum()]

    def fetch(self, folder: Path, copy: Path | None = None) -> None:
        """A folder of the workspace, or a `copy` of it, if it is missing and the bucket has it."""
        copy = copy or folder
        with self.at(folder.with_suffix(".zip")) as archive:
            try:
                if not copy.exists() and archive.is_file():
                    archive.get_folder(copy)
            except InputError:
                raise IntegrityError(f"{archive.url} is damaged.") from None
            except OSError:
                if not copy.exists():  # Otherwise another process fetched it first.
                    raise
