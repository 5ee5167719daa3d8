"""A way out of a mail, as a report gives it."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["link", "qr", "form", "reply", "address", "phone", "iban", "wallet", "attachment"]
Standing = Literal["own", "known", "neutral", "open", "shortener", "free mailbox", "unknown"]

CLICKED = ("link", "qr", "form")
STRANGERS = ("unknown", "open", "shortener")  # the standings of a link that may be an attacker's


@dataclass(frozen=True)
class Exit:
    """A way out of the mail. `target` and `text` are the sender's own words."""

    kind: Kind
    target: str
    text: str  # what is shown in its place
    standing: Standing
    is_lure: bool = False
