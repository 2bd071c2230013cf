"""The server's answers, in one SQLite file. Rows are only ever added."""

import hashlib
import json
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crossview.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

FILE_NAME = "responses.sqlite"
_FORMAT = 1
_TABLES = f"""
    BEGIN;
    CREATE TABLE IF NOT EXISTS sittings (id TEXT PRIMARY KEY, secret_hash TEXT NOT NULL, details TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS answers (
        sitting TEXT NOT NULL REFERENCES sittings, trial INTEGER NOT NULL, answer TEXT NOT NULL,
        PRIMARY KEY (sitting, trial)
    ) WITHOUT ROWID;
    PRAGMA user_version = {_FORMAT};
    COMMIT;
"""


class NotYours(Exception):
    """The sitting was begun with another secret."""


class AlreadyAnswered(Exception):
    """The trial has another answer, which stands."""


class Database:
    """Safe to call from several threads."""

    def __init__(self, path: Path) -> None:
        path.touch(0o600)
        self._lock = threading.Lock()
        with _refusing_damage(path):
            self._connection = _connect(path)
            # No write-ahead log: what is committed is in this one file, even for someone who copies it after a crash.
            self._connection.executescript(f"PRAGMA synchronous = EXTRA; {_TABLES}")

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def has(self, sitting: str) -> bool:
        with self._lock:
            return bool(self._connection.execute("SELECT 1 FROM sittings WHERE id = ?", [sitting]).fetchone())

    def add(self, sitting: str, secret: str, details: Mapping[str, Any], answers: Sequence[Mapping[str, Any]]) -> int:
        """Store the answers that come next in a sitting, and return how many it now has on disk.

        Sending an answer again changes nothing. One that would leave a gap is not stored, so the count says where to
        go on from.
        """
        secret_hash = hashlib.sha256(secret.encode()).hexdigest()
        with self._lock, self._connection as connection:
            connection.execute(
                "INSERT OR IGNORE INTO sittings VALUES (?, ?, ?)", [sitting, secret_hash, json.dumps(details)]
            )
            if (
                connection.execute("SELECT secret_hash FROM sittings WHERE id = ?", [sitting]).fetchone()[0]
                != secret_hash
            ):
                raise NotYours
            stored = dict(connection.execute("SELECT trial, answer FROM answers WHERE sitting = ?", [sitting]))
            for answer in answers:
                trial, text = answer["trial"], json.dumps(answer)
                if trial == len(stored) + 1:
                    connection.execute("INSERT INTO answers VALUES (?, ?, ?)", [sitting, trial, text])
                    stored[trial] = text
                elif stored.get(trial, text) != text:
                    raise AlreadyAnswered
        return len(stored)


def read_answers(path: Path) -> "pd.DataFrame":
    """A row for each answer, with the columns of a downloaded file. The server may be running."""
    import pandas as pd

    with _refusing_damage(path), closing(_connect(path)) as connection:
        query = "SELECT details, answer FROM sittings JOIN answers ON id = sitting ORDER BY sittings.rowid, trial"
        rows = [json.loads(details) | json.loads(answer) for details, answer in connection.execute(query).fetchall()]
    return pd.DataFrame(rows).replace("", None).dropna(axis=1, how="all")


def _connect(path: Path) -> sqlite3.Connection:
    # Even a reader may have to write, to undo a transaction that a kill cut short.
    connection = sqlite3.connect(f"{path.resolve().as_uri()}?mode=rw", timeout=10, uri=True, check_same_thread=False)
    if connection.execute("PRAGMA user_version").fetchone()[0] > _FORMAT:
        raise InputError(f"{path} was written by a newer crossview. Upgrade crossview.")
    return connection


@contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, json.JSONDecodeError) as error:
        raise InputError(f"{path} cannot be used as a database of answers: {error}.") from None
