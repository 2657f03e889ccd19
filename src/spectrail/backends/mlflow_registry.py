"""The process that brings MLflow's model registry into line with the ledger, and compares them."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mlflow.exceptions import MlflowException
from yaml import YAMLError

from spectrail.backends.child import connect_to_parent
from spectrail.backends.mlflow_model import add_mlflow_files, loads_only_our_code
from spectrail.backends.mlflow_store import open_store
from spectrail.errors import InputError, IntegrityError
from spectrail.files import staged
from spectrail.spectra.bundle import MODEL_FORMAT
from spectrail.storage import Storage
from spectrail.workspace import Workspace

Wanted = dict[str, Any]
_ALIAS = "champion"


class _Copies:
    """MLflow's copies of the models, in the workspace."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def _folder(self, own: Wanted) -> Path:
        return self._workspace.mirrored / str(own["digest"])

    def uri(self, own: Wanted) -> str:
        return f"{self._workspace.artifact_uri}/{self._workspace.mirrored.name}/{own['digest']}"

    def exists(self, own: Wanted) -> bool:
        return self._folder(own).exists()

    def is_sound(self, own: Wanted) -> bool:
        return _is_sound_copy(self._folder(own), own)

    @contextmanager
    def replacing(self, own: Wanted) -> Iterator[Path]:
        with staged(self._folder(own)) as draft:
            yield draft
            shutil.rmtree(self._folder(own), ignore_errors=True)


class _BucketCopies(_Copies):
    def exists(self, own: Wanted) -> bool:
        return (Storage(self.uri(own)) / "MLmodel").is_file()

    def is_sound(self, own: Wanted) -> bool:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            Storage(self.uri(own)).copy_files_to(Storage(scratch))
            return _is_sound_copy(Path(scratch), own)

    @contextmanager
    def replacing(self, own: Wanted) -> Iterator[Path]:
        with tempfile.TemporaryDirectory() as scratch:
            yield (draft := Path(scratch) / "model")
            (copy := Storage(self.uri(own))).remove()
            # MLmodel goes last, so that a copy which has it is whole.
            for path in sorted(draft.iterdir(), key=lambda path: path.name == "MLmodel"):
                Storage(str(path)).copy_to(copy / path.name)


class Mirror:
    """MLflow gets its own copy of each model, so nothing done there reaches the frozen one."""

    def __init__(self, workspace: Workspace, folders: dict[str, Path]) -> None:
        self.client, self._folders = open_store(workspace), folders
        self._copies = _BucketCopies(workspace) if workspace.bucket else _Copies(workspace)

    def _versions(self, name: str) -> dict[str, Any]:
        """By our version number. After a deletion, MLflow's own may differ."""
        found = self.client.search_model_versions(f"name = '{name}'")
        return {version.tags.get("spectrail.version"): version for version in found}

    def _aliased(self, name: str) -> str | None:
        """The MLflow version that is called champion."""
        number = self.client.get_registered_model(name).aliases.get(_ALIAS)
        return number and str(number)

    def _exists(self, name: str) -> bool:
        return bool(self.client.search_registered_models(f"name = '{name}'"))

    def update(self, name: str, wanted: list[Wanted], thorough: bool) -> None:
        if not self._exists(name):
            self.client.create_registered_model(name, description="A copy of Spectrail's ledger.")
        present, champion = self._versions(name), None
        for own in wanted:
            source, tags = self._copies.uri(own), {f"spectrail.{k}": str(v) for k, v in own.items()}
            if not (self._copies.is_sound(own) if thorough else self._copies.exists(own)):
                self._copy(own)
            version = present.get(str(own["version"]))
            if version and version.source != source:
                self.client.delete_model_version(name, version.version)
                version = None
            version = version or self.client.create_model_version(
                name, source, own["run_id"], tags, await_creation_for=0
            )
            for key in (key for key in tags if version.tags.get(key) != tags[key]):
                self.client.set_model_version_tag(name, version.version, key, tags[key])
            champion = str(version.version) if own["state"] == _ALIAS else champion
        if champion != self._aliased(name):
            if champion:
                self.client.set_registered_model_alias(name, _ALIAS, champion)
            else:
                self.client.delete_registered_model_alias(name, _ALIAS)

    def _copy(self, own: Wanted) -> None:
        if _is_sound(frozen := self._folders[own["digest"]], own):
            with self._copies.replacing(own) as draft:
                shutil.copytree(frozen, draft)
                add_mlflow_files(draft, own["run_id"])

    def differences(self, name: str, wanted: list[Wanted]) -> Iterator[str]:
        if not self._exists(name):
            yield f"MLflow has no registered model {name}."
            return
        present, champion = self._versions(name), None
        for own in wanted:
            version, copies = present.get(str(own["version"])), self._copies
            if not version or version.source != copies.uri(own) or not copies.is_sound(own):
                yield f"MLflow's copy of {name}/{own['version']} is missing or altered."
            champion = own["version"] if own["state"] == _ALIAS else champion
        expected = present.get(str(champion)) if champion else None
        if (aliased := self._aliased(name)) != (expected and str(expected.version)):
            found, right = (f"version {n}" if n else "nothing" for n in (aliased, champion))
            yield f"MLflow's alias {name}@champion points to {found}, and should to {right}."


def _is_sound(folder: Path, own: Wanted) -> bool:
    try:
        MODEL_FORMAT.read(folder, mapped=True, expected=own["model_digest"])
    except InputError, IntegrityError:
        return False
    return True


def _is_sound_copy(copy: Path, own: Wanted) -> bool:
    try:
        return _is_sound(copy, own) and loads_only_our_code(copy)
    except MlflowException, YAMLError, OSError, AttributeError, TypeError, ValueError:
        return False


def main() -> None:
    messages, send = connect_to_parent()
    if not (job := next(messages, None)):
        return
    workspace, models, folders, behind, compare, thorough = job
    mirror, differences = Mirror(workspace, folders), list[str]()
    # A child whose parent was killed may still be at work, and must finish before the next.
    with workspace.lock("mirror-writer"):
        for name, wanted in models.items():
            if name in behind:
                mirror.update(name, wanted, thorough)
            differences += mirror.differences(name, wanted) if compare else ()
    send(differences)
    os._exit(0)  # Everything is committed, and unloading MLflow takes half a second.


if __name__ == "__main__":
    main()
