"""MLflow's model registry, kept as a copy of what the ledger says."""

from typing import Any

from spectrail.backends.child import Child, ChildError
from spectrail.errors import BackendError
from spectrail.files import read_json, write_json
from spectrail.registry.books import Books
from spectrail.registry.frozen import MODEL


def _wanted(books: Books) -> dict[str, Any]:
    facts = ("version", "state", "author", "digest", "model_digest", "run_id")
    return {
        line.name: [{key: own[key] for key in facts} for own in line.as_dict()["versions"]]
        for line in books.state().lines.values()
        if line.versions
    }


def mirror(books: Books, check: bool = False, repair: bool = False) -> list[str]:
    """Catch up with the ledger, and if asked to `check`, list how MLflow differs from it.

    Only a name that was left behind heals unasked. One that was tampered with is reported.
    """
    note = books.workspace.registry / "mirrored.json"
    if not books.entries(newest_only=True):
        return []
    with books.workspace.lock("mirror"):
        wanted = _wanted(books)
        mirrored = read_json(note) if note.exists() else {}
        behind = [name for name in wanted if repair or mirrored.get(name) != wanted[name]]
        if not wanted or not (behind or check):
            return []
        folders = {
            own["digest"]: books.folder(own["digest"]) / MODEL
            for each in wanted.values()
            for own in each
        }
        with Child("spectrail.backends.mlflow_registry", {"OMP_NUM_THREADS": "1"}) as child:
            child.send((books.workspace, wanted, folders, behind, check, repair))
            try:
                differences: list[str] = child.receive()
            except ChildError as error:
                raise BackendError(f"MLflow's registry could not be reached.\n{error}") from None
        write_json(note, wanted)
    return differences
