"""A workspace whose home is a database and a bucket: checking them, and filling its folder."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING

from spectrail.backends import dvc_remote
from spectrail.backends.bucket import Bucket
from spectrail.backends.dvc_store import DatasetStore
from spectrail.errors import BackendError, InputError, IntegrityError
from spectrail.files import write_json
from spectrail.spectra import Spectra
from spectrail.workspace import Workspace
from spectrail.workspace.catalogue import Version

if TYPE_CHECKING:
    from spectrail.registry.books import Books

_AT_ONCE = 8


def check_stores(books: Books, writing: bool = True) -> None:
    """Say all that is wrong with the two at once, and whether they belong together."""
    from spectrail.registry.books import check_checkpoint

    problems = []
    for check in (books.entries, *([books.bucket.check] if books.bucket and writing else ())):
        try:
            check()
        except (BackendError, InputError) as error:
            problems.append(error)
    if problems:
        raise type(problems[0])("\n".join(map(str, problems)))
    if books.bucket:
        checkpoint, state = books.bucket.read_json(books.workspace.checkpoint), books.state()
        if checkpoint:
            check_checkpoint(state, checkpoint, f"the checkpoint in {books.bucket.uri}")
        elif state.versions:
            raise InputError(
                f"{books.bucket.uri} has none of the models in this database's ledger. Name its "
                "own bucket, or move a workspace with spectrail backup and spectrail restore."
            )
        if state.entries and not books.workspace.checkpoint.exists():
            # Or every request would ask the bucket for it.
            write_json(books.workspace.checkpoint, state.checkpoint)


def refill(place: Workspace) -> list[str]:
    """Fetch whatever the bucket has and the folder lacks. Returns what is damaged there."""
    if not (url := place.remote):
        return []
    bucket, store, damaged = Bucket(place.create()), DatasetStore(place), list[str]()

    def attempt(fetch: Callable[..., object], *arguments: object) -> None:
        try:
            fetch(*arguments)
        except IntegrityError as error:  # One bad object must not keep the team from the rest.
            damaged.append(str(error))

    # Runs first: a run's dataset was there before it, so none is then missed.
    parents = (place.frozen, place.runs, place.models)
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        kept = [folder for parent in parents for folder in bucket.kept(parent)]
        list(pool.map(partial(attempt, bucket.fetch), kept))
    for version in dvc_remote.missing(store, url):
        attempt(dvc_remote.fetch, store, [version], url)
    return damaged


def keep_dataset(place: Workspace, spectra: Spectra, name: str, note: str) -> tuple[Version, bool]:
    """The version, and whether it is new. With a bucket, it counts only once it is there."""
    version, new = (store := DatasetStore(place)).add(spectra, name, note)
    if place.remote:
        try:
            dvc_remote.push(store, [version], place.remote, remember=False)
        except BaseException:
            if new:
                store.catalogue.withdraw(version)
            raise
    return version, new
