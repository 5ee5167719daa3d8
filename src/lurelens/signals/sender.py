"""Who a mail says it is from, and what is wrong with that."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from lurelens.mail.message import Message
from lurelens.mail.mime.addresses import LONGEST_LINE, Address, is_malformed, split_address
from lurelens.signals.brands import Brand, listed_brand, well_known
from lurelens.signals.codes import Finding
from lurelens.signals.names import GENERIC_WORDS, is_latin, name_fits, words_of
from lurelens.signals.sites import Site, site_of
from lurelens.signals.suffixes import label_of

_DOMAIN_IN_NAME = re.compile(r"(?:@|www\.)([\w.-]+\.[a-z]{2,})|\b([\w-]+\.(?:com|net|org|gov|co)(?:\.[a-z]{2})?)\b")
_SIGNATURE = re.compile(r"(?:©|\([cC]\)|Copyright) ?(?:©|[\d ,–-]){0,14}([^\n.,|]{3,40})")
_SUBJECT_TAG = re.compile(r"[\[【]([^\]】]{3,30})[\]】]|([^:|]{3,30})[:|]")
_MACHINE_MADE = re.compile(r"[bcdfghjklmnpqrstvwxz]{7}|(?:\d+[a-z]+){3}|[a-z_.-]\d{5}|^\d{5}")
_ON_BEHALF = re.compile(r"\bvia\b|\bon behalf of\b", re.I)
# Free providers keep these for themselves.
_PROVIDERS_MAILBOXES = frozenset(
    "mailer-daemon postmaster noreply no-reply no_reply donotreply do-not-reply abuse".split()
)
_NOTICE_CHARACTERS = 2500


class Sender(NamedTuple):
    name: str
    mailbox: str
    site: Site

    @property
    def address(self) -> str:
        return f"{self.mailbox}@{self.site.host}"

    @property
    def is_free_mail(self) -> bool:
        return self.site.has_free_mailboxes and self.mailbox not in _PROVIDERS_MAILBOXES

    @property
    def has_standing(self) -> bool:
        return self.site.standing != "unknown" and not self.is_free_mail

    @property
    def is_listed(self) -> bool:
        return self.site.standing == "listed" and not self.is_free_mail

    def owns(self, site: Site) -> bool:
        return not self.is_free_mail and self.site.has_same_owner(site)

    def hosts(self, site: Site) -> bool:
        """Whether the site is the sender's own, or one of its users'."""
        return self.owns(site) or (self.has_standing and site.landlord == self.site.name)

    @property
    def name_fits_address(self) -> bool:
        """A name in another script cannot be compared, and is not held against the mail."""
        host = self.site.host.removesuffix(self.site.name) + label_of(self.site.name)
        return not (self.name and is_latin(self.name)) or name_fits(self.name, host) or self.is_own_name

    @property
    def is_own_name(self) -> bool:
        """As when a person writes from work."""
        return name_fits(self.name, self.mailbox)

    @property
    def is_relaying(self) -> bool:
        """As in "Ada via Docusign". Anyone can write that, so standing or the address must bear it out."""
        writer, *relay = _ON_BEHALF.split(self.name, maxsplit=1)
        if not relay or self.has_standing:
            return bool(relay)
        return name_fits(relay[0], self.address) and not name_fits(writer, self.mailbox)


def to_sender(address: Address) -> Sender:
    return Sender(address.name, address.mailbox, site_of(address.host))


def read_sender(message: Message, header: str = "from") -> Sender | None:
    """None when the mail has no such address at all, as when it was pasted."""
    raw = message.header(header)
    return _parse_sender(raw[-LONGEST_LINE:]) if "@" in raw or "<" in raw else None


@lru_cache(maxsize=1024)
def _parse_sender(line: str) -> Sender:
    return to_sender(split_address(line))


def sender_findings(message: Message, sender: Sender) -> Iterator[Finding]:
    site = sender.site
    if not site.name:
        if not _is_delivery_report(message):  # whose sender is empty, or a bare machine name
            yield Finding("sender_invalid", "the From address has no domain that anyone could have registered")
    elif len(message.headers["from"]) > 1 or is_malformed(message.header("from")):
        yield Finding("sender_malformed", "the From line holds several senders, or loose words where one should be")
    if sender.is_free_mail:
        yield Finding("sender_free_mail", f"from a free mailbox at {site.name}, which anyone can have")
    elif site.name and not sender.has_standing and not message.content.links:
        yield Finding("sender_without_site", f"{site.name} is not known, and the mail has no link by which to judge it")
    if not sender.has_standing and (_MACHINE_MADE.search(sender.mailbox) or _MACHINE_MADE.search(site.host)):
        yield Finding("sender_random", f"the address {sender.address} looks machine-made")
    if false_name := _false_name(message, sender):
        yield false_name
    if not (false_name and false_name.code == "brand_mismatch") and (claim := _false_claim(message, sender)):
        yield claim
    reply = read_sender(message, "reply-to")
    if reply and reply.site.name and reply.address != sender.address:
        if reply.is_free_mail:
            yield Finding("reply_to_free_mail", f"replies go to another, free mailbox: {reply.address}")
        elif not sender.owns(reply.site) and reply.address not in message.header("to")[:2000].lower():
            yield Finding("reply_to_elsewhere", f"replies go to {reply.site.name}, not to {site.name or 'the sender'}")


def _is_delivery_report(message: Message) -> bool:
    return message.header("content-type").lstrip().lower().startswith("multipart/report")


def _false_name(message: Message, sender: Sender) -> Finding | None:
    origin = sender.site.name or "nowhere"
    # A service that writes for its user puts the user's name first.
    speaks_for_user = sender.site.carries_user_text and sender.has_standing
    name = _ON_BEHALF.split(sender.name)[0] if sender.has_standing else sender.name
    brand = well_known().claimed_by(name)
    names_itself = sender.has_standing and name_fits(name, label_of(sender.site.name))  # as in a joint offer
    if brand and _is_impostor(brand, sender) and not (names_itself or _is_the_brands_report(message, brand)):
        return Finding("brand_mismatch", f"the name says {brand.name}, but the mail is from {origin}")
    shown = _DOMAIN_IN_NAME.search(name.lower()) if not speaks_for_user else None
    shown_site = site_of((shown[1] or shown[2]) if shown else "")
    if shown_site.name and not sender.site.has_same_owner(shown_site):
        return Finding("display_name_mismatch", f"the name shows {shown_site.name}, but the mail is from {origin}")
    if sender.is_free_mail and not GENERIC_WORDS.isdisjoint(word for word in words_of(name) if len(word) > 3):
        return Finding("free_mail_organisation", f"an organisation's name on a free mailbox at {origin}")
    if not brand and not sender.has_standing and (brand := listed_brand(name)):
        is_namesake = name_fits(name, sender.site.host) or (sender.is_free_mail and sender.is_own_name)
        if not is_namesake:
            return Finding("name_of_another", f"the name is that of {min(brand.sites)}, but the mail is from {origin}")
    return None


def _false_claim(message: Message, sender: Sender) -> Finding | None:
    """A brand in a subject's tag or a copyright line, or in the subject of a short mail. News about one runs longer."""
    if sender.has_standing and sender.name_fits_address:
        return None
    brands = well_known()
    tag = _SUBJECT_TAG.match(message.subject)
    signature = _SIGNATURE.search(message.text, max(0, len(message.text) - 600))
    brand = (tag and brands.claimed_by(tag[1] or tag[2])) or (signature and brands.claimed_by(signature[1]))
    if brand and _is_impostor(brand, sender) and not name_fits(sender.name, sender.site.host):
        return Finding("brand_claim", f"the text speaks as {brand.name}, but the mail is from {sender.site.name}")
    brand = brands.claimed_by(message.subject[:300]) if len(message.text) < _NOTICE_CHARACTERS else None
    if brand and _is_impostor(brand, sender) and brand.sites.isdisjoint(_linked_sites(message)):
        return Finding("brand_unbacked", f"the subject names {brand.name}, but no address or link is theirs")
    return None


def _is_impostor(brand: Brand, sender: Sender) -> bool:
    return sender.is_free_mail or not (brand.may_own(sender.site) or ".gov." in f"{sender.site.name}.")


def _is_the_brands_report(message: Message, brand: Brand) -> bool:
    """A mail server's notice under its maker's name, which leads only to that maker."""
    linked = _linked_sites(message)
    return _is_delivery_report(message) and bool(linked) and linked <= brand.sites


def _linked_sites(message: Message) -> set[str]:
    return {site_of(link.host).name for link in message.content.links}
