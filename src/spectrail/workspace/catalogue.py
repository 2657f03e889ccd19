"""The versions of datasets in a workspace: one small record for each, beside its data."""

import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from spectrail.errors import InputError, IntegrityError, listing, suggest
from spectrail.files import read_json, write_json
from spectrail.workspace.layout import Workspace, slug

_SHORT_HASH = 12


@dataclass(frozen=True)
class Version:
    """`hash` is ours, over the content; `dvc` is DVC's own entry for the same folder."""

    name: str
    number: int
    hash: str
    created: str
    origin: str
    sources: list[str]
    samples: int
    note: str = ""
    dvc: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_record(cls, record: Any, where: str) -> Self:
        """A record may come from a remote, and its name and hash become paths."""
        try:
            version = cls(**{key: value for key, value in record.items() if key != "format"})
            hashes = re.fullmatch(
                r"[0-9a-f]{64} [0-9a-f]{32}\.dir", f"{version.hash} {version.dvc['md5']}"
            )
            if hashes and version.name == slug(version.name) and record["format"] == 1:
                return version
        except AttributeError, KeyError, TypeError:
            pass
        raise InputError(f"{where} is not a dataset's record, or comes from a newer release.")

    @property
    def reference(self) -> str:
        """The name that means this version in every workspace."""
        return f"{self.name}@{self.hash[:_SHORT_HASH]}"

    @property
    def relative(self) -> str:
        return f"{self.name}/{self.hash[:_SHORT_HASH]}"

    def record(self) -> dict[str, Any]:
        return {"format": 1, **asdict(self)}

    def as_dict(self) -> dict[str, Any]:
        return {"reference": self.reference, **asdict(self)}


class Catalogue:
    def __init__(self, workspace: Workspace) -> None:
        self.root = workspace.datasets

    def folder(self, version: Version) -> Path:
        return self.root / version.relative

    def versions(self, name: str | None = None) -> list[Version]:
        paths = self.root.glob(f"{slug(name) if name else '[!.]*'}/[!.]*.json")
        found = [_read_version(path) for path in paths]
        return sorted(found, key=lambda version: (version.name, version.number))

    def enter(self, version: Version) -> None:
        write_json(self.folder(version).with_suffix(".json"), version.record())

    def withdraw(self, version: Version) -> None:
        self.folder(version).with_suffix(".json").unlink()

    def find(self, reference: str) -> Version:
        """One version; a bare name means the latest."""
        return pick_versions(self.versions(), [reference], str(self.root.parent))[-1]


def _read_version(path: Path) -> Version:
    try:
        record = read_json(path)
    except ValueError as error:
        raise IntegrityError(
            f"The dataset record {path} is damaged. Delete it, then add or pull that version again."
        ) from error
    return Version.from_record(record, str(path))


def pick_versions(versions: list[Version], references: list[str], where: str) -> list[Version]:
    """Those named as `NAME`, `NAME@3`, `NAME@latest` or `NAME@` and a hash's beginning; or all."""
    picked = [] if references else versions
    for reference in references:
        name, _, which = reference.rpartition("@") if "@" in reference else (reference, "", "")
        if not (own := [version for version in versions if version.name == slug(name)]):
            names = {version.name for version in versions}
            raise InputError(f'{where} has no dataset "{name}". {suggest(name, names)}')
        if number := re.fullmatch(r"v?(\d{1,5})", which):
            matches = [version for version in own if version.number == int(number[1])]
        else:
            matches = [version for version in own if version.hash.startswith(which.lower())]
        matches = own[-1:] if which == "latest" else matches
        if which and len(matches) != 1:
            known = listing(f"{v.number} ({v.hash[:_SHORT_HASH]})" for v in own[::-1])
            raise InputError(f'"{which}" does not name one version of {name}. It has: {known}.')
        picked += matches
    return picked
