"""What the judge answers."""

from typing import Literal

Verdict = Literal["phishing", "suspicious", "benign", "unreadable"]
