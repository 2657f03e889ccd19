"""Copying MLflow's store between SQLite and PostgreSQL, row by row."""

from pathlib import Path

import sqlalchemy as sql

from spectrail.backends.child import Child, ChildError
from spectrail.backends.database import engine_for, file_url
from spectrail.backends.mlflow_revision import REVISION_QUERY
from spectrail.errors import BackendError

_ROWS_AT_ONCE = 2000


class SchemaProcess(Child):
    """Runs the functions of `mlflow_schema`, which imports MLflow, outside the user's process."""

    def __init__(self) -> None:
        super().__init__("spectrail.backends.mlflow_schema")

    def upgrade_store(self, url: sql.URL) -> None:
        self._call_function("upgrade_store", url)

    def write_snapshot(self, url: sql.URL, path: Path) -> None:
        self._call_function("write_snapshot", url, path)

    def _call_function(self, *request: object) -> None:
        self.send(request)
        try:
            self.receive()
        except ChildError as error:
            raise BackendError(str(error)) from None


def has_store(connection: sql.Connection) -> bool:
    return sql.inspect(connection).has_table("runs")


def read_revision(connection: sql.Connection) -> str | None:
    if not sql.inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(sql.text(REVISION_QUERY))


def has_runs(connection: sql.Connection) -> bool:
    return has_store(connection) and bool(connection.scalar(sql.text("SELECT count(*) FROM runs")))


def load(path: Path, target: sql.Connection) -> None:
    """Replace what the target's store holds, within the caller's transaction."""
    with engine_for(file_url(path)).connect() as source:
        tables = copy_tables(source, target)
    for table in tables:
        if (counted := table.autoincrement_column) is not None:
            sequence = sql.func.pg_get_serial_sequence(table.name, counted.name)
            following = sql.func.coalesce(sql.func.max(counted), 0) + 1
            target.execute(sql.select(sql.func.setval(sequence, following, False)))


def copy_tables(source: sql.Connection, target: sql.Connection) -> list[sql.Table]:
    source_revision = read_revision(source)
    target_revision = read_revision(target)
    if source_revision != target_revision:
        raise BackendError(
            f"Cannot copy an MLflow store at schema revision {source_revision} into one at "
            f"{target_revision}."
        )
    theirs, ours = _tables(source), _tables(target)
    tables = [table for table in ours.sorted_tables if table.name in theirs.tables]
    for table in reversed(tables):
        target.execute(table.delete())
    for table in tables:
        given = [theirs.tables[table.name].c[c.name] for c in table.c if not c.computed]
        query = sql.select(*given).execution_options(yield_per=_ROWS_AT_ONCE)
        for rows in source.execute(query).partitions():
            target.execute(table.insert(), [row._asdict() for row in rows])
    return tables


def _tables(connection: sql.Connection) -> sql.MetaData:
    (tables := sql.MetaData()).reflect(connection, only=lambda name, _: name != "alembic_version")
    for table in tables.tables.values():
        for column in table.c:
            if isinstance(column.type, sql.JSON):  # Otherwise a NULL is copied as JSON's null.
                column.type.none_as_null = True
    return tables
