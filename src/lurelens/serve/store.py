"""The review database: mail, its report, and what the analyst said of it."""

import hashlib
import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import orjson

from lurelens.errors import LurelensError
from lurelens.judge.verdict import SEVERITY
from lurelens.report import Report

FILE_NAME = "review.sqlite3"
RATINGS = {5: "Strongly Agree", 4: "Agree", 3: "Neutral", 2: "Disagree", 1: "Strongly Disagree"}

# Step N takes a database from version N - 1 to N. SQLite's user_version holds the version.
_STEPS = ("schema.sql",)
_REVIEW_COLUMNS = ("label", "lure_start", "lure_end", "rating")
_SHOWN = {"open": "label IS NULL", "reviewed": "label IS NOT NULL", "all": "1"}

Label = Literal["phishing", "benign"]
Shown = Literal["open", "reviewed", "all"]


class StoreError(LurelensError):
    """The database cannot be read or written."""


@dataclass(frozen=True, slots=True)
class Entry:
    """A line of the queue."""

    id: int
    added: str
    verdict: str
    score: float | None
    subject: str
    sender: str
    label: Label | None
    lure_start: int | None
    lure_end: int | None
    rating: int | None


_ENTRY = ", ".join(Entry.__match_args__)


class Store:
    """May be shared by threads. A method that changes something returns once the change is on disk."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self._lock = threading.Lock()
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            os.close(os.open(self.path, os.O_CREAT | os.O_RDWR, 0o600))
            self.path.chmod(0o600)  # a restored copy may be looser; SQLite gives its journal the same mode
        except OSError as error:
            raise StoreError(f"{self.path} cannot be opened ({error.strerror}): choose a folder with --data") from error
        self._db = sqlite3.connect(self.path, check_same_thread=False)
        with self._transaction() as db:
            # No write-ahead log: it would keep copies of deleted mail.
            db.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = EXTRA")
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version > len(_STEPS):
                raise StoreError(f"{self.path} has schema {version}, newer than this Lurelens reads: upgrade Lurelens")
            for number, step in enumerate(_STEPS[version:], version + 1):
                script = Path(__file__).with_name(step).read_text("utf-8")
                db.executescript(f"BEGIN; {script}; PRAGMA user_version = {number}; COMMIT")

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def add(self, mails: Iterable[tuple[bytes, Report]]) -> list[int]:
        """The id of each message. One that is there already keeps its id, its report and its review."""
        with self._transaction() as db:
            return [_insert(db, raw, report) for raw, report in mails]

    def queue(self, shown: Shown = "all", search: str = "", limit: int = -1, offset: int = 0) -> list[Entry]:
        """Worst first. Each word of `search` must occur in the mail, its source, links, attachments or findings."""
        words = search.casefold().replace("[.]", ".").replace("[:]", ":").replace("hxxp", "http").split()
        matches = f" AND (SELECT {' AND '.join(['instr(searchable, ?)'] * len(words))} FROM contents WHERE id = m.id)"
        with self._transaction() as db:
            rows = db.execute(
                f"SELECT {_ENTRY} FROM mails m WHERE {_SHOWN[shown]}{matches if words else ''} "
                "ORDER BY severity DESC, score DESC, id LIMIT ? OFFSET ?",
                (*words, limit, offset),
            )
            return [Entry(*row) for row in rows]

    def get(self, id: int) -> tuple[Entry, Report] | None:
        with self._transaction() as db:
            row = db.execute(f"SELECT {_ENTRY}, report FROM mails JOIN contents USING (id) WHERE id = ?", (id,))
            found = row.fetchone()
        return found and (Entry(*found[:-1]), Report.from_dict(orjson.loads(found[-1])))

    def raw(self, id: int) -> bytes | None:
        with self._transaction() as db:
            row = db.execute("SELECT raw FROM contents WHERE id = ?", (id,)).fetchone()
        return row and row[0]

    def review(self, id: int, **changes: Any) -> None:
        """Set some of the analyst's columns; None takes one back."""
        with self._transaction() as db:
            for column in _REVIEW_COLUMNS:
                if column in changes:
                    db.execute(f"UPDATE mails SET {column} = ? WHERE id = ?", (changes[column], id))

    def delete(self, id: int) -> bool:
        with self._transaction() as db:
            return db.execute("DELETE FROM mails WHERE id = ?", (id,)).rowcount > 0

    def counts(self) -> dict[Shown, int]:
        with self._transaction() as db:
            total, reviewed = db.execute("SELECT count(*), count(label) FROM mails").fetchone()
        return {"open": total - reviewed, "reviewed": reviewed, "all": total}

    def ratings(self) -> dict[str, int]:
        with self._transaction() as db:
            counts = dict(db.execute("SELECT rating, count(*) FROM mails GROUP BY rating"))
        return {name: counts.get(rating, 0) for rating, name in RATINGS.items()}

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._db:
                yield self._db
        except sqlite3.Error as error:
            raise StoreError(f"{self.path}: {error}") from error


def _insert(db: sqlite3.Connection, raw: bytes, report: Report) -> int:
    digest = hashlib.sha256(raw or report.to_json()).hexdigest()  # what could not be fetched has only its error
    if known := db.execute("SELECT id FROM mails WHERE digest = ?", (digest,)).fetchone():
        return known[0]
    id = db.execute(
        "INSERT INTO mails (digest, verdict, severity, score, subject, sender) VALUES (?, ?, ?, ?, ?, ?)",
        (
            digest,
            report.verdict,
            SEVERITY[report.verdict],
            report.score,
            (report.subject or report.text or report.source)[:200],
            report.sender[:200],
        ),
    ).lastrowid
    searchable = (
        *(report.verdict, report.category or "", report.source, report.sender, report.text, *report.links),
        *(finding.code for finding in report.findings),
        *(f"{attachment.name} {attachment.sha256}" for attachment in report.attachments),
    )
    db.execute(
        "INSERT INTO contents VALUES (?, ?, ?, ?)", (id, "\n".join(searchable).casefold(), report.to_json(), raw)
    )
    assert id is not None
    return id
