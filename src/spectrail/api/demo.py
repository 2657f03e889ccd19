"""The demo's last step: its model before the gates, in a registry that is nobody's."""

import secrets
import shutil
from typing import Any

from spectrail.api import datasets
from spectrail.api.reading import read
from spectrail.api.registry import Registry
from spectrail.workspace import Workspace
from spectrail.workspace.runs import Run

_AUTHOR = "demo"


def submit_as_a_stranger(run: Run, workspace: str | None) -> dict[str, Any]:
    """The first person of a registry is its admin, so the user's own must stay untouched."""
    place = Workspace.at(workspace)
    own, passphrase = Workspace(place.root / "demo" / run.run_id[:8]), secrets.token_hex()
    shutil.copytree(run.folder, own.create().runs / run.run_id)
    datasets.add(read(run.dataset_version, workspace=place), name="tecator", workspace=own)
    registry = Registry(own, _AUTHOR, passphrase)
    registry.add_person(_AUTHOR, passphrase)
    return {**registry.submit(run.run_id, "fat"), "workspace": str(own.root)}
