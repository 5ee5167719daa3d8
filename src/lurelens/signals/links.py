"""Findings about where a mail's links lead."""

import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import unquote

from lurelens.mail.message import Link
from lurelens.mail.text.decoding import decode_base64
from lurelens.signals.codes import Finding
from lurelens.signals.exit import STRANGERS
from lurelens.signals.exits import Destination, standing_of
from lurelens.signals.lookalikes import imitated_brand
from lurelens.signals.names import name_fits
from lurelens.signals.profile import Profile
from lurelens.signals.sender import Sender
from lurelens.signals.sites import CHEAP_SUFFIXES, Site, site_of
from lurelens.signals.suffixes import label_of, unicode_host

_LONGEST_URL = 4000  # that is searched
_MOST_INNER_HOSTS = 1000  # that are looked up; any further one counts as a stranger's

_SHOWN_HOST = re.compile(r"(?:https?://)?((?:[\w-]{1,63}\.){1,8}[a-z]{2,24})(?:[/?:]\S*)?")
_CREDENTIALS_IN_URL = re.compile(r"\w+://[^/?#@]{0,300}\.[^/?#@]{0,300}@")
_REDIRECTOR = re.compile(
    r"https?://(?:[\w-]{1,63}\.){0,3}(?:doubleclick\.net/|googleadservices\.com/|ampproject\.org/|bing\.com/ck/"
    r"|baidu\.com/link|linkedin\.com/slink|google\.[a-z.]{2,6}/(?:amp/|aclk))"
)
_INNER_HOST = re.compile(r"[=/?](?:https?:)?//((?:[\w-]{1,63}\.){1,8}[a-z]{2,24})", re.I | re.A)
_CONSENT_PAGE = re.compile(
    r"\w+://(?:[\w.-]{0,30}(?:microsoft|microsoftonline|live|google|github|aka)\.(?:com|ms))/"
    r"(?:devicelogin|link$|(?:login/)?device\b|[^?#]{0,100}(?:oauth2?[/_](?:v2(?:\.0)?/)?(?:auth|deviceauth)|oauth20_|adminconsent))",
    re.I,
)
_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w-]+\.[\w.-]+")
_MEDIA = re.compile(r"\.(?:png|jpe?g|gif|pdf|mp[34])(?:$|\?)", re.I)
_GIBBERISH = re.compile(
    r"[bcdfghjklmnpqrstvwxz]{5}(?<![sn]ch.)(?<![sn]ch..)(?<!..sch)|^[^aeiouy]{5,}$|(?:\d+[a-z]+){3}"
)


def link_findings(
    links: list[Destination], sender: Sender | None, recipient: str, profile: Profile
) -> Iterator[Finding]:
    harmless: set[str] = set()
    for destination in links:
        link, site, standing = destination
        url = link.url[:_LONGEST_URL]
        if not link.host:
            yield Finding(
                "link_obscured", f"a {url.partition(':')[0][:30].lower()}: link runs or opens something itself"
            )
            continue
        if link.kind == "qr":
            yield Finding("qr_code", f"a QR code leads to {site.host}")
        if "." in link.text and (finding := _mismatch(destination)):
            yield finding
        if "@" in url and _CREDENTIALS_IN_URL.match(url):
            yield Finding("link_obscured", f"a link puts a false name before its real host, {link.host}")
        if standing in STRANGERS:
            yield from place_findings(site, "the link to")
            if finding := _kind_finding(link, site, sender):
                yield finding
            if _names_recipient(url, recipient, is_own=bool(sender and sender.owns(site))):
                yield Finding(
                    "link_names_recipient", f"a link hands your address to {site.host}, to fill in a login form"
                )
        elif site.standing == "listed" and _CONSENT_PAGE.match(url):
            yield Finding("link_consent", f"a link to {site.host} would give someone's app or device your account")
        if _REDIRECTOR.match(url):
            yield Finding("link_redirect", f"a link borrows the name of {link.host}, which only passes the click on")
        elif (
            standing not in STRANGERS and not site.kind and (inner := _stranger_inside(url, sender, profile, harmless))
        ):
            yield Finding(
                "link_redirect", f"a link borrows the name of {link.host}, and may pass the click on to {inner}"
            )


