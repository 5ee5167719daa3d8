"""Finding the ways out of a mail, and whose each is."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from lurelens.mail.message import Link, Message
from lurelens.mail.mime.addresses import Address
from lurelens.mail.text.gateways import gateway_at, stated_host
from lurelens.signals.exit import Exit, Standing
from lurelens.signals.profile import Profile
from lurelens.signals.sender import Sender, read_sender, to_sender
from lurelens.signals.sites import Site, site_of
from lurelens.signals.wording import Wording

MOST_OF_A_KIND = 50  # of those that are written in the text
_TEXT_CHARACTERS = 100_000  # in which they are looked for

# Where a platform keeps its own pages, as against those of its users.
_ACCOUNT_PAGE = re.compile(
    r"\w+://[^/?#]*/?(?:$|[?#]|(?:accounts?|log-?in|sign-?in|forgot|reset|verify|email_?verif|password|settings|security"
    r"|billing|help|support|unsubscribe|privacy|terms|legal|about)[\w-]*(?:$|[?#]|/(?!.*(?:\.\.|%2e))))",
    re.I,
)
_ADDRESS = re.compile(r"(?<![\w.+-])([\w.+-]{1,64})@((?:[a-z0-9-]{1,63}\.){1,8}[a-z]{2,24})", re.I | re.A)
_PHONE = re.compile(r"(?<![\w/=#.,-])(?<!\d )[+(]{0,2}\d(?:[ ().‑–-]{0,3}[\dO]){8,14}(?![\w/])", re.A)
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[.-]\d\d?[.-]\d{4}\b(?![ .-]\d{2,})")
_IBAN = re.compile(r"[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b", re.A)
_WALLET = re.compile(
    r"(?<![\w/=.%-])(?:bc1[a-z0-9]{20,62}|0x[0-9a-fA-F]{40}|(?=[^\W_]*[a-z])(?=.[^\W_]*[A-Z])(?:[13LMT][0-9A-Za-z]{25,34}|[48][0-9A-Za-z]{94}))\b",
    re.A,
)


class Destination(NamedTuple):
    """A link, and the site at which it ends."""

    link: Link
    site: Site
    standing: Standing


def destinations(links: list[Link], sender: Sender | None, profile: Profile) -> list[Destination]:
    by_host: dict[str, tuple[Site, Standing]] = {}
    found = []
    for link in dict.fromkeys(links):
        if link.host not in by_host:
            by_host[link.host] = (site := site_of(link.host)), standing_of(site, sender, profile)
        site, standing = by_host[link.host]
        if site.kind == "gateway" and (host := stated_host(link.url)):
            stated = site_of(host)
            stated_standing = standing_of(stated, sender, profile)
            # Anyone can write the stated host, so it speaks for the link only where our own gateway wrote it.
            if gateway_at(link.host) in profile.gateways or stated_standing not in ("own", "known"):
                site, standing = stated, stated_standing
        elif standing == "open" and site.standing == "listed" and _ACCOUNT_PAGE.match(link.url):
            standing = "own" if sender and sender.owns(site) else "known"
        found.append(Destination(link, site, standing))
    return found


def standing_of(site: Site, sender: Sender | None, profile: Profile) -> Standing:
    is_own = sender is not None and sender.owns(site)
    if profile.is_ours_or_a_partners(site.host):
        return "own" if is_own else "known"
    if site.kind in ("gateway", "bulk mailer", "messenger"):
        return "neutral"
    if site.kind in ("free hosting", "shared files"):
        return "open"
    if site.kind == "shortener":
        return "shortener"
    if is_own or site.is_known:
        return "own" if is_own else "known"
    return "neutral" if site.standing == "listed" else "unknown"  # a brand's click counter, or a host that it rents out


def find_exits(
    message: Message, sender: Sender | None, links: list[Destination], wording: Wording, profile: Profile
) -> list[Exit]:
    exits = [Exit(link.kind, link.url, link.text, standing) for link, _, standing in links]  # type: ignore[arg-type]
    reply = read_sender(message, "reply-to") or sender
    if reply and reply.site.host:
        exits.append(Exit("reply", reply.address, reply.name, _mailbox_standing(reply, sender, profile)))
    seen = {exit.target for exit in exits}
    for exit in _written_exits(message, sender, wording, profile):
        if exit.target not in seen:
            seen.add(exit.target)
            exits.append(exit)
    by_sender: Standing = "own" if sender and sender.has_standing else "unknown"
    files = dict.fromkeys(message.content.attachments)
    return exits + [Exit("attachment", f"sha256:{file.sha256}", file.name, by_sender) for file in files]


def _mailbox_standing(mailbox: Sender, sender: Sender | None, profile: Profile) -> Standing:
    if mailbox.is_free_mail:
        return "free mailbox"
    if sender and sender.owns(mailbox.site):
        return "own"
    return "known" if mailbox.has_standing or profile.is_ours_or_a_partners(mailbox.site.host) else "unknown"


def _written_exits(message: Message, sender: Sender | None, wording: Wording, profile: Profile) -> Iterator[Exit]:
    text = message.text[:_TEXT_CHARACTERS]
    contacts = {unquote(link.url.partition("?")[0]): link.text for link in message.content.contacts[:MOST_OF_A_KIND]}
    recipients = f"{message.header('to')[:5000]} {message.header('cc')[:5000]}".lower()
    words = [word for line in text.split("\n") if "@" in line for word in line.split()] if "@" in text else []
    with_address = [word for word in (*contacts, *words) if "@" in word]
    for mailbox, host in _ADDRESS.findall(" ".join(with_address).lower())[:MOST_OF_A_KIND]:
        if f"{mailbox}@{host}" not in recipients:
            party = to_sender(Address("", mailbox, host))
            yield Exit("address", party.address, "", _mailbox_standing(party, sender, profile))
    for target, shown in contacts.items():
        if target[:4].lower() in ("tel:", "sms:"):
            yield Exit("phone", _digits(target[4:40]), shown, "unknown")
    for place in sorted(wording.near("call"))[: 3 * MOST_OF_A_KIND]:
        for number in phone_numbers(message, place):
            yield Exit("phone", _digits(number), number, "unknown")
    if wording.has_any(("bank", "account", "transfer")):
        for iban in _IBAN.findall(text)[:MOST_OF_A_KIND]:
            if sum(map(str.isdigit, iban)) >= 12:
                yield Exit("iban", iban.replace(" ", ""), iban, "unknown")
    if "coins" in wording:
        for wallet in _WALLET.findall(text)[:MOST_OF_A_KIND]:
            yield Exit("wallet", wallet, wallet, "unknown")


def phone_numbers(message: Message, place: int) -> list[str]:
    """Those in one sentence."""
    sentence = message.plain_sentences[place] if 0 <= place < len(message.plain_sentences) else ""
    return [number for number in _PHONE.findall(sentence) if not _DATE.match(number)]


def _digits(number: str) -> str:
    return re.sub(r"[^\d+]", "", number.replace("O", "0"))
