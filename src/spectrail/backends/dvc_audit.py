"""Verifying and repairing all dataset versions of a workspace, locally and on its remote."""

from collections.abc import Mapping
from contextlib import suppress

from spectrail.backends import dvc_remote
from spectrail.backends.dvc_cache import LocalCopies
from spectrail.backends.dvc_remote import RemoteStatus
from spectrail.backends.dvc_store import DatasetStore
from spectrail.errors import BackendError, InputError, IntegrityError, listing


def check_datasets(store: DatasetStore, required: Mapping[str, str]) -> tuple[list[str], list[str]]:
    """Return problems and cautions, and change no file.

    `required` maps the hash of each dataset that the ledger relies on to a model that uses it.
    """
    versions = store.catalogue.versions()
    problems, cautions = list[str](), list[str]()
    for version in versions:
        if paths := LocalCopies(store.catalogue, version).find_damaged_paths():
            problems.append(
                f"The dataset {version.reference} has missing or damaged files: {listing(paths)}. "
                "Run audit verify --repair, or data add with the original files."
            )
    if url := dvc_remote.remembered(store):
        try:
            versions += [v for v in dvc_remote.missing(store, url) if v.hash in required]
            statuses = dvc_remote.check_versions(store, versions, url)
        except (BackendError, InputError) as error:
            cautions.append(f"The datasets on the remote were not checked. {error}")
            statuses = []
        for version, status in zip(versions, statuses, strict=False):
            if status == RemoteStatus.DAMAGED:
                problems.append(
                    f"{url} has missing or damaged files of {version.reference}. Run "
                    "audit verify --repair, or data push."
                )
            elif status == RemoteStatus.NOT_PUSHED and version.hash in required:
                findings = problems if url == store.workspace.remote else cautions
                findings.append(
                    f"{version.reference}, a dataset of {required[version.hash]}, is not on {url}. "
                    "Run spectrail data push."
                )
    available = {version.hash for version in versions}
    problems += [
        f"The dataset {digest[:12]} of {model} is missing. Run data add with the original files."
        for digest, model in required.items()
        if digest not in available
    ]
    return problems, cautions


def repair_datasets(store: DatasetStore) -> None:
    """Replace each damaged copy from an intact one. `check_datasets` reports what remains."""
    url = dvc_remote.remembered(store)
    for version in store.catalogue.versions():
        is_intact = LocalCopies(store.catalogue, version).repair()
        if not url:
            continue
        with suppress(BackendError, InputError, IntegrityError):
            if not is_intact:
                dvc_remote.fetch(store, [version], url)
            (status,) = dvc_remote.check_versions(store, [version], url)
            # A bucket holds every version. Other remotes hold those that the user chose to push.
            is_lost = status == RemoteStatus.NOT_PUSHED and url == store.workspace.remote
            if is_lost or status == RemoteStatus.DAMAGED:
                dvc_remote.push(store, [version], url, remember=False)
