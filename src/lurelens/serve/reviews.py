"""What analysts say of mail: verdicts, lures and ratings, each with who gave it and when."""

import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import orjson

from lurelens.serve.database import AMONG, Database, fetch_rows, json_list

RATINGS = {5: "Strongly Agree", 4: "Agree", 3: "Neutral", 2: "Disagree", 1: "Strongly Disagree"}

Label = Literal["phishing", "benign"]

_MODEL = "(SELECT json_extract(CAST(report AS TEXT), '$.model') FROM contents WHERE id = mails.id)"
LAST_VERDICT = "FROM standing WHERE mail = mails.id AND field = 'label' ORDER BY id DESC LIMIT 1"


class Analyst(NamedTuple):
    name: str = ""
    tab: str = ""


class Conflict(Exception):
    """The mail is no longer as the analyst saw it. Nothing was changed."""


class Gone(Exception):
    def __init__(self) -> None:
        super().__init__("no such mail: it may have been deleted")


@dataclass(frozen=True, slots=True)
class Change:
    """A line of a mail's history. `at` is null for what a database of schema 1 held."""

    field: str
    value: str | int | None
    who: str
    at: str | None
    undone: str | None
    model_verdict: str | None
    model: str | None
    sentence: str | None


@dataclass(frozen=True, slots=True)
class Outcome:
    """Of a verdict, or of undoing one."""

    action: int | None
    changed: list[int]
    left: list[int]  # as they were, since someone else's verdict stands on them or they are deleted


class Undoable(NamedTuple):
    action: int
    label: Label | None
    mails: int
    subject: str
    campaign: int


class Reviews:
    def __init__(self, database: Database) -> None:
        self._database = database

    def give_verdict(self, ids: Sequence[int], label: Label | None, replacing: Label | None, by: Analyst) -> Outcome:
        """Label those of the mails that still have the label `replacing`, as one action."""
        with self._database.transaction(writing=True) as db:
            rows = fetch_rows(db, "id", f"FROM mails WHERE id {AMONG} AND label IS ?", (json_list(ids), replacing))
            changed = sorted(id for (id,) in rows)
            left = sorted(set(ids).difference(changed))
            if not changed:
                raise _conflict(db, left[0], "label")
            action = record_action(db, "verdict", by)
            _set_labels(db, action, changed, label)
        return Outcome(action, changed, left)

    def change(self, id: int, changes: Mapping[str, Any], seen: Mapping[str, Any], by: Analyst) -> None:
        """Set any of `label`, `lure` and `rating`, provided that all in `seen` is still so. None takes one back."""
        with self._database.transaction(writing=True) as db:
            columns = "label, lure_start, lure_end, rating, scan, report"
            row = db.execute(f"SELECT {columns} FROM mails JOIN contents USING (id) WHERE id = ?", (id,)).fetchone()
            if not row:
                raise Gone
            label, start, end, rating, scan, report = row
            now = {"label": label, "lure": None if end is None else (start, end), "rating": rating, "scan": scan}
            for field in seen:
                if seen[field] != now[field]:
                    raise _conflict(db, id, field)
            if changes:
                _apply(db, record_action(db, "review", by), id, changes, orjson.loads(report))

    def undo(self, action: int) -> Outcome:
        """Withdraw a verdict: each mail gets the one before it, unless a later one stands. Twice does no more."""
        with self._database.transaction(writing=True) as db:
            if not db.execute("SELECT 1 FROM actions WHERE id = ? AND kind = 'verdict'", (action,)).fetchone():
                raise Gone
            its_mails = "id IN (SELECT mail FROM changes WHERE action = ?)"
            last = fetch_rows(db, f"id, (SELECT action {LAST_VERDICT})", f"FROM mails WHERE {its_mails}", (action,))
            now = "strftime('%Y-%m-%dT%H:%M:%SZ')"
            db.execute(f"UPDATE actions SET undone = coalesce(undone, {now}) WHERE id = ?", (action,))
            db.execute(f"UPDATE mails SET label = (SELECT value {LAST_VERDICT}) WHERE {its_mails}", (action,))
        changed = [id for id, standing in last if (standing or 0) <= action]
        return Outcome(action, changed, [id for id, standing in last if (standing or 0) > action])

    def undoable(self, by: Analyst) -> Undoable | None:
        """The last verdict from this tab that is not undone, and whose mail is still there."""
        with self._database.transaction() as db:
            row = db.execute(
                "SELECT actions.id, value, (SELECT count(*) FROM changes WHERE action = actions.id), subject, campaign "
                "FROM actions CROSS JOIN changes ON action = actions.id CROSS JOIN mails ON mails.id = mail "
                "WHERE tab = ? AND tab != '' AND kind = 'verdict' AND undone IS NULL ORDER BY actions.id DESC LIMIT 1",
                (by.tab,),
            ).fetchone()
        return row and Undoable(*row)

    def history(self, id: int) -> list[Change]:
        """Oldest first."""
        rest = "FROM changes JOIN actions ON actions.id = action WHERE mail = ? ORDER BY changes.id"
        with self._database.transaction() as db:
            return [Change(*row) for row in db.execute(f"SELECT {', '.join(Change.__match_args__)} {rest}", (id,))]

    def others(self, ids: Sequence[int], by: Analyst) -> list[str]:
        """The names behind the verdicts on these mails that did not come from this tab. A name may be empty."""
        rest = f"FROM mails WHERE id {AMONG} AND label IS NOT NULL AND (SELECT tab = '' OR tab != ? {LAST_VERDICT})"
        with self._database.transaction() as db:
            rows = fetch_rows(db, f"(SELECT who {LAST_VERDICT})", rest, (json_list(ids), by.tab))
        return sorted({who for (who,) in rows})

    def most_telling(self) -> list[int]:
        """The reviewed mails: first those that the model had wrong or whose lure is marked, then the latest."""
        was_wrong = f"(SELECT model_verdict = 'benign' {LAST_VERDICT}) != (label = 'benign')"
        rest = f"FROM mails WHERE label IS NOT NULL ORDER BY {was_wrong} OR lure_end IS NOT NULL DESC, id DESC"
        with self._database.transaction() as db:
            return [id for (id,) in fetch_rows(db, "id", rest)]

    def ratings(self) -> dict[str, int]:
        with self._database.transaction() as db:
            counts = dict(db.execute("SELECT rating, count(*) FROM mails GROUP BY rating"))
        return {name: counts.get(rating, 0) for rating, name in RATINGS.items()}


