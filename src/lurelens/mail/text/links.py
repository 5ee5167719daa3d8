"""URLs: finding them, and reading their host as a browser would. Never fetching."""

import re
from urllib.parse import unquote

from lurelens.mail.message import Link
from lurelens.mail.text.gateways import unwrap_once

UNWRAP_DEPTH = 5

_BARE_URL = re.compile(r"""(?:[hH][tT][tT][pP][sS]?://|www\.(?=\w))[^\s<>"]+""")
# Browsers take backslashes for slashes, any number of them, and the host from after the last @.
_HOST = re.compile(r"(?:(?:https?|ftp):[/\\]*|[/\\]{2,})(?:[^/\\?#]*@)?(\[[^\]/]*\]|[^/\\?#:]*)", re.I)
_IGNORED_IN_URLS = re.compile("[\t\r\n]")
_ACTIVE_SCHEMES = ("javascript:", "data:", "file:", "vbscript:")


def host_of(url: str) -> str:
    match = _HOST.match(url)
    return unquote(match[1]).lower().rstrip(". ") if match else ""


def make_link(target: str, text: str = "") -> Link | None:
    """The link that clicking `target` follows; None for one that leads nowhere on the web, like `mailto:` or `#`."""
    url = _IGNORED_IN_URLS.sub("", target).strip()
    if url[:4].lower() == "www.":
        url = "http://" + url
    host = host_of(url)
    if not host:
        return Link(url, "", text) if url[:11].lower().startswith(_ACTIVE_SCHEMES) else None
    for _ in range(UNWRAP_DEPTH):
        inner = unwrap_once(url, host)
        if not host_of(inner):
            break
        url, host = inner, host_of(inner)
    return Link(url, host, text)


def find_links(text: str) -> list[Link]:
    """The URLs written out in a text."""
    if "://" not in text and "www." not in text:
        return []
    urls = dict.fromkeys(url.rstrip(".,;:!?)]}'*") for url in _BARE_URL.findall(text))
    return [link for url in urls if (link := make_link(url))]
