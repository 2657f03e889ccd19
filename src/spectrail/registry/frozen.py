"""A submitted model and its evidence, in a folder that is named after one digest over all of it."""

import hashlib
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spectrail.errors import IntegrityError
from spectrail.files import read_json
from spectrail.registry.state import Version
from spectrail.spectra.arrays import load_arrays

if TYPE_CHECKING:
    from spectrail.study.model import Model

#: The model; the one it was transferred from, if any; and the author's run.
MODEL, PARENT, RUN = "model", "parent", "run"
#: What the registry itself found: where the data is, and the results and explanations.
SOURCES, FINDINGS = "sources.json", "findings.json"


def folder_digest(folder: Path) -> str:
    hashes = {}
    for path in folder.rglob("*"):
        if path.is_file():
            with path.open("rb") as file:
                name = path.relative_to(folder).as_posix()
                hashes[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return hashlib.sha256(json.dumps(hashes, sort_keys=True).encode()).hexdigest()


def check_frozen(folder: Path, version: Version) -> None:
    if folder_digest(folder) != version.digest:
        raise IntegrityError(
            f"The files of {version} are missing, or are not those that were signed. "
            f"Restore {folder} from a backup."
        )


def load_frozen(folder: Path, version: Version) -> Model:
    """It is checked again as it is read, so no later change to a file can slip in."""
    from spectrail.study.model import Model

    return Model.load(folder / MODEL, version.submission["model_digest"])


def read_findings(folder: Path) -> dict[str, Any]:

    from spectrail.evidence.exhibit import join_arrays

    arrays = load_arrays((folder / FINDINGS).with_suffix(".npz"))
    return dict(join_arrays(read_json(folder / FINDINGS), arrays))