@lru_cache(maxsize=8192)
def place_findings(site: Site, role: str) -> tuple[Finding, ...]:
    """What the name of a site with no standing says."""
    if site.standing != "unknown" or not site.name:
        return ()
    findings = []
    if brand := imitated_brand(site):
        findings.append(Finding("lookalike_domain", f"{role} {site.host} imitates {brand.name}"))
    if (suffix := site.name.rpartition(".")[2]) in CHEAP_SUFFIXES:
        findings.append(
            Finding("cheap_domain", f"{role} {site.host} ends in .{suffix}, which throwaway domains often use")
        )
    if "xn--" in site.host or not site.host.isascii():
        shown = unicode_host(site.host)
        findings.append(
            Finding("punycode_domain", f"{role} {site.host} has letters beyond a to z: it shows as {shown}")
        )
    elif not site.kind and _GIBBERISH.search(label_of(site.name)):
        findings.append(Finding("random_domain", f"{role} {site.host} has a name that looks machine-made"))
    return tuple(findings)


def _kind_finding(link: Link, site: Site, sender: Sender | None) -> Finding | None:
    if site.kind == "ip address":
        return Finding("link_ip_address", f"a link goes to a bare address, {site.host}")
    if site.kind == "shortener":
        return Finding("link_shortener", f"a link's target is hidden behind {site.host}")
    if not site.kind or _MEDIA.search(link.url[-300:]) or (sender and sender.has_standing and sender.hosts(site)):
        return None
    if site.kind == "shared files":
        return Finding("link_shared_file", f"a link goes to {site.host}, where anyone can share a file or a form")
    return Finding("link_free_hosting", f"a link goes to {site.host}, where anyone can publish")


def _names_recipient(url: str, recipient: str, is_own: bool) -> bool:
    """Kits put the victim's address in the link, often after the #, where only their page's script reads it."""
    _, mark, tail = url[-200:].rpartition("#")
    if mark:
        encoded = re.split("[^A-Za-z0-9+]", tail.rstrip("="))[-1]
        if _ADDRESS.fullmatch(tail) or _ADDRESS.fullmatch(decode_base64(encoded.encode()).decode("latin-1")):
            return True
    return (
        bool(recipient) and not is_own and recipient in url.lower().replace("%40", "@") and "unsub" not in url.lower()
    )


def _stranger_inside(url: str, sender: Sender | None, profile: Profile, harmless: set[str]) -> str:
    """The host of a URL inside this one, as open redirects take it. Those that are no stranger's join `harmless`."""
    inside = unquote(unquote(url[10:])) if "%2" in url else url[10:]
    for host in _INNER_HOST.findall(inside) if "//" in inside else ():
        if host not in harmless:
            if len(harmless) == _MOST_INNER_HOSTS or standing_of(site_of(host.lower()), sender, profile) in STRANGERS:
                return host
            harmless.add(host)
    return ""


def _mismatch(destination: Destination) -> Finding | None:
    link, site, standing = destination
    shown = _SHOWN_HOST.fullmatch(link.text.lower())
    shown_site = site_of(shown[1] if shown else "")
    if not shown_site.name or shown_site.has_same_owner(site) or site.kind == "gateway":
        return None
    detail = f"a link shows {shown_site.name} and goes to {site.host}"
    return Finding("link_text_mismatch" if standing in STRANGERS else "link_text_tracked", detail)


def fit_findings(links: list[Destination], sender: Sender | None) -> Iterator[Finding]:
    """Do the links hang together with the sender?"""
    if not sender:
        if host := next((site.host for _, site, standing in links if standing in STRANGERS), None):
            yield Finding("links_leave_sender", f"the mail names no sender, and a link goes to {host}")
        return
    strangers = [site for link, site, standing in links if standing in STRANGERS and not sender.hosts(site)]
    if not strangers or sender.is_free_mail:  # a person's mailbox says nothing of where their links should go
        if links and not sender.has_standing and not sender.is_free_mail and not sender.name_fits_address:
            yield Finding("name_unrelated", f"the sender's name has nothing to do with {sender.site.name}")
        return
    origin, first = sender.site.name or "the sender", strangers[0].host
    if any(standing in ("own", "neutral") for _, _, standing in links):
        is_brand = sender.site.standing == "listed"
        yield Finding(
            "brand_links_elsewhere" if is_brand else "link_elsewhere",
            f"a link goes to {first}, which is not {origin}'s",
        )
        return
    yield Finding("links_leave_sender", f"no link goes to {origin}; one goes to {first}")
    if not sender.name_fits_address and not any(name_fits(sender.name, label_of(site.name)) for site in strangers[:50]):
        yield Finding("sender_unrelated", f"neither the name nor any link has to do with {origin}")
