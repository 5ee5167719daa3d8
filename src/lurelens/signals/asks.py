"""Asks with teeth: those that cost money or an account at once, mostly with no link to click."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lurelens.mail.message import Message
from lurelens.signals.exit import Exit
from lurelens.signals.exits import phone_numbers
from lurelens.signals.wording import Wording

_CODES = {
    "change-bank": "ask_bank_change",
    "gift-cards": "ask_gift_cards",
    "transfer": "ask_transfer",
    "call": "ask_callback",
    "give-code": "ask_code",
    "consent": "ask_code",
    "run-command": "ask_command",
    "pay-wallet": "ask_wallet",
}
_SHORT_MAIL = 40  # sentences; in a longer one, words that stand far apart say nothing of each other
_FETCH_AND_RUN = re.compile(
    r"\b(?:mshta|iex|invoke-expression)\b|powershell[^\n]{0,80} -(?:enc|e|w|windowstyle) ", re.I
)


class SharpAsk(NamedTuple):
    kind: str  # one of `ASKS`
    sentence: int

    @property
    def code(self) -> str:
        return _CODES[self.kind]


def sharp_asks(message: Message, wording: Wording, exits: list[Exit]) -> Iterator[SharpAsk]:
    kinds = {exit.kind for exit in exits}
    is_short = len(message.plain_sentences) <= _SHORT_MAIL

    def around(concept: str, places: set[int]) -> set[int]:
        """Those of the places that have the concept within reach."""
        return places if is_short and concept in wording else places & wording.near(concept)

    banks = wording["bank"] | (wording["account"] & wording.near("payee"))
    if "iban" in kinds:
        banks |= wording["account"]
    changed = (banks & wording["change"]) - wording["unchanged"]
    calls = {
        place
        for place in wording["call"] & wording.near("dispute")
        if "phone" in kinds and any(phone_numbers(message, place + step) for step in (0, 1, -1))
    }
    favours = around("favour", wording["gift_card"])
    transfers = around("urgent", wording["transfer"] & wording.near("favour")) | wording["transfer"] & wording["secret"]
    commands = around("paste", wording["run_box"]) | wording["paste"] & wording.near("shell")
    if "shell" in wording or "run_box" in wording or "paste" in wording:
        commands |= {place for place, text in enumerate(message.plain_sentences) if _FETCH_AND_RUN.search(text)}
    found = {
        "change-bank": changed if "iban" in kinds else changed & wording.near("writer"),
        "gift-cards": around("hand_over", wording["gift_card"]) & (favours | around("secret", wording["gift_card"]))
        or around("secret", favours)
        or wording["gift_card"] & wording["favour"],
        "pay-wallet": around("pay", wording["coins"]) if "wallet" in kinds else set(),
        "run-command": commands,
        "call": around("charge", calls),
        "give-code": (wording["send_back"] & wording.near("code")) - wording["never"],
        "consent": wording["device_code"] - wording["never"],
        "transfer": transfers | around("secret", around("favour", wording["transfer"])),
    }
    return (SharpAsk(kind, min(places)) for kind, places in found.items() if places)
