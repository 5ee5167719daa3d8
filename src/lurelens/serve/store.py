"""The stored mail: putting it in, replacing its reports, and taking it out."""

import hashlib
import secrets
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from itertools import count
from typing import Any, NamedTuple

import orjson

from lurelens import triage
from lurelens.judge.verdict import SEVERITY
from lurelens.mail.sources.item import Item
from lurelens.report import Report
from lurelens.serve import grouping
from lurelens.serve.carrying_over import answered, find_again, pair
from lurelens.serve.database import AMONG, Database, fetch_rows, json_list
from lurelens.serve.listing import ENTRY_COLUMNS, Entry, searchable
from lurelens.serve.reviews import Analyst, record_action

Scanned = tuple[Item, Sequence[Report]]  # a message, and a report for each mail in it

_OF_MESSAGE = "digest BETWEEN substr(?1, 1, 64) AND substr(?1, 1, 64) || ';'"  # ";" sorts just after ":"


class Kept(NamedTuple):
    id: int
    is_new: bool


class _Row(NamedTuple):
    id: int
    digest: str
    scanned_with: str
    parts: int
    report: Report


class Store:
    """`scanned_with` stands for all that a report depends on: one that was made with anything else is outdated."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def expect(self, scanned_with: str) -> None:
        """From now on, reports are made with this. If it is new, every stored one is outdated."""
        if self._database.setting("scanned with") != scanned_with:
            with self._changing() as db:
                grouping.start_afresh(db)
                db.execute("UPDATE mails SET scanned_with = '' WHERE scanned_with = ?", (scanned_with,))
                db.execute("REPLACE INTO settings VALUES ('scanned with', ?)", (scanned_with,))

    def add(self, messages: Iterable[Scanned], scanned_with: str) -> list[list[Kept]]:
        """A mail that is there already keeps its id, its source and its review, and gets the newer report."""
        with self._changing() as db:
            return [_keep(db, item, reports, scanned_with, is_rescan=False) for item, reports in messages]

    def replace_reports(self, messages: Iterable[Scanned], scanned_with: str) -> None:
        """As `add`, but mail that was deleted stays deleted."""
        with self._changing() as db:
            for item, reports in messages:
                _keep(db, item, reports, scanned_with, is_rescan=True)

    def outdated(self, scanned_with: str) -> list[int]:
        """Open mail first, the worst leading. What could not be fetched has no bytes to scan."""
        rest = (
            "FROM mails WHERE scanned_with != ? AND (SELECT length(raw) FROM contents WHERE id = mails.id) "
            "ORDER BY label IS NOT NULL, severity DESC, score DESC"
        )
        with self._database.transaction() as db:
            return [id for (id,) in fetch_rows(db, "id", rest, (scanned_with,))]

    def get(self, id: int) -> tuple[Entry, Report] | None:
        with self._database.transaction() as db:
            query = f"SELECT {ENTRY_COLUMNS}, report FROM mails JOIN contents USING (id) WHERE id = ?"
            found = db.execute(query, (id,)).fetchone()
        return found and (Entry(*found[:-1]), _report(found[-1]))

    def reports(self, ids: Sequence[int]) -> Iterator[tuple[int, Report]]:
        for start in range(0, len(ids), 100):
            with self._database.transaction() as db:
                rest = f"FROM contents WHERE id {AMONG}"
                rows = fetch_rows(db, "id, CAST(report AS TEXT)", rest, (json_list(ids[start : start + 100]),))
            yield from ((id, _report(report)) for id, report in rows)

    def raw(self, id: int) -> bytes | None:
        """The message as it came, with the report around the mail if there was one."""
        with self._database.transaction() as db:
            row = db.execute("SELECT digest FROM mails WHERE id = ?", (id,)).fetchone()
            holder = f"SELECT min(id) FROM mails WHERE {_OF_MESSAGE}"
            return row and db.execute(f"SELECT raw FROM contents WHERE id = ({holder})", row).fetchone()[0]

    def item(self, id: int) -> Item | None:
        """The message to scan again, unless it has been deleted."""
        with self._database.transaction() as db:
            row = db.execute("SELECT authentication FROM mails WHERE id = ?", (id,)).fetchone()
        raw = self.raw(id)
        return Item("", raw, authentication=row[0]) if row and raw else None

    def delete(self, id: int, by: Analyst) -> bool:
        """All that is left is who deleted which number, and when."""
        with self._changing() as db:
            row = db.execute("SELECT digest, campaign FROM mails WHERE id = ?", (id,)).fetchone()
            if not row:
                return False
            digest, campaign = row
            holder, *others = (
                id for (id,) in db.execute(f"SELECT id FROM mails WHERE {_OF_MESSAGE} ORDER BY id", (digest,))
            )
            if holder == id and others:
                db.execute(
                    "UPDATE contents SET raw = (SELECT raw FROM contents WHERE id = ?) WHERE id = ?", (id, others[0])
                )
            db.execute("DELETE FROM mails WHERE id = ?", (id,))
            db.execute("DELETE FROM changes WHERE mail = ?", (id,))
            action = record_action(db, "deletion", by)
            db.execute("INSERT INTO changes (action, mail, field) VALUES (?, ?, 'deleted')", (action, id))
            grouping.drop_if_empty(db, campaign)
            return True

    @contextmanager
    def _changing(self) -> Iterator[sqlite3.Connection]:
        with self._database.transaction(writing=True) as db:
            yield db
            # What is remembered of searches and campaigns lapses with this.
            db.execute("REPLACE INTO settings VALUES ('contents', ?)", (secrets.token_hex(8),))


def _report(stored: bytes | str) -> Report:
    return Report.from_dict(orjson.loads(stored))


def _keep(
    db: sqlite3.Connection, item: Item, reports: Sequence[Report], scanned_with: str, is_rescan: bool
) -> list[Kept]:
    raw = item.raw
    # What could not be fetched has only its place and its error.
    digest = _digest(db, raw or orjson.dumps([reports[0].source, reports[0].error]))
    query = f"SELECT id, digest, scanned_with, parts, report FROM mails JOIN contents USING (id) WHERE {_OF_MESSAGE}"
    rows = [_Row(id, name, made, parts, _report(old)) for id, name, made, parts, old in db.execute(query, (digest,))]
    taken = {row.digest for row in rows}
    digests = (name for n in count(1) if (name := f"{digest}:{n}" if n > 1 else digest) not in taken)
    may_insert = not is_rescan or bool(rows and len(reports) > rows[0].parts)
    is_expected = db.execute("SELECT value FROM settings WHERE name = 'scanned with'").fetchone() == (scanned_with,)

    def campaign_of(report: Report) -> int:
        return grouping.join(db, triage.signature(report) if is_expected else b"")

    kept: list[Kept] = []
    for report, place in zip(reports, pair(reports, [row.report for row in rows]), strict=True):
        row = None if place is None else rows[place]
        if row and row.scanned_with != scanned_with:
            _replace(db, row, report, campaign_of(report))
        if row:
            kept.append(Kept(row.id, False))
        elif may_insert:
            kept.append(
                Kept(_insert(db, next(digests), b"" if rows or kept else raw, report, campaign_of(report)), True)
            )
    db.execute(
        "UPDATE mails SET scanned_with = ?2, parts = max(parts, ?3), authentication = coalesce(authentication, ?4) "
        f"WHERE {_OF_MESSAGE}",
        (digest, scanned_with, len(reports), item.authentication),
    )
    return kept


def _digest(db: sqlite3.Connection, raw: bytes) -> str:
    """Its own, or that of a stored copy with other line ends after its last line, as an mbox leaves them."""
    body = raw.rstrip(b"\r\n")
    start, digests = hashlib.sha256(body), []
    for ending in (raw[len(body) :], b"", b"\n", b"\n\n", b"\r\n", b"\r\n\n", b"\r\n\r", b"\r\n\r\n"):
        (whole := start.copy()).update(ending)
        digests.append(whole.hexdigest())
    stored = (
        digest for digest in digests if db.execute(f"SELECT 1 FROM mails WHERE {_OF_MESSAGE}", (digest,)).fetchone()
    )
    return next(stored, digests[0])


def _columns(report: Report, campaign: int) -> dict[str, Any]:
    date = (report.envelope and report.envelope.date) or (report.reporter and report.reporter.date)
    return {
        "verdict": report.verdict,
        "severity": SEVERITY[report.verdict],
        "score": report.score,
        "subject": (report.subject or report.text or report.source)[:200],
        "sender": _short_sender(report),
        "date": date.replace("+00:00", "Z") if date else "9",  # "9" is later than any `added`
        "campaign": campaign,
    }


def _short_sender(report: Report) -> str:
    """A long name is cut, never the address after it."""
    name, bracket, address = report.sender.rpartition("<")
    address = (bracket + address)[-200:]
    return name + address if len(name + address) <= 200 else f"{name[: max(198 - len(address), 0)]}… {address}"


def _insert(db: sqlite3.Connection, digest: str, raw: bytes, report: Report, campaign: int) -> int:
    id = db.execute(
        "INSERT INTO mails (digest, added, verdict, severity, score, subject, sender, date, campaign) "
        "VALUES (:digest, :added, :verdict, :severity, :score, :subject, :sender, min(:date, :added), :campaign)",
        {"digest": digest, "added": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}", **_columns(report, campaign)},
    ).lastrowid
    db.execute("INSERT INTO contents VALUES (?, ?, ?, ?)", (id, searchable(report), report.to_json(), raw))
    return id or 0


def _replace(db: sqlite3.Connection, row: _Row, report: Report, campaign: int) -> None:
    report = replace(report, source=row.report.source)
    old_campaign, old_start = db.execute("SELECT campaign, lure_start FROM mails WHERE id = ?", (row.id,)).fetchone()
    lure = db.execute(
        "SELECT value FROM standing WHERE mail = ? AND field = 'lure' ORDER BY id DESC LIMIT 1", (row.id,)
    ).fetchone()
    start, end = find_again(lure[0], report.text, old_start or 0) if lure and lure[0] else (None, None)
    db.execute(
        "UPDATE mails SET verdict = :verdict, severity = :severity, score = :score, subject = :subject, "
        "sender = :sender, date = min(:date, added), campaign = :campaign, lure_start = :start, lure_end = :end, "
        "scan = scan + :is_other_text WHERE id = :id",
        {
            "id": row.id,
            "start": start,
            "end": end,
            "is_other_text": answered(report) != answered(row.report),
            **_columns(report, campaign),
        },
    )
    db.execute(
        "UPDATE contents SET searchable = ?, report = ? WHERE id = ?", (searchable(report), report.to_json(), row.id)
    )
    grouping.forward_if_empty(db, old_campaign, campaign)
