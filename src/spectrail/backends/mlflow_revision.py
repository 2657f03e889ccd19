"""The schema revision of an MLflow store, read without importing MLflow."""

import sqlite3
from contextlib import closing, suppress
from importlib import metadata, util
from pathlib import Path

from spectrail.errors import InputError

REVISION_QUERY = "SELECT version_num FROM alembic_version"
POSTGRES_STORE_NAME = "The MLflow store in $SPECTRAIL_DATABASE"


def get_migrations_directory() -> Path:
    spec = util.find_spec("mlflow")
    assert spec
    return Path(str(spec.origin)).parent / "store" / "db_migrations"


def check_revision(revision: str | None, store_name: str) -> None:
    """Raise `InputError` if the installed MLflow has no migration with this revision id."""
    scripts = (get_migrations_directory() / "versions").glob("*.py")
    if revision and not any(path.name.startswith(f"{revision}_") for path in scripts):
        raise InputError(
            f"{store_name} was written by a newer MLflow: the installed MLflow "
            f"{metadata.version('mlflow')} does not know its schema revision {revision}. The store "
            "was not changed. Upgrade Spectrail and MLflow to the releases that wrote it."
        )


def check_file_revision(path: Path, store_name: str | None = None) -> None:
    """Run `check_revision` on a SQLite store. An absent or unreadable file passes."""
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection,
    ):
        for (revision,) in connection.execute(REVISION_QUERY).fetchall():
            check_revision(revision, store_name or str(path))
