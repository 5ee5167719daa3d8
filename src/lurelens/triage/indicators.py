"""What can be blocked of a mail: the attacker's exits, and nothing that honest mail needs too."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote

from lurelens.mail.mime.addresses import Address, split_address
from lurelens.mail.text.decoding import decode_base64
from lurelens.mail.text.gateways import stated_host
from lurelens.mail.text.links import find_links, host_of
from lurelens.report import Report
from lurelens.signals import lists
from lurelens.signals.exit import CLICKED, STRANGERS, Exit
from lurelens.signals.names import words_of
from lurelens.signals.sender import to_sender
from lurelens.signals.sites import Site, site_of
from lurelens.signals.suffixes import label_of, registrable

MOST_EXITS = 200
LONGEST_URL = 8000  # a cut one would match nothing

Kind = Literal["domain", "ip", "url", "email", "phone", "iban", "wallet", "sha256"]

_EMPTY_FILE = "sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
_NO_PAYLOAD = re.compile(r"image/(?!svg)|message/|application/(?:x-)?(?:pkcs7|pgp)-signature")
_FOOTER = re.compile(
    r"privacy|datenschutz|confidentialit|privacidad|terms|legal|impressum|imprint|cookie|about|contact|kontakt|faq",
    re.I,
)
# Storage whose tenants are told apart by the path.
_SHARED_ENDPOINT = re.compile(r"[^/]*//(?:(?:s3|gateway|ipfs|[\w-]*storage(?:api)?)[.-]|[^/]*/ip[fn]s/)")
_URL_PARTS = re.compile(r"([^/]*/*[^/?#]*)([^?#]*)(?:\?([^#]*))?(#.*)?", re.S)
_ADDRESS = re.compile(r"\w@[\w-]{1,63}\.[a-z]{2}(?<!\dx\.[a-z]{2})", re.I)  # but not logo@2x.png
_BASE64 = re.compile(r"[A-Za-z\d+]{12,400}")


@dataclass(frozen=True, slots=True)
class Indicator:
    kind: Kind
    value: str
    role: str  # "lure" for where the lure leads; else "sender", or the kind of exit
    mails: int = 1


def indicators_of(report: Report) -> list[Indicator]:
    """The lure's first, and a domain before its URL. They mean something only if the mail is phishing."""
    found: dict[tuple[str, str], Indicator] = {}
    ours = _Ours(report)
    for exit in sorted(report.exits, key=lambda exit: not exit.is_lure)[:MOST_EXITS]:
        for kind, value in _of_exit(exit, report, ours):
            role = "lure" if exit.is_lure else "sender" if value == ours.sender else exit.kind
            found.setdefault((kind, value), Indicator(kind, value, role))
    if _is_attackers_mailbox(ours.sender, report, ours):
        found.setdefault(("email", ours.sender), Indicator("email", ours.sender, "sender"))
    return list(found.values())


class _Ours:
    """The addresses and sites of those who received and reported a mail."""

    def __init__(self, report: Report) -> None:
        envelope = report.envelope
        self.sender = envelope.from_address if envelope else split_address(report.sender).text
        self.addresses = {*envelope.to, *envelope.cc} if envelope else set()
        hosts = {address.rpartition("@")[2] for address in self.addresses}
        if report.reporter:
            self.addresses.add(report.reporter.address)
            hosts.add(report.reporter.address.rpartition("@")[2])
        elif report.verdict != "phishing" and any(finding.code == "attached_message" for finding in report.findings):
            self.addresses.add(self.sender)  # of a doubtful outer message, who may be an honest reporter
        self.sites = {site.name for site in map(site_of, hosts) if site.name and not site.has_free_mailboxes}


def _of_exit(exit: Exit, report: Report, ours: _Ours) -> Iterator[tuple[Kind, str]]:
    if exit.kind in CLICKED:
        yield from _of_link(exit, report, ours)
    elif exit.kind in ("reply", "address"):
        is_given_to_use = exit.kind == "reply" or exit.is_lure or exit.standing == "free mailbox"
        if is_given_to_use and exit.standing != "known" and _is_attackers_mailbox(exit.target, report, ours):
            yield "email", exit.target
    elif exit.kind == "phone":  # a copied footer has the brand's real number
        if report.ask and report.ask.kind == "call" and (exit.is_lure or exit.text in report.ask.text):
            yield "phone", exit.target
    elif exit.kind == "iban" or exit.kind == "wallet":
        yield exit.kind, exit.target
    elif exit.target != _EMPTY_FILE:
        digest = exit.target.removeprefix("sha256:")
        if any(file.sha256 == digest and not _NO_PAYLOAD.match(file.type) for file in report.attachments):
            yield "sha256", digest


