"""The ledger's rows and the locked keys, in SQLite or PostgreSQL alike."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

import sqlalchemy as sql

from spectrail.backends.database import engine_for, failing_as, file_url, stated_url
from spectrail.errors import BackendError, InputError
from spectrail.registry.entry import Entry
from spectrail.workspace import Workspace

_TABLES = sql.MetaData()
_SCHEMA = sql.Table("ledger_schema", _TABLES, sql.Column("version", sql.Integer, primary_key=True))
_ENTRIES = sql.Table(
    "ledger",
    _TABLES,
    sql.Column("number", sql.Integer, primary_key=True, autoincrement=False),
    sql.Column("body", sql.Text, nullable=False),
    sql.Column("signature", sql.Text, nullable=False),
)
_KEYS = sql.Table(
    "ledger_keys",
    _TABLES,
    sql.Column("public", sql.Text, primary_key=True),
    sql.Column("locked", sql.Text, nullable=False),
)

#: The schema's version is the number of these that have run. Only ever add to the end.
MIGRATIONS: list[Callable[[sql.Connection], None]] = [_TABLES.create_all]


class Ledger:
    """In the workspace, or in the database that `$SPECTRAIL_DATABASE` names."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._file = workspace, workspace.ledger
        self._stated, self._migrated = workspace.database_url, False

    @contextmanager
    def transaction(self) -> Iterator[sql.Connection]:
        engine = engine_for(stated_url(self._stated) if self._stated else file_url(self._file))
        with failing_as("The ledger's database"):
            if not self._migrated:
                self._migrate(engine)
            with engine.begin() as connection:
                yield connection

    def _migrate(self, engine: sql.Engine) -> None:
        def version(connection: sql.Connection) -> int:
            known = sql.inspect(connection).has_table(_SCHEMA.name)
            return int((known and connection.scalar(sql.func.max(_SCHEMA.c.version))) or 0)

        self._workspace.create().registry.mkdir(exist_ok=True)
        with engine.connect() as connection:
            if (found := version(connection)) > len(MIGRATIONS):
                raise InputError("The ledger was written by a newer release. Upgrade Spectrail.")
        if found < len(MIGRATIONS):
            with self._workspace.lock("ledger"), engine.begin() as connection:
                for number in range(version(connection), len(MIGRATIONS)):
                    MIGRATIONS[number](connection)
                    connection.execute(_SCHEMA.insert().values(version=number + 1))
        self._migrated = True

    def entries(self, newest_only: bool = False) -> list[Entry]:
        if not self._stated and not self._file.exists():
            return []
        query = sql.select(_ENTRIES.c.body, _ENTRIES.c.signature).order_by(_ENTRIES.c.number.desc())
        with self.transaction() as connection:
            rows = connection.execute(query.limit(1 if newest_only else None)).all()
        return [Entry(str(body), str(signature)) for body, signature in reversed(rows)]

    def append(self, entry: Entry, keys: Mapping[str, str]) -> bool:
        """False if someone else has taken its number. That alone keeps writers in one line."""
        try:
            with self.transaction() as connection:
                row = {"body": entry.body, "signature": entry.signature}
                connection.execute(_ENTRIES.insert().values(number=entry.facts["number"], **row))
                for public, locked in keys.items():
                    connection.execute(_KEYS.insert().values(public=public, locked=locked))
        except BackendError as error:
            if isinstance(error.__cause__, sql.exc.IntegrityError):
                return False
            raise
        return True

    def locked_key(self, public: str) -> str | None:
        with self.transaction() as connection:
            return connection.scalar(sql.select(_KEYS.c.locked).where(_KEYS.c.public == public))

    def copy_into(self, target: sql.Connection) -> None:
        """Entries first: a key is written with its entry, so none is then missed."""
        with self.transaction() as source:
            for table in (_ENTRIES, _KEYS):
                if rows := [row._asdict() for row in source.execute(table.select())]:
                    target.execute(table.insert(), rows)
