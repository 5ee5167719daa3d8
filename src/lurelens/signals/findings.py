"""All that is found about a message: who asks, what is asked, and where it leads."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from lurelens.mail.message import Message
from lurelens.signals.ask_findings import address_findings, ask_findings
from lurelens.signals.asks import SharpAsk, sharp_asks
from lurelens.signals.authentication import Authentication, authentication_findings, read_authentication
from lurelens.signals.banners import without_banner
from lurelens.signals.codes import Finding
from lurelens.signals.content import content_findings
from lurelens.signals.credit import credit_findings
from lurelens.signals.exit import STRANGERS, Exit
from lurelens.signals.exits import Destination, destinations, find_exits
from lurelens.signals.impersonation import profile_findings, recipient_findings, thread_findings
from lurelens.signals.links import fit_findings, link_findings, place_findings
from lurelens.signals.profile import Profile
from lurelens.signals.sender import Sender, read_sender, sender_findings
from lurelens.signals.wording import Wording

NO_PROFILE = Profile()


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
    wording: Wording | None = None,
) -> Facts:
    """`read_ask` is one that the second reader has found. `authentication` and `wording` are given if known already."""
    wording = wording or Wording(message.plain_sentences)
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
        address_findings(message, exits, wording),
        content_findings(message, wording, exits, *_standing(sender, authentication, profile)),
        ask_findings(message, sender, asks, exits, wording, authentication, profile),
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
    is_pass_expected = profile.trust_auth or authentication.is_trusted
    if not sender or authentication.has_failed or (is_pass_expected and not authentication.has_passed):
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