def standing(history: Sequence[Change]) -> dict[str, Change]:
    """By field, the change that is in force."""
    latest = {change.field: change for change in history if not change.undone}
    return {field: change for field, change in latest.items() if change.value is not None}


def record_action(db: sqlite3.Connection, kind: str, by: Analyst) -> int:
    return db.execute("INSERT INTO actions (kind, who, tab) VALUES (?, ?, ?)", (kind, *by)).lastrowid or 0


def _set_labels(db: sqlite3.Connection, action: int, ids: Sequence[int], label: Label | None) -> None:
    db.execute(f"UPDATE mails SET label = ? WHERE id {AMONG}", (label, json_list(ids)))
    db.execute(
        "INSERT INTO changes (action, mail, field, value, model_verdict, model) "
        f"SELECT ?, id, 'label', label, verdict, {_MODEL} FROM mails WHERE id {AMONG}",
        (action, json_list(ids)),
    )


def _apply(db: sqlite3.Connection, action: int, id: int, changes: Mapping[str, Any], report: dict[str, Any]) -> None:
    record = "INSERT INTO changes (action, mail, field, value, sentence) VALUES (?, ?, ?, ?, ?)"
    if "label" in changes:
        _set_labels(db, action, [id], changes["label"])
    if "lure" in changes:
        start, end = changes["lure"] or (None, None)
        db.execute("UPDATE mails SET lure_start = ?, lure_end = ? WHERE id = ?", (start, end, id))
        db.execute(record, (action, id, "lure", changes["lure"] and report["text"][start:end], None))
    if "rating" in changes:
        db.execute("UPDATE mails SET rating = ? WHERE id = ?", (changes["rating"], id))
        rated = report["evidence"][0]["text"] if report["evidence"] else None
        db.execute(record, (action, id, "rating", changes["rating"], rated))


def _conflict(db: sqlite3.Connection, id: int, field: str) -> Exception:
    if not db.execute("SELECT 1 FROM mails WHERE id = ?", (id,)).fetchone():
        return Gone()
    if field == "scan":
        return Conflict("this mail has been scanned again meanwhile")
    last = "SELECT who, value FROM standing WHERE mail = ? AND field = ? ORDER BY id DESC LIMIT 1"
    who, value = db.execute(last, (id, field)).fetchone() or ("", None)
    if field != "label":
        return Conflict(f"{who or 'someone else'} has changed the {field} meanwhile")
    deed = f"said that it is {value}" if value else "taken the verdict back"
    return Conflict(f"{who or 'someone else'} has {deed} meanwhile")
