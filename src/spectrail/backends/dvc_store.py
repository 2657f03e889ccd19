"""Dataset versions under DVC, in a repository of the workspace's own that never touches git."""

import logging
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from spectrail.backends.dvc_cache import LocalCopies, remove_partial_objects
from spectrail.disk_space import explain_full_disk
from spectrail.errors import InputError, IntegrityError
from spectrail.files import staged, write_json
from spectrail.spectra import Spectra
from spectrail.spectra.store import content_hash, load_spectra, save_spectra, stored_hash
from spectrail.workspace import Workspace
from spectrail.workspace.catalogue import Catalogue, Version
from spectrail.workspace.layout import slug

_CONFIG = "[core]\n    no_scm = true\n    analytics = false\n    check_update = false\n"


class DatasetStore:
    """Each version is a folder that never changes, with a `.dvc` file and a record beside it."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.catalogue = workspace, Catalogue(workspace)

    @contextmanager
    def repository(self, **settings: Any) -> Iterator[Any]:
        """The DVC repository, created if need be, and ours alone for the block.

        `settings` are sections of DVC's configuration that hold for this block only.
        """
        from spectrail.backends.dvc_repository import IsolatedRepository

        root, logger = self.workspace.datasets, logging.getLogger("dvc")
        level = logger.level
        with self.workspace.lock("datasets"):
            if not (root / ".dvc").exists():
                with staged(root / ".dvc") as draft:
                    draft.mkdir()
                    (draft / "config").write_text(_CONFIG, encoding="utf-8")
            # Our lock makes this one redundant, and DVC refuses to run once it is truncated.
            (root / ".dvc" / "tmp" / "rwlock").unlink(missing_ok=True)
            logger.setLevel(logging.CRITICAL)
            try:
                with (
                    remove_partial_objects(root / ".dvc" / "cache"),
                    explain_full_disk(root),
                    IsolatedRepository(str(root), config=settings) as repository,
                ):
                    yield repository
            finally:
                logger.setLevel(level)

    def add(self, spectra: Spectra, name: str, note: str = "") -> tuple[Version, bool]:
        """The version with this content, and whether it is new. A damaged one is repaired."""
        digest, name = content_hash(spectra), slug(name)
        if known := self._known(name, digest):
            self.repair(known, spectra)
            return known, False
        with self.repository() as repository:
            if known := self._known(name, digest):
                return known, False
            number = max((v.number for v in self.catalogue.versions(name)), default=0) + 1
            created = datetime.now(UTC).isoformat(timespec="seconds")
            sources, samples = list(spectra.sources), len(spectra.samples)
            version = Version(name, number, digest, created, spectra.origin, sources, samples, note)
            folder = self.catalogue.folder(version)
            shutil.rmtree(folder, ignore_errors=True)  # Left by an interrupted attempt.
            save_spectra(spectra, folder)
            # Versions never overlap, and to check that DVC would read every one of them again.
            repository._skip_graph_checks = True
            # Never relink the new files: DVC keeps an object that is cached, even if damaged.
            (out,) = repository.add(str(folder), relink=False)[0].outs
            version = replace(version, dvc={"md5": out.hash_info.value, "size": out.meta.size})
            LocalCopies(self.catalogue, version).repair_cache()
            # The record comes last: a version exists only once all of it does.
            self.catalogue.enter(version)
        return version, True

    def _known(self, name: str, digest: str) -> Version | None:
        return next((v for v in self.catalogue.versions(name) if v.hash == digest), None)

    def load(self, version: Version) -> Spectra:
        """A version, checked against its hash. A missing or damaged one is restored from DVC."""
        try:
            return self._checked(version)
        except InputError, IntegrityError:
            self.repair(version)
        return self._checked(version)

    def load_by_hash(self, digest: str) -> Spectra:
        if not (found := [each for each in self.catalogue.versions() if each.hash == digest]):
            raise IntegrityError(f"The dataset {digest[:12]} is not in the workspace.")
        return self.load(found[0])

    def is_sound(self, version: Version) -> bool:
        try:
            self.load(version)
        except IntegrityError:
            return False
        return True

    def _checked(self, version: Version) -> Spectra:
        folder = self.catalogue.folder(version)
        if stored_hash(folder) != version.hash:
            raise _build_damage_error(version)
        return replace(load_spectra(folder), sources=(version.reference,))

    def repair(self, version: Version, spectra: Spectra | None = None) -> None:
        """Make the directory and the cache intact, from each other or from `spectra`."""
        copies = LocalCopies(self.catalogue, version)
        if copies.repair():
            return
        if spectra:
            with tempfile.TemporaryDirectory(prefix=".draft-", dir=self.catalogue.root) as scratch:
                save_spectra(spectra, source_directory := Path(scratch) / "dataset")
                if copies.repair(source_directory):
                    return
        raise _build_damage_error(version)

    def write_pointer(self, version: Version) -> str:
        """The version's `.dvc` file, made from its record. JSON is YAML too."""
        folder = self.catalogue.folder(version)
        out = {"md5": version.dvc["md5"], "size": version.dvc["size"], "hash": "md5"}
        write_json(folder.with_suffix(".dvc"), {"outs": [{**out, "path": folder.name}]})
        return str(folder.with_suffix(".dvc"))


def _build_damage_error(version: Version) -> IntegrityError:
    return IntegrityError(
        f"{version.reference} is missing or does not match its hash, and DVC's cache has no intact "
        "copy. Run spectrail data pull, or spectrail data add with the original files."
    )
