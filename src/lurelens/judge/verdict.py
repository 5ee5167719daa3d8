"""What the judge answers."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Verdict = Literal["phishing", "suspicious", "benign", "unreadable"]

# Worst first. Unread mail ranks above benign, since nobody has checked it.
SEVERITY: dict[str, int] = {"phishing": 3, "suspicious": 2, "unreadable": 1, "benign": 0}
FLAGGED = ("phishing", "suspicious")


@dataclass(frozen=True)
class Reason:
    code: str  # a finding's, or "words"
    detail: str
    weight: float  # in log-odds; below 0 it speaks for the mail
    share: float  # of all the reasons' weight, whichever way each points
    rule: str | None = None  # how it overrode the score's verdict, if it did


class Decision(NamedTuple):
    verdict: Verdict
    score: float
    reasons: tuple[Reason, ...]
