"""Reading the queue: its order, its campaigns, and search."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from lurelens.report import Report
from lurelens.serve.database import AMONG, Database, fetch_rows, json_list
from lurelens.serve.reviews import LAST_VERDICT, Label

Shown = Literal["open", "reviewed", "all"]
Order = Literal["worst", "newest", "oldest"]

_SHOWN = {"open": "label IS NULL", "reviewed": "label IS NOT NULL", "all": "1"}
_ORDERS = {"worst": "severity DESC, score DESC, id", "newest": "date DESC, id DESC", "oldest": "date, id"}
_INDEXES = {"worst": "worst_first", "newest": "by_date", "oldest": "by_date"}
_TERM = re.compile(r'["“”„]([^"“”„]*)["“”„]?|(\S+)')
_SEARCHED_AT_ONCE = 5000  # mails; a verdict can be saved between two such runs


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
    date: str
    campaign: int
    scan: int
    reviewer: str | None
    reviewed: str | None


ENTRY_COLUMNS = ", ".join(
    [*Entry.__match_args__[:-2], *(f"iif(label IS NULL, NULL, (SELECT {of} {LAST_VERDICT}))" for of in ("who", "at"))]
)


class Selection(NamedTuple):
    shown: Shown = "all"
    search: str = ""
    order: Order = "worst"
    campaign: int | None = None


class Row(NamedTuple):
    """A mail, or a campaign by its first mail in the order."""

    entry: Entry
    mails: int = 1
    open: int = 0


class Listing:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._matching = lru_cache(8)(self._search)

    def entries(self, selection: Selection, limit: int = -1, offset: int = 0) -> list[Entry]:
        rest, values = self._query(selection)
        return self._entries(f"SELECT id {rest} LIMIT ? OFFSET ?", (*values, limit, offset), selection.order)

    def campaigns(self, selection: Selection, limit: int) -> list[Row]:
        rest, values = self._query(selection)
        first = f"SELECT id FROM mails INDEXED BY by_campaign WHERE campaign = c AND {_SHOWN[selection.shown]}"
        size = "SELECT count(*) FROM mails WHERE campaign = c"
        with self._database.transaction() as db:
            # The inner LIMIT keeps SQLite from dropping the order; it stops walking once it has enough campaigns.
            rows = fetch_rows(
                db,
                f"({first} ORDER BY {_ORDERS[selection.order]} LIMIT 1), ({size}), ({size} AND label IS NULL)",
                f"FROM (SELECT DISTINCT campaign AS c FROM (SELECT campaign {rest} LIMIT -1) LIMIT ?)",
                (*values, limit),
            )
        sizes = {id: counts for id, *counts in rows}
        entries = self._entries("SELECT value FROM json_each(?)", (json_list(list(sizes)),), selection.order)
        return [Row(entry, *sizes[entry.id]) for entry in entries]

    def counts(self, selection: Selection) -> dict[Shown, int]:
        """Of the mails that match, under each tab."""
        condition, values = self._condition(selection._replace(shown="all"))
        with self._database.transaction() as db:
            row = db.execute(f"SELECT count(*), count(label) FROM mails WHERE {condition}", values).fetchone()
        return {"open": row[0] - row[1], "reviewed": row[1], "all": row[0]}

    def labels(self, campaign: int) -> dict[Label | None, list[int]]:
        """The ids of a campaign's mails, by their label."""
        with self._database.transaction() as db:
            rows = fetch_rows(db, "label, id", "FROM mails WHERE campaign = ? ORDER BY id", (campaign,))
        return {label: [id for has, id in rows if has == label] for label in {label for label, _ in rows}}

    def scanned_with(self, campaign: int) -> str:
        """Changes when any report of the campaign's does."""
        with self._database.transaction() as db:
            query = "SELECT group_concat(scanned_with) FROM mails WHERE campaign = ?"
            return db.execute(query, (campaign,)).fetchone()[0] or ""

    def campaign_now(self, campaign: int) -> int:
        """The number of the campaign that this one has become part of, or its own."""
        with self._database.transaction() as db:
            row = db.execute("SELECT campaign FROM anchors WHERE id = ?", (campaign,)).fetchone()
        return row[0] if row else campaign

    def _entries(self, ids: str, values: tuple[Any, ...], order: Order) -> list[Entry]:
        with self._database.transaction() as db:
            rows = fetch_rows(db, ENTRY_COLUMNS, f"FROM mails WHERE id IN ({ids}) ORDER BY {_ORDERS[order]}", values)
        return [Entry(*row) for row in rows]

    def _query(self, selection: Selection) -> tuple[str, list[Any]]:
        condition, values = self._condition(selection)
        index = "by_campaign" if selection.campaign else _INDEXES[selection.order]
        return f"FROM mails INDEXED BY {index} WHERE {condition} ORDER BY {_ORDERS[selection.order]}", values

    def _condition(self, selection: Selection) -> tuple[str, list[Any]]:
        conditions: dict[str, Any] = {}
        if terms := _terms(selection.search):
            conditions[f"id {AMONG}"] = self._matching(terms, self._database.setting("contents"))
        if selection.campaign:
            conditions["campaign = ?"] = self.campaign_now(selection.campaign)
        return " AND ".join([_SHOWN[selection.shown], *conditions]), list(conditions.values())

    def _search(self, terms: tuple[str, ...], contents_version: str | None) -> str:
        """The ids that match. They hold until mail is added, scanned again or deleted."""
        rest = f"FROM contents WHERE id > ? AND id <= ? AND {' AND '.join(['instr(searchable, ?)'] * len(terms))}"
        with self._database.transaction() as db:
            last = db.execute("SELECT max(id) FROM mails").fetchone()[0] or 0
        ids: list[int] = []
        for start in range(0, last, _SEARCHED_AT_ONCE):
            with self._database.transaction() as db:
                ids += (id for (id,) in fetch_rows(db, "id", rest, (start, start + _SEARCHED_AT_ONCE, *terms)))
        return json_list(ids)


def searchable(report: Report) -> str:
    """A line for each field, so that a phrase is found across the mail's own line breaks and not across fields."""
    fields = [
        *(report.verdict, report.category or "", report.source, report.sender, report.text),
        *dict.fromkeys([*report.links, *(exit.target for exit in report.exits)]),
        *(finding.code for finding in report.findings),
        *(f"{attachment.name} {attachment.sha256}" for attachment in report.attachments),
    ]
    if envelope := report.envelope:
        fields += [*envelope.to, *envelope.cc, *envelope.reply_to, envelope.from_address]
        fields += [envelope.message_id, envelope.return_path, envelope.sending_ip]
    if reporter := report.reporter:
        fields += [reporter.name, reporter.address, reporter.note]
    return "\n".join(map(_folded, fields))


def _terms(search: str) -> tuple[str, ...]:
    """Its words and quoted phrases, with defanged links made whole."""
    search = search.replace("[.]", ".").replace("[:]", ":").replace("[@]", "@")
    terms = (_folded(phrase or word).replace("hxxp", "http") for phrase, word in _TERM.findall(search))
    return tuple(filter(None, terms))


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())
