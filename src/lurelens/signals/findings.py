"""All that is found about a message: who asks, what is asked, and where it leads."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from lurelens.mail.message import Message
from lurelens.signals.ask_kinds import ASKS
from lurelens.signals.asks import SharpAsk, sharp_asks
from lurelens.signals.authentication import Authentication, authentication_findings, read_authentication
from lurelens.signals.banners import without_banner
from lurelens.signals.codes import Finding
from lurelens.signals.content import content_findings
from lurelens.signals.credit import credit_findings
from lurelens.signals.exit import STRANGERS, Exit
from lurelens.signals.exits import MOST_OF_A_KIND, Destination, destinations, find_exits
from lurelens.signals.impersonation import profile_findings, recipient_findings, thread_findings
from lurelens.signals.links import fit_findings, link_findings, place_findings
from lurelens.signals.profile import Profile
from lurelens.signals.sender import Sender, read_sender, sender_findings
from lurelens.signals.wording import Wording

NO_PROFILE = Profile()
_OPENING = 6  # sentences, in which a service says whose text it passes on
_NEWSLETTER = 80  # sentences


class Facts(NamedTuple):
    message: Message  # without a gateway's banner
    as_received: Message
    sender: Sender | None
    authentication: Authentication
    findings: tuple[Finding, ...]  # the first of each code
    links: list[Destination]
    exits: list[Exit]
    asks: list[SharpAsk]
    wording: Wording
    has_banner_in: bool = False  # `message` is the mail as received, to see whether its banner is a false one

    @property
    def has_banner(self) -> bool:
        return len(self.message.spans) < len(self.as_received.spans)

    @property
    def is_text_only(self) -> bool:
        return _is_text_only(self.message)


def _is_text_only(message: Message) -> bool:
    """Whether this is pasted text, or a mail with neither a sender nor a link to check."""
    is_pasted = message.headers.keys().isdisjoint(("content-type", "received", "message-id"))
    return (is_pasted or not message.content.links) and "@" not in message.header("from")


def examine(
    message: Message,
    profile: Profile = NO_PROFILE,
    read_ask: SharpAsk | None = None,
    authentication: Authentication | None = None,
) -> Facts:
    """`read_ask` is one that the second reader has found. `authentication` is given if the headers were read before."""
    wording = Wording(message.plain_sentences)
    as_received, message = message, without_banner(message, wording, profile)
    if len(message.spans) < len(as_received.spans):
        wording = Wording(message.plain_sentences)
    sender, recipient = read_sender(message), read_sender(message, "to")
    if authentication is None:
        authentication = read_authentication(message, sender.site.name if sender else "", profile.trust_auth)
    links = destinations(message.content.links, sender, profile)
    exits = find_exits(message, sender, links, wording, profile)
    asks = [read_ask] if read_ask else sharp_asks(message, wording, exits)
    found: dict[str, Finding] = {}
    for finding in chain(
        profile_findings(message, sender, links, authentication, profile) if profile != NO_PROFILE else (),
        _about_sender(message, sender, authentication, profile) if sender else (),
        recipient_findings(message, sender, recipient),
        link_findings(links, sender, recipient.address if recipient and recipient.site.name else "", profile),
        () if _is_text_only(message) else fit_findings(links, sender),
        _about_addresses(message, exits, wording),
        content_findings(message, wording, exits, *_standing(sender, authentication, profile)),
        _about_asks(message, sender, asks, exits, wording, authentication, profile),
    ):
        found.setdefault(finding.code, finding)
    if sender and profile.is_ours_or_a_partners(sender.site.host):
        found.pop("sender_without_site", None)
    in_twin = destinations(message.content.twin_links, sender, profile)
    if sender and not any(standing in STRANGERS for _, _, standing in in_twin):
        found |= {credit.code: credit for credit in credit_findings(sender, exits, found, authentication, profile)}
    return Facts(
        message,
        as_received,
        sender,
        authentication,
        tuple(found.values()),
        links,
        exits,
        asks,
        wording,
    )


def _standing(sender: Sender | None, authentication: Authentication, profile: Profile) -> tuple[bool, bool]:
    """Whether the sender has standing that is not in doubt, and whether it is an authenticated colleague or partner."""
    if not sender or authentication.has_failed or (profile.trust_auth and not authentication.has_passed):
        return False, False
    return sender.has_standing, authentication.has_passed and profile.is_ours_or_a_partners(sender.site.host)


def _about_sender(
    message: Message, sender: Sender, authentication: Authentication, profile: Profile
) -> Iterator[Finding]:
    yield from sender_findings(message, sender)
    yield from thread_findings(message, sender)
    if not sender.is_free_mail and not profile.is_ours_or_a_partners(sender.site.host):
        yield from place_findings(sender.site, "the sender's domain")
    if sender.site.name:
        yield from authentication_findings(authentication, sender.site.name, profile.trust_auth)


def _about_asks(
    message: Message,
    sender: Sender | None,
    asks: list[SharpAsk],
    exits: list[Exit],
    wording: Wording,
    authentication: Authentication,
    profile: Profile,
) -> Iterator[Finding]:
    """An ask weighs by who makes it."""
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


def _about_addresses(message: Message, exits: list[Exit], wording: Wording) -> Iterator[Finding]:
    """Notices often give the reader's own free mailbox, so one counts only where they are to write to it."""
    if free := [exit.target for exit in exits if exit.kind == "address" and exit.standing == "free mailbox"]:
        places = {place + step for place in wording["write_to"] for step in (0, 1)}
        invitations = " ".join(text for place, text in enumerate(message.plain_sentences) if place in places).lower()
        buttons = " ".join(
            link.url for link in message.content.contacts[:MOST_OF_A_KIND] if "@" not in link.text
        ).lower()
        if address := next((address for address in free if address in invitations or address in buttons), None):
            yield Finding("free_mail_in_text", f"the text gives a free mailbox to write to: {address}")


def _passes_on_user_text(message: Message, sender: Sender, wording: Wording, is_answered_elsewhere: bool) -> bool:
    if not sender.site.carries_user_text:
        return False
    is_announced = any(place < _OPENING for place in wording["user_text"]) and len(message.spans) < _NEWSLETTER
    return is_announced or is_answered_elsewhere or " via " in sender.name.replace("(", " ")
