"""Findings about where a mail's links lead, and whether that fits its sender."""

import re
from collections.abc import Iterator
from functools import lru_cache

from lurelens.mail.message import Link, Message
from lurelens.mail.text.decoding import decode_base64
from lurelens.signals import domains
from lurelens.signals.brands import brand_of, claimed_brand
from lurelens.signals.codes import Finding
from lurelens.signals.domains import is_under, owner, registrable
from lurelens.signals.sender import Sender, host_findings, name_fits

_SHOWN_HOST = re.compile(r"(?:https?://)?((?:[\w-]{1,63}\.){1,8}[a-z]{2,24})(?:[/?:]\S*)?")
_CREDENTIALS_IN_URL = re.compile(r"\w+://[^/?#@]*\.[^/?#@]*@")
_BUCKET = re.compile(r"(?:^|\.)s3[.-](?:[\w.-]+\.)?amazonaws\.com$")
_REDIRECTOR = re.compile(
    r"https?://(?:[\w-]{1,63}\.){0,3}(?:doubleclick\.net/|googleadservices\.com/|ampproject\.org/|bing\.com/ck/"
    r"|baidu\.com/link|linkedin\.com/slink|google\.[a-z.]{2,6}/amp/)"
)
_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w-]+\.[\w.-]+")
_NOTICE_CHARACTERS = 2500
_MEDIA = re.compile(r"\.(?:png|jpe?g|gif|svg|pdf|mp[34])(?:$|\?)", re.I)


def link_findings(links: list[Link], sender: Sender | None) -> Iterator[Finding]:
    hosts: dict[str, Link] = {}
    for link in links:
        hosts.setdefault(link.host, link)
        if "." in link.text and (finding := _mismatch(link, sender)):
            yield finding
        if "@" in link.url and _CREDENTIALS_IN_URL.match(link.url):
            yield Finding("link_obscured", f"a link puts a false name before its real host, {link.host}")
        if "#" in link.url and _names_recipient(link.url):
            yield Finding("link_names_recipient", f"a link hands an address to {link.host}, to fill in a login form")
        if _REDIRECTOR.match(link.url):
            yield Finding("link_redirect", f"a link borrows the name of {link.host}, which only passes the click on")
    for host, link in hosts.items():
        if not host:
            yield Finding(
                "link_obscured", f"a {link.url.partition(':')[0].lower()}: link runs or opens something itself"
            )
        elif not (sender and sender.owns(registrable(host)) and not _is_shared(host)):
            yield from _place_findings(host, bool(_MEDIA.search(link.url)))
    if sender and sender.domain and not sender.is_discussion:
        yield from _fit_findings([host for host in hosts if host], sender)


@lru_cache(maxsize=8192)
def _is_shared(host: str) -> bool:
    return is_under(host, domains.FREE_HOSTING) or _BUCKET.search(host) is not None


@lru_cache(maxsize=8192)
def _place_findings(host: str, is_media: bool) -> tuple[Finding, ...]:
    if domains.is_ip_address(host):
        return (Finding("link_ip_address", f"a link goes to a bare address, {host}"),)
    if host.removeprefix("www.") in domains.SHORTENERS:
        return (Finding("link_shortener", f"a link's target is hidden behind {host}"),)
    if _is_shared(host) and not is_media:
        return (Finding("link_free_hosting", f"a link goes to {host}, where anyone can publish"),)
    return tuple(host_findings(host, "the link to"))


def _names_recipient(url: str) -> bool:
    """Kits put the victim's address after the #, in the clear or in base64, where only their page's script reads it."""
    _, mark, tail = url[-200:].rpartition("#")
    if mark and _ADDRESS.fullmatch(tail):
        return True
    encoded = re.split("[^A-Za-z0-9+]", tail.rstrip("="))[-1]
    return bool(mark and _ADDRESS.fullmatch(decode_base64(encoded.encode()).decode("latin-1")))


def _mismatch(link: Link, sender: Sender | None) -> Finding | None:
    shown = _SHOWN_HOST.fullmatch(link.text.lower())
    shown_domain = registrable(shown[1]) if shown else ""
    target = registrable(link.host)
    if not shown_domain or owner(shown_domain) == owner(target):
        return None
    brand = brand_of(shown_domain)
    if brand and brand.owns(target):
        return None
    detail = f"a link shows {shown_domain} and goes to {link.host}"
    is_tracked = target in domains.CLICK_TRACKERS or bool(sender and sender.owns(target))
    return Finding("link_text_tracked" if is_tracked else "link_text_mismatch", detail)


def _fit_findings(hosts: list[str], sender: Sender) -> Iterator[Finding]:
    """Does the mail hang together: name, address and links all one party's?"""
    if sender.is_free_mail:
        return  # a person's mailbox says nothing of where their links should go
    own = {host for host in hosts if sender.owns(registrable(host)) and not _is_shared(host)}
    foreign = [host for host in hosts if host not in own and not is_under(host, domains.FOOTER_SITES)]
    known = [host for host in foreign if registrable(host) not in domains.CLICK_TRACKERS]
    name_agrees = not sender.name or sender.name_fits_domain or _names_brand(sender)
    is_own_name = name_fits(sender.name, sender.mailbox)  # a person, writing from work
    if own and not foreign and (name_agrees or is_own_name):
        yield Finding("sender_agrees", f"the sender's name, address and links all belong to {sender.domain}")
        if _names_brand(sender):
            yield Finding("brand_agrees", f"{sender.domain} and the links are the named brand's own")
    elif known and not own and not any(name_fits(sender.name, owner(registrable(host))) for host in known[:50]):
        yield Finding("links_leave_sender", f"no link goes to {sender.domain}; one goes to {known[0]}")
        if not name_agrees:
            yield Finding("sender_unrelated", f"neither the name nor any link has to do with {sender.domain}")
    elif not name_agrees and not is_own_name and hosts:
        yield Finding("name_unrelated", f"the sender's name has nothing to do with {sender.domain}")


def _names_brand(sender: Sender) -> bool:
    brand = claimed_brand(sender.name)
    return brand is not None and brand.owns(sender.domain)


def subject_findings(message: Message, sender: Sender | None) -> Iterator[Finding]:
    """A short mail about a brand that has nothing of the brand's. News about one runs longer."""
    hosts = {link.host for link in message.content.links} | ({sender.host} if sender else set())
    if hosts and len(message.text) < _NOTICE_CHARACTERS and not (sender and sender.is_discussion):
        brand = claimed_brand(message.subject[:300])
        if brand and not any(brand.owns(registrable(host)) for host in hosts):
            yield Finding("brand_unbacked", f"the subject names {brand.name}, but no address or link is theirs")
