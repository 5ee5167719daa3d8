"""Asks with teeth: those that cost money or an account at once, mostly with no link to click."""

import re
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


def sharp_asks(message: Message, wording: Wording, exits: list[Exit]) -> list[SharpAsk]:
    mail = _Mail(message, wording, {exit.kind for exit in exits})
    return [
        SharpAsk(kind, min(places))
        for kind, (find, concepts) in _FINDERS.items()
        if wording.has_any(concepts) and (places := find(mail))
    ]


class _Mail(NamedTuple):
    message: Message
    wording: Wording
    exits: set[str]  # their kinds

    def backed_by(self, places: set[int], support: set[int]) -> set[int]:
        """Those of the places that have some support within reach."""
        if support and len(self.message.plain_sentences) <= _SHORT_MAIL:
            return places
        return {place for place in places if not support.isdisjoint((place - 1, place, place + 1))}

    @property
    def secrecy(self) -> set[int]:
        return self.wording["secret"] - self.wording["disclaimer"]


def _bank_change(mail: _Mail) -> set[int]:
    wording = mail.wording
    if "iban" in mail.exits:
        banks = wording["bank"] | wording["account"]
    else:
        banks = wording["bank"] | wording["account"] & wording.near("payee")
        banks = (banks & wording.near("writer")) - wording["readers_bank"]
    return (banks & wording["change"]) - wording["unchanged"]


def _gift_cards(mail: _Mail) -> set[int]:
    wording = mail.wording
    favours = mail.backed_by(wording["gift_card"], wording["favour"])
    is_personal = not mail.message.content.links  # a shop that sells them links to itself
    return mail.backed_by(favours, wording["hand_over"] | mail.secrecy) | (
        favours & wording["favour"] if is_personal else set()
    )


def _wallet(mail: _Mail) -> set[int]:
    return mail.backed_by(mail.wording["coins"], mail.wording["pay"]) if "wallet" in mail.exits else set()


def _command(mail: _Mail) -> set[int]:
    wording = mail.wording
    given = {place for place, text in enumerate(mail.message.plain_sentences) if _FETCH_AND_RUN.search(text)}
    return mail.backed_by(wording["run_box"], wording["paste"]) | wording["paste"] & wording.near("shell") | given


def _callback(mail: _Mail) -> set[int]:
    wording = mail.wording
    if "phone" not in mail.exits:
        return set()
    if mail.message.content.links:
        calls = wording["call"] & wording.near("dispute")
    else:  # the number is the only way to object
        calls = mail.backed_by(wording["call"], wording["dispute"])
    with_number = {place for place in calls if any(phone_numbers(mail.message, place + step) for step in (0, 1, -1))}
    return mail.backed_by(with_number, wording["charge"])


def _code(mail: _Mail) -> set[int]:
    wording = mail.wording
    return (wording["send_back"] & wording.near("code")) - wording["never"]


def _consent(mail: _Mail) -> set[int]:
    wording = mail.wording
    devices = wording["device_code"] | wording["device"] & wording.near("code")
    return (devices | wording["grant"] & wording["app_access"]) - wording["never"]


def _transfer(mail: _Mail) -> set[int]:
    wording = mail.wording
    asked = mail.backed_by(wording["transfer"] & wording.near("favour"), wording["urgent"])
    payments = wording["transfer"] | wording["pay"] & wording["urgent"]
    return asked | mail.backed_by(mail.backed_by(payments, wording["urgent"] | wording["favour"]), mail.secrecy)


# Each with the concepts of which it needs one. Most mail has none, and is not searched.
_FINDERS = {
    "change-bank": (_bank_change, ["change"]),
    "gift-cards": (_gift_cards, ["gift_card"]),
    "pay-wallet": (_wallet, ["coins"]),
    "run-command": (_command, ["shell", "run_box", "paste"]),
    "call": (_callback, ["call"]),
    "give-code": (_code, ["send_back"]),
    "consent": (_consent, ["device_code", "device", "grant"]),
    "transfer": (_transfer, ["transfer", "pay"]),
}


def could_be_asked(wording: Wording, exits: list[Exit]) -> frozenset[str]:
    """The sharp asks whose subject the mail touches on. The second reader may find one of these in other words."""
    kinds = {exit.kind for exit in exits}
    touched = {
        "change-bank": ("bank" in wording or "iban" in kinds) and "unchanged" not in wording,
        "gift-cards": "gift_card" in wording,
        "transfer": "transfer" in wording or ("pay" in wording and "secret" in wording),
        "call": "phone" in kinds and ("charge" in wording or "dispute" in wording),
        "give-code": "code" in wording and "never" not in wording,
        "run-command": "run_box" in wording or "shell" in wording,
    }
    return frozenset(kind for kind, is_touched in touched.items() if is_touched)
