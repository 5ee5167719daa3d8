"""What a scan returns. The fields are the same in Python, JSON Lines and HTTP."""

from dataclasses import dataclass
from typing import Any

import orjson

from lurelens.judge.verdict import Verdict
from lurelens.mail.message import Attachment
from lurelens.signals.codes import Finding

# Worst first. Unread mail ranks above benign, since nobody has checked it.
SEVERITY: dict[str, int] = {"phishing": 3, "suspicious": 2, "unreadable": 1, "benign": 0}


@dataclass(frozen=True, slots=True)
class Evidence:
    """A sentence behind the verdict; `text == report.text[start:end]`."""

    text: str
    start: int
    end: int
    weight: float
    cues: tuple[str, ...]


@dataclass(frozen=True, slots=True)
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

    @property
    def flagged(self) -> bool:
        return self.verdict in ("phishing", "suspicious")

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
        }
        return cls(**{**fields, **nested})
