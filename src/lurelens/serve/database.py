"""The review database's file: opening it, bringing its schema up to date, and transactions."""

import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import orjson

from lurelens.errors import LurelensError

FILE_NAME = "review.sqlite3"
VERSION = 2  # schema/N.sql takes a database from version N - 1 to N. SQLite's user_version holds the version.
AMONG = "IN (SELECT value FROM json_each(?))"  # takes a `json_list` of any length


class StoreError(LurelensError):
    """The database cannot be read or written."""


class Database:
    """May be shared by threads. A transaction ends once its changes are on disk."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self._lock = threading.Lock()
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            os.close(os.open(self.path, os.O_CREAT | os.O_RDWR, 0o600))
            self.path.chmod(0o600)  # a restored copy may be looser; SQLite gives its journal the same mode
        except OSError as error:
            raise StoreError(f"{self.path} cannot be opened ({error.strerror}): choose a folder with --data") from error
        self._db = sqlite3.connect(self.path, timeout=30, check_same_thread=False)
        with self.transaction() as db:
            # No write-ahead log, and no temporary files: they would keep copies of deleted mail.
            db.executescript(
                "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = EXTRA; "
                "PRAGMA temp_store = MEMORY; PRAGMA cache_size = -32000"
            )
            self._migrate(db)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextmanager
    def transaction(self, writing: bool = False) -> Iterator[sqlite3.Connection]:
        """`writing` keeps other processes out from the start, so that what is read still holds when it is changed."""
        try:
            with self._lock, self._db:
                if writing:
                    self._db.execute("BEGIN IMMEDIATE")
                yield self._db
        except sqlite3.Error as error:
            raise StoreError(f"{self.path}: {error}") from error

    def version(self) -> str:
        """Changes whenever anything is written, by this process or another."""
        with self.transaction() as db:
            return f"{db.total_changes}.{db.execute('PRAGMA data_version').fetchone()[0]}"

    def setting(self, name: str) -> str | None:
        with self.transaction() as db:
            row = db.execute("SELECT value FROM settings WHERE name = ?", (name,)).fetchone()
        return row and row[0]

    def set(self, name: str, value: str) -> None:
        with self.transaction() as db:
            db.execute("REPLACE INTO settings VALUES (?, ?)", (name, value))

    def _migrate(self, db: sqlite3.Connection) -> None:
        version = db.execute("PRAGMA user_version").fetchone()[0]
        if version > VERSION:
            raise StoreError(f"{self.path} has schema {version}, newer than this Lurelens reads: upgrade Lurelens")
        db.create_function("report_text", 3, lambda report, start, end: orjson.loads(report)["text"][start:end])
        for number in range(version + 1, VERSION + 1):
            script = (Path(__file__).with_name("schema") / f"{number}.sql").read_text("utf-8")
            db.executescript(f"BEGIN; {script}; PRAGMA user_version = {number}; COMMIT")


def fetch_rows(db: sqlite3.Connection, columns: str, rest: str, values: Sequence[Any] = ()) -> list[list[Any]]:
    """The rows of `SELECT columns rest`, in one step. Row by row, each would wait its turn behind a scanning thread."""
    query = f"SELECT json_group_array(json(row)) FROM (SELECT json_array({columns}) AS row {rest})"
    return orjson.loads(db.execute(query, values).fetchone()[0])


def json_list(values: Sequence[Any]) -> str:
    return orjson.dumps(values).decode()
