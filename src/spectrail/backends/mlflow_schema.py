"""Creating and migrating MLflow's tables, in SQLite or PostgreSQL.

MLflow's own upgrade commits step by step on SQLite, takes no backup, and starts only when a table
is missing. Here its migration scripts run in one transaction, which an interruption rolls back.
"""

import functools
import os
from collections.abc import Callable
from pathlib import Path

import sqlalchemy as sql
from alembic.migration import MigrationContext
from alembic.operations import Operations
from alembic.script import Script, ScriptDirectory
from mlflow.store.tracking.dbmodels.initial_models import Base as InitialBase

from spectrail.backends.child import connect_to_parent
from spectrail.backends.database import copy_sqlite_file, engine_for, failing_as, file_url
from spectrail.backends.mlflow_copy import copy_tables, read_revision
from spectrail.backends.mlflow_revision import (
    POSTGRES_STORE_NAME,
    check_revision,
    get_migrations_directory,
)
from spectrail.files import staged

#: An arbitrary key for PostgreSQL's advisory lock, which holds across machines.
_ADVISORY_LOCK_KEY = 0x5350_4543_4D4C


@functools.cache
def _load_scripts() -> ScriptDirectory:
    return ScriptDirectory(get_migrations_directory())


def upgrade_store(url: sql.URL, back_up: Callable[[str], None] | None = None) -> None:
    """Create the tables, or migrate them to the installed MLflow's revision.

    `back_up` is called with the old revision, under the lock and before the first change.
    """
    head = _load_scripts().get_current_head()
    is_sqlite = url.get_backend_name() == "sqlite"
    with failing_as("Opening MLflow's database"), engine_for(url).connect() as connection:
        if read_revision(connection) == head:
            return
    with failing_as("Migrating MLflow's database"), engine_for(url).begin() as connection:
        if is_sqlite:  # The sqlite3 module begins no transaction before DDL.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.execute(sql.select(sql.func.pg_advisory_xact_lock(_ADVISORY_LOCK_KEY)))
        revision = read_revision(connection)
        check_revision(revision, str(url.database) if is_sqlite else POSTGRES_STORE_NAME)
        if revision != head:
            if back_up and revision:
                back_up(revision)
            apply_migrations(connection, "head")


def apply_migrations(connection: sql.Connection, target_revision: str) -> None:
    """Migrate within the caller's transaction."""
    scripts = _load_scripts()
    revision = read_revision(connection)
    if revision is None:
        InitialBase.metadata.create_all(connection)
    context = MigrationContext.configure(connection)
    for script in reversed(list(scripts.iterate_revisions(target_revision, revision))):
        try:
            with connection.begin_nested(), Operations.context(context):
                script.module.upgrade()
        except sql.exc.DBAPIError:
            if revision is None or not _is_already_applied(connection, script):
                raise
    context.stamp(scripts, target_revision)


def _is_already_applied(connection: sql.Connection, script: Script) -> bool:
    """Detect a step whose DDL MLflow's own upgrade committed, without recording its revision."""
    with sql.create_engine("sqlite://").begin() as reference:
        apply_migrations(reference, str(script.down_revision))
        before = _list_schema_objects(reference)
        apply_migrations(reference, script.revision)
        added = _list_schema_objects(reference) - before
    return bool(added) and added <= _list_schema_objects(connection)


def _list_schema_objects(connection: sql.Connection) -> set[tuple[str, str | None]]:
    """Return a (table, name) pair for each column and index."""
    inspector = sql.inspect(connection)
    return {
        (table, item["name"])
        for table in inspector.get_table_names()
        for item in (*inspector.get_columns(table), *inspector.get_indexes(table))
    }


def create_file(path: Path, revision: str = "head") -> None:
    """Create an empty SQLite store atomically. Migrating in memory is several times faster."""
    engine = sql.create_engine("sqlite://", poolclass=sql.StaticPool)
    with engine.begin() as connection:
        apply_migrations(connection, revision)
    with staged(path) as draft, engine.connect() as connection:
        connection.exec_driver_sql("VACUUM INTO ?", (str(draft),))
    engine.dispose()


def write_snapshot(url: sql.URL, path: Path) -> None:
    """Copy a store, if there is one, to a SQLite file at the store's own schema revision."""
    if url.get_backend_name() == "sqlite":
        copy_sqlite_file(Path(str(url.database)), path)
        return
    engine = engine_for(url).execution_options(isolation_level="REPEATABLE READ")
    with failing_as("Copying MLflow's database"), engine.begin() as source:
        if revision := read_revision(source):
            check_revision(revision, POSTGRES_STORE_NAME)
            with staged(path) as draft:
                create_file(draft, revision)
                with engine_for(file_url(draft)).begin() as target:
                    copy_tables(source, target)


def main() -> None:
    messages, send = connect_to_parent()
    operations: dict[str, Callable[..., None]] = {
        "upgrade_store": upgrade_store,
        "write_snapshot": write_snapshot,
    }
    for name, *arguments in messages:
        operations[name](*arguments)
        send(True)
    os._exit(0)  # Everything is committed, and unloading MLflow takes half a second.


if __name__ == "__main__":
    main()
