"""Findings about what a mail asks for, which weighs by who makes the ask."""

from collections.abc import Iterator

from lurelens.mail.message import Message
from lurelens.signals.ask_kinds import ASKS
from lurelens.signals.asks import SharpAsk
from lurelens.signals.authentication import Authentication
from lurelens.signals.codes import Finding
from lurelens.signals.exit import Exit
from lurelens.signals.exits import MOST_OF_A_KIND
from lurelens.signals.profile import Profile
from lurelens.signals.sender import Sender
from lurelens.signals.wording import Wording

_OPENING = 6  # sentences, in which a service says whose text it passes on
_NEWSLETTER = 80  # sentences


def ask_findings(
    message: Message,
    sender: Sender | None,
    asks: list[SharpAsk],
    exits: list[Exit],
    wording: Wording,
    authentication: Authentication,
    profile: Profile,
) -> Iterator[Finding]:
    reply = next((exit for exit in exits if exit.kind == "reply"), None)
    is_answered_elsewhere = reply is not None and reply.standing != "own"
    if sender and authentication.has_passed and profile.is_ours(sender.site.host) and not is_answered_elsewhere:
        return
    speaks_for_itself = sender is not None and (
        sender.has_standing or (authentication.has_passed and profile.is_ours_or_a_partners(sender.site.host))
    )
    if sender and sender.has_standing and _passes_on_user_text(message, sender, wording, is_answered_elsewhere):
        # The service puts its user's address under Reply-To.
        is_for_a_known_user = reply is not None and reply.standing == "known" and not asks
        if not is_for_a_known_user:
            speaks_for_itself = False
            detail = f"{sender.site.name} passes on what one of its users wrote, and does not vouch for it"
            yield Finding("stranger_text", detail)
    for ask in asks:
        detail = f"it asks you to {ASKS[ask.kind]}" + (" about a charge" if ask.kind == "call" else "")
        if not speaks_for_itself or is_answered_elsewhere or ask.kind == "change-bank":
            yield Finding(ask.code, detail)
        elif not authentication.has_passed:
            yield Finding("ask_unconfirmed", f"{detail}, and nothing confirms who sent it")


def _passes_on_user_text(message: Message, sender: Sender, wording: Wording, is_answered_elsewhere: bool) -> bool:
    if not sender.site.carries_user_text:
        return False
    is_announced = any(place < _OPENING for place in wording["user_text"]) and len(message.spans) < _NEWSLETTER
    return is_announced or is_answered_elsewhere or sender.is_relaying


def address_findings(message: Message, exits: list[Exit], wording: Wording) -> Iterator[Finding]:
    """Notices often give the reader's own free mailbox, so one counts only where they are to write to it."""
    if free := [exit.target for exit in exits if exit.kind == "address" and exit.standing == "free mailbox"]:
        places = {place + step for place in wording["write_to"] for step in (0, 1)}
        invitations = " ".join(text for place, text in enumerate(message.plain_sentences) if place in places).lower()
        buttons = " ".join(
            link.url for link in message.content.contacts[:MOST_OF_A_KIND] if "@" not in link.text
        ).lower()
        if address := next((address for address in free if address in invitations or address in buttons), None):
            yield Finding("free_mail_in_text", f"the text gives a free mailbox to write to: {address}")