def _is_attackers_mailbox(address: str, report: Report, ours: _Ours) -> bool:
    mailbox, _, host = address.rpartition("@")
    party = to_sender(Address("", mailbox, host))
    if not party.site.name or party.has_standing or address in ours.addresses or party.site.name in ours.sites:
        return False
    return address != ours.sender or not _is_forged(report)


def _is_forged(report: Report) -> bool:
    return any(finding.code in ("auth_fail", "auth_doubtful", "own_domain_forged") for finding in report.findings)


def _of_link(exit: Exit, report: Report, ours: _Ours) -> Iterator[tuple[Kind, str]]:
    site = site_of(host_of(exit.target))
    if site.kind == "gateway":  # the link is our own gateway's, and may say where it leads
        stated = site_of(stated_host(exit.target))
        if exit.is_lure and exit.standing in STRANGERS and stated.name not in ours.sites:
            yield from _whole_place(stated, "")
    elif exit.standing == "known" or (exit.standing == "own" and site.standing != "unknown"):
        if any(finding.code == "link_redirect" for finding in report.findings):
            yield from _behind_redirect(exit.target, ours)
    elif site.host and site.name not in ours.sites and (exit.is_lure or _is_also_theirs(exit, site, report)):
        yield from _of_url(exit, site)


def _is_also_theirs(exit: Exit, site: Site, report: Report) -> bool:
    """Beside the lure, a copied mail keeps its brand's links, and a small brand's are unknown too."""
    if exit.standing == "neutral" or site.standing == "listed":
        return False
    if exit.standing == "own":
        return bool(report.envelope and report.envelope.authentication.get("dmarc") == "pass") and not _is_footer(exit)
    is_of_the_brand = label_of(site.name) in words_of(f"{report.sender[:200].partition('<')[0]} {report.subject[:200]}")
    return not _is_footer(exit) and (bool(site.kind) or (site.standing == "unknown" and not is_of_the_brand))


def _is_footer(exit: Exit) -> bool:
    parts = _URL_PARTS.match(exit.target)
    is_front_page = parts is not None and parts.end(2) == len(exit.target) and parts[2] in ("", "/")
    is_named = exit.text.lower().removeprefix("www.").strip("/") in exit.target  # or is a logo
    return _FOOTER.search(f"{exit.text[:100]} {exit.target[:200]}") is not None or (is_front_page and is_named)


def _behind_redirect(url: str, ours: _Ours) -> Iterator[tuple[Kind, str]]:
    for link in find_links(unquote(unquote(url[8:LONGEST_URL].partition("/")[2])))[:1]:
        site = site_of(link.host)
        if site.standing == "unknown" and site.name not in ours.sites:
            yield from _whole_place(site, link.url)


def _of_url(exit: Exit, site: Site) -> Iterator[tuple[Kind, str]]:
    url = exit.target
    whole = list(_whole_place(site, url))
    if exit.is_lure or site.kind:  # another link is too little to block a registered domain for
        yield from whole
    if len(url) <= LONGEST_URL and (parts := _URL_PARTS.match(url := _without_addresses(url))):
        is_front_page = url[parts.end(1) :] in ("", "/")
        if whole or not is_front_page:
            yield "url", url


def _whole_place(site: Site, url: str) -> Iterator[tuple[Kind, str]]:
    """The most that is the attacker's alone."""
    if site.kind == "ip address":
        yield "ip", site.host.strip("[]")
    elif site.standing != "unknown" or not site.name or _SHARED_ENDPOINT.match(url):
        return
    elif not site.kind and site.name == site.landlord:
        yield "domain", site.name
    elif site.kind == "free hosting" and _is_tenant(site):
        yield "domain", site.host.removeprefix("www.")


def _is_tenant(site: Site) -> bool:
    is_suffix = registrable(f"tenant.{site.host}") == f"tenant.{site.host}"
    return site.name != site.landlord and not is_suffix and not lists.look_up(lists.KIND, site.host)


def _without_addresses(url: str) -> str:
    """Kits put their victim's address in the link. It would stop the URL from matching, and leak to whoever gets it."""
    parts = _URL_PARTS.match(url)
    if not (parts and _has_address(url[parts.end(1) :])):
        return url
    segments = parts[2].split("/")
    kept = next((place for place, segment in enumerate(segments) if _has_address(segment)), None)
    if kept is not None:
        return f"{parts[1]}{'/'.join(segments[:kept])}/"
    query = "&".join(pair for pair in (parts[3] or "").split("&") if not _has_address(pair))
    return parts[1] + parts[2] + (query and f"?{query}") + ("" if _has_address(parts[4] or "") else parts[4] or "")


def _has_address(text: str) -> bool:
    text = unquote(text)
    decoded = (decode_base64(token.encode()).decode("latin-1") for token in _BASE64.findall(text)[:20])
    return bool(_ADDRESS.search(text)) or any(one.isascii() and _ADDRESS.search(one) for one in decoded)
