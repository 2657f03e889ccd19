"""Connecting to a workspace's database, with errors that never repeat its password."""

import functools
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import sqlalchemy as sql

from spectrail.disk_space import explain_full_disk
from spectrail.errors import BackendError, InputError
from spectrail.files import staged

_FORM = (
    "It should be like postgresql+psycopg://USER:PASSWORD@HOST/NAME, with any @ in the password "
    "written %40, and it takes the postgres extra."
)


def stated_url(text: str) -> sql.URL:
    try:
        url = sql.make_url(text)
    except sql.exc.ArgumentError, ValueError:
        url = None
    # With an @ in it, the password's end is taken for the host, which errors would then name.
    if url is None or "@" in f"{url.host}{url.database}":
        raise InputError(f"$SPECTRAIL_DATABASE is not a database's address. {_FORM}")
    return url


def file_url(path: Path) -> sql.URL:
    return sql.URL.create("sqlite", database=str(path))


@functools.cache
def engine_for(url: sql.URL) -> sql.Engine:
    try:
        if url.get_backend_name() == "sqlite":
            return sql.create_engine(url, poolclass=sql.NullPool, connect_args={"timeout": 120})
        patience = {} if "connect_timeout" in url.query else {"connect_timeout": 10}
        # Opening a connection takes longer than the rest of a request to the server.
        return sql.create_engine(url, pool_pre_ping=True, max_overflow=-1, connect_args=patience)
    except (ImportError, sql.exc.ArgumentError) as error:
        raise InputError(f"$SPECTRAIL_DATABASE cannot be used ({error}). {_FORM}") from error


def copy_sqlite_file(source: Path, destination: Path) -> None:
    """Write a consistent copy of a database that may be in use."""
    try:
        with (
            staged(destination) as draft,
            closing(sqlite3.connect(source, timeout=120)) as connection,
        ):
            connection.execute("VACUUM INTO ?", (str(draft),))
    except sqlite3.Error as error:
        raise BackendError(f"{source} could not be copied: {error}.") from error


@contextmanager
def failing_as(what: str) -> Iterator[None]:
    try:
        with explain_full_disk():
            yield
    except sql.exc.DBAPIError as error:
        raise BackendError(f"{what} failed: {error.orig}") from error
