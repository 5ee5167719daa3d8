"""What a scan returns. The fields are the same in Python, JSON Lines and HTTP.

A report's classes have no slots, with which orjson writes them several times more slowly.
"""

from dataclasses import dataclass
from typing import Any

import orjson

from lurelens.judge.verdict import FLAGGED, SEVERITY, Reason, Verdict
from lurelens.mail.envelope import Envelope
from lurelens.mail.message import Attachment
from lurelens.signals.codes import Finding
from lurelens.signals.exit import Exit


@dataclass(frozen=True)
class Evidence:
    """A sentence behind the verdict; `text == report.text[start:end]`."""

    text: str
    start: int
    end: int
    weight: float
    cues: tuple[str, ...]


@dataclass(frozen=True)
class Ask:
    """What the reader is asked to do, and in which sentence; `text == report.text[start:end]`."""

    kind: str
    text: str
    start: int
    end: int


@dataclass(frozen=True)
class Reporter:
    """Who reported a mail, and their note."""

    address: str
    name: str = ""
    note: str = ""
    date: str | None = None  # of the report; ISO 8601, in UTC
    place: str = ""  # of the mail in the report: "1", "2", "1.1" and so on if attached, or "quoted"


@dataclass(frozen=True)
class Report:
    source: str
    verdict: Verdict
    score: float | None = None
    category: str | None = None
    subject: str = ""
    sender: str = ""
    text: str = ""
    evidence: tuple[Evidence, ...] = ()
    findings: tuple[Finding, ...] = ()
    links: tuple[str, ...] = ()
    attachments: tuple[Attachment, ...] = ()
    model: str = ""
    error: str | None = None
    reasons: tuple[Reason, ...] = ()
    ask: Ask | None = None
    exits: tuple[Exit, ...] = ()
    envelope: Envelope | None = None
    reporter: Reporter | None = None

    @property
    def flagged(self) -> bool:
        return self.verdict in FLAGGED

    @property
    def badness(self) -> tuple[int, float]:
        """Sort key: the worst report is the greatest."""
        return SEVERITY[self.verdict], self.score or 0.0

    def to_json(self) -> bytes:
        return orjson.dumps(self)

    def to_dict(self) -> dict[str, Any]:
        return orjson.loads(self.to_json())

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Report":
        nested = {
            "evidence": tuple(Evidence(**{**item, "cues": tuple(item["cues"])}) for item in fields["evidence"]),
            "findings": tuple(Finding(**item) for item in fields["findings"]),
            "links": tuple(fields["links"]),
            "attachments": tuple(Attachment(**item) for item in fields["attachments"]),
            # Reports in a review queue may be older than these.
            "reasons": tuple(Reason(**item) for item in fields.get("reasons", ())),
            "ask": Ask(**fields["ask"]) if fields.get("ask") else None,
            "exits": tuple(Exit(**item) for item in fields.get("exits", ())),
            "envelope": _envelope(fields["envelope"]) if fields.get("envelope") else None,
            "reporter": Reporter(**fields["reporter"]) if fields.get("reporter") else None,
        }
        return cls(**{**fields, **nested})


def _envelope(fields: dict[str, Any]) -> Envelope:
    lists: dict[str, Any] = {name: tuple(fields[name]) for name in ("to", "cc", "reply_to")}
    return Envelope(**{**fields, **lists})
