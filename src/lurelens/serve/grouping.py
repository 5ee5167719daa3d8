"""Keeping each stored mail in its campaign as mail comes and goes, without reading the others again."""

import sqlite3

from lurelens import triage
from lurelens.serve.database import AMONG, fetch_rows, json_list


def start_afresh(db: sqlite3.Connection) -> None:
    """Signatures hold verdicts, so an earlier model's would keep a cleared notice in the campaign of its copies."""
    db.execute("DELETE FROM keys")
    db.execute("UPDATE anchors SET signature = x''")


def join(db: sqlite3.Connection, signature: bytes) -> int:
    """The campaign for a mail with this signature. Campaigns that it links become one. With none, it is alone."""
    keys = set(triage.keys_of(signature) if signature else ())
    rest = f"FROM keys JOIN anchors ON anchors.id = anchor WHERE key {AMONG} GROUP BY anchor"
    anchors = fetch_rows(db, "campaign, hex(signature), count(*)", rest, (json_list(list(keys)),))
    alike = {campaign for campaign, other, _ in anchors if triage.are_alike(bytes.fromhex(other), signature)}
    campaign = min(alike, default=None)
    for merged in alike - {campaign}:
        db.execute("UPDATE mails SET campaign = ? WHERE campaign = ?", (campaign, merged))
        db.execute("UPDATE anchors SET campaign = ? WHERE campaign = ?", (campaign, merged))
    if campaign is None or sum(held for _, _, held in anchors) < len(keys):
        anchor = db.execute("INSERT INTO anchors (signature) VALUES (?)", (signature,)).lastrowid or 0
        campaign = campaign or anchor
        db.execute("UPDATE anchors SET campaign = ? WHERE id = ?", (campaign, anchor))
        db.execute("INSERT OR IGNORE INTO keys SELECT value, ? FROM json_each(?)", (anchor, json_list(list(keys))))
    return campaign


def forward_if_empty(db: sqlite3.Connection, campaign: int, successor: int) -> None:
    """Its number, which may be in a ticket, then leads to the campaign that its last mail has joined."""
    if _is_empty(db, campaign):
        db.execute("UPDATE anchors SET campaign = ? WHERE campaign = ?", (successor, campaign))


def drop_if_empty(db: sqlite3.Connection, campaign: int) -> None:
    if not _is_empty(db, campaign):
        return
    for anchor, signature in db.execute("SELECT id, signature FROM anchors WHERE campaign = ?", (campaign,)).fetchall():
        keys = triage.keys_of(signature) if signature else []
        db.execute(f"DELETE FROM keys WHERE key {AMONG} AND anchor = ?", (json_list(keys), anchor))
    db.execute("DELETE FROM anchors WHERE campaign = ?", (campaign,))


def _is_empty(db: sqlite3.Connection, campaign: int) -> bool:
    return not db.execute("SELECT 1 FROM mails WHERE campaign = ? LIMIT 1", (campaign,)).fetchone()
