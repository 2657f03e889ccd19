"""The record of what `serve` answered: which version, when, to which spectra."""

import json
import sqlite3
import threading
from datetime import UTC, datetime
from typing import Any

from spectrail.workspace.layout import Workspace

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS answers_1 (time TEXT, version INTEGER, digest TEXT, sample TEXT);
"""


class ServedLog:
    """One row a sample. The spectra themselves are not kept, only their fingerprints."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        path = workspace.create().root / "served" / f"{name.casefold()}.db"
        path.parent.mkdir(exist_ok=True)
        self._database, self._lock = (
            sqlite3.connect(path, timeout=30, check_same_thread=False),
            threading.Lock(),
        )
        with workspace.lock("served"):
            self._database.executescript(_SCHEMA)

    def add(self, version: int, digest: str, samples: list[dict[str, Any]]) -> None:
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        rows = [(now, version, digest, json.dumps(sample)) for sample in samples]
        with self._lock, self._database:
            self._database.executemany("INSERT INTO answers_1 VALUES (?, ?, ?, ?)", rows)

    def latest(self, digest: str, most: int) -> list[tuple[str, dict[str, Any]]]:
        """Times and samples, oldest first."""
        query = "SELECT time, sample FROM answers_1 WHERE digest = ? ORDER BY rowid DESC LIMIT ?"
        with self._lock:
            rows = self._database.execute(query, (digest, most)).fetchall()
        return [(time, json.loads(sample)) for time, sample in reversed(rows)]

    def close(self) -> None:
        self._database.close()
