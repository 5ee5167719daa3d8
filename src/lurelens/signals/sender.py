"""Findings about who a mail says it is from."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lurelens.mail.message import Message
from lurelens.mail.mime.addresses import is_malformed, split_address
from lurelens.signals.brands import (
    GENERIC_WORDS,
    Brand,
    brand_of,
    claimed_brand,
    imitated_brand,
    unicode_host,
    words_of,
)
from lurelens.signals.codes import Finding
from lurelens.signals.domains import CHEAP_SUFFIXES, FREE_MAIL, owner, registrable

_DOMAIN_IN_NAME = re.compile(r"(?:@|www\.)([\w.-]+\.[a-z]{2,})|\b([\w-]+\.(?:com|net|org|gov)(?:\.[a-z]{2})?)\b")
_SIGNATURE = re.compile(r"(?:©|\([cC]\)|Copyright) ?(?:©|[\d ,–-]){0,14}([^\n.,|]{3,40})")
_SUBJECT_TAG = re.compile(r"\[([^\]]{3,30})\]|([^:|]{3,30})[:|]")
_MACHINE_MADE = re.compile(r"[bcdfghjklmnpqrstvwxz]{7}|(?:\d+[a-z]+){3}|[a-z_.-]\d{5}|^\d{5}")
_DISCUSSION_HEADERS = ("list-post", "mailing-list", "x-beenthere", "in-reply-to")
_BOUNCERS = ("mailer-daemon", "postmaster", "mail delivery subsystem", "mail delivery system")


class Sender(NamedTuple):
    name: str
    mailbox: str
    host: str
    domain: str  # registrable; empty when there is none
    is_discussion: bool  # a list or a thread, where replies and links go anywhere

    @property
    def is_free_mail(self) -> bool:
        return owner(self.domain) in FREE_MAIL and (owner(self.domain) != "web" or self.domain == "web.de")

    def owns(self, domain: str) -> bool:
        """Whether a domain is this sender's: the same name under a usual suffix, or another of the same brand's."""
        brand = brand_of(self.domain)
        if domain != self.domain and domain.rpartition(".")[2] in CHEAP_SUFFIXES:
            return False
        return bool(domain) and (brand.owns(domain) if brand else owner(domain) == owner(self.domain))

    @property
    def name_fits_domain(self) -> bool:
        return name_fits(self.name, self.host.removesuffix(self.domain) + owner(self.domain))


def name_fits(name: str, label: str) -> bool:
    """Whether a word of the name, or its initials, can be seen in the label."""
    words = words_of(name)
    label = "".join(words_of(label))
    initials = "".join(word[0] for word in words)
    return (
        any(len(word) >= 3 and word not in GENERIC_WORDS and word in label for word in words)
        or (len(label) >= 2 and label in "".join(words))
        or (len(initials) >= 3 and initials[:3] in label)
    )


def read_sender(message: Message) -> Sender | None:
    """None when the mail has no From address at all, as when it was pasted."""
    raw = message.header("from")
    if "@" not in raw and "<" not in raw:
        return None
    name, mailbox, host = split_address(raw)
    return Sender(
        name, mailbox, host, registrable(host), any(header in message.headers for header in _DISCUSSION_HEADERS)
    )


def sender_findings(message: Message, sender: Sender) -> Iterator[Finding]:
    # Bounces have no address, or one that free providers keep for themselves.
    if (sender.mailbox if sender.is_free_mail else not sender.host and sender.name.lower()) in _BOUNCERS:
        return
    if not sender.domain:
        yield Finding("sender_invalid", "the From address has no domain that anyone could have registered")
    elif len(message.headers["from"]) > 1 or is_malformed(message.header("from")):
        yield Finding("sender_malformed", "the From line holds several senders, or loose words where one should be")
    if not sender.domain:
        return
    yield from host_findings(sender.host, "the sender's domain")
    yield from _name_findings(message, sender)
    if _MACHINE_MADE.search(sender.mailbox) or _MACHINE_MADE.search(sender.host):
        yield Finding("sender_random", f"the address {sender.mailbox}@{sender.host} looks machine-made")
    if "reply-to" in message.headers and not sender.is_discussion:
        _, mailbox, host = split_address(message.header("reply-to"))
        domain = registrable(host)
        if owner(domain) in FREE_MAIL and (mailbox, host) != (sender.mailbox, sender.host):
            yield Finding("reply_to_free_mail", f"replies go to another, free mailbox: {mailbox}@{host}")
        elif domain and not sender.owns(domain):
            yield Finding("reply_to_elsewhere", f"replies go to {domain}, not to {sender.domain}")


def host_findings(host: str, role: str) -> Iterator[Finding]:
    if brand := imitated_brand(host):
        yield Finding("lookalike_domain", f"{role} {host} imitates {brand.name}")
    if (suffix := host.rpartition(".")[2]) in CHEAP_SUFFIXES:
        yield Finding("cheap_domain", f"{role} {host} ends in .{suffix}, which throwaway domains often use")
    if "xn--" in host or not host.isascii():
        yield Finding("punycode_domain", f"{role} {host} has letters beyond a to z: it shows as {unicode_host(host)}")


def _name_findings(message: Message, sender: Sender) -> Iterator[Finding]:
    name = re.split(r"\bvia\b", sender.name)[0]
    brand = claimed_brand(name)
    shown = _DOMAIN_IN_NAME.search(name.lower())
    shown_domain = registrable(shown[1] or shown[2]) if shown else ""
    if brand and _is_impostor(brand, sender):
        yield Finding("brand_mismatch", f"the name says {brand.name}, but the mail is from {sender.domain}")
    elif shown_domain and not sender.owns(shown_domain) and name == sender.name:
        yield Finding("display_name_mismatch", f"the name shows {shown_domain}, but the mail is from {sender.domain}")
    elif sender.is_free_mail and not GENERIC_WORDS.isdisjoint(word for word in words_of(name) if len(word) > 3):
        yield Finding("free_mail_organisation", f"an organisation's name on a free mailbox at {sender.domain}")
    elif (
        not brand and (claim := _claim_in_text(message)) and _is_impostor(claim, sender) and not sender.name_fits_domain
    ):
        yield Finding("brand_claim", f"the text speaks as {claim.name}, but the mail is from {sender.domain}")


def _is_impostor(brand: Brand, sender: Sender) -> bool:
    if sender.is_free_mail:
        return True
    # Branches have domains of their own, such as sparkasse-town.de; look-alikes are a finding of their own.
    is_branch = brand.name.replace(" ", "") in owner(sender.domain).replace("-", "") and not imitated_brand(sender.host)
    return not (brand.owns(sender.domain) or is_branch or ".gov." in f"{sender.domain}.")


def _claim_in_text(message: Message) -> Brand | None:
    """The brand in a subject's tag or a copyright line."""
    tag = _SUBJECT_TAG.match(message.subject)
    signature = _SIGNATURE.search(message.text, max(0, len(message.text) - 600))
    return (claimed_brand(tag[1] or tag[2]) if tag else None) or (claimed_brand(signature[1]) if signature else None)
