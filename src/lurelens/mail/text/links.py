"""URLs: finding them, reading their host as a browser would, and unwrapping gateways' rewrites. Never fetching."""

import re
from base64 import urlsafe_b64decode
from urllib.parse import unquote

from lurelens.mail.message import Link

UNWRAP_DEPTH = 5

_BARE_URL = re.compile(r"""(?:[hH][tT][tT][pP][sS]?://|www\.(?=\w))[^\s<>"]+""")
# Browsers take backslashes for slashes, any number of them, and the host from after the last @.
_HOST = re.compile(r"(?:(?:https?|ftp):[/\\]*|[/\\]{2,})(?:[^/\\?#]*@)?(\[[^\]/]*\]|[^/\\?#:]*)", re.I)
_IGNORED_IN_URLS = re.compile("[\t\r\n]")
_ACTIVE_SCHEMES = ("javascript:", "data:", "file:", "vbscript:")
_QUERY_WRAPPERS = re.compile(
    r"(?:https?://[\w.-]+\.safelinks\.protection\.(?:outlook\.com|office365\.us)/[^?]*\?(?:[^#]*?&)??url="
    r"|https?://(?:www\.)?google\.(?:com?\.)?[a-z]{2,3}/url\?(?:[^#]*?&)??(?:q|url)="
    r"|https?://linkprotect\.cudasvc\.com/url\?(?:[^#]*?&)??a="
    r"|https?://urldefense\.(?:proofpoint\.)?com/v1/url\?(?:[^#]*?&)??u=)([^&#]+)",
    re.I,
)
_PROOFPOINT_2 = re.compile(r"https?://urldefense\.(?:proofpoint\.)?com/v2/url\?(?:[^#]*?&)??u=([^&#]+)", re.I)
_PROOFPOINT_3 = re.compile(r"https?://urldefense\.(?:proofpoint\.)?(?:com|us)/v3/__(.+?)__;([\w-]*)", re.I | re.A)
_RUN_LENGTHS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
_WRAPPER_HOSTS = re.compile("safelinks|urldefense|google|cudasvc")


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
        inner = _unwrap_once(url) if _WRAPPER_HOSTS.search(host) else ""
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


def _unwrap_once(url: str) -> str:
    if match := _QUERY_WRAPPERS.match(url):
        return unquote(match[1])
    if match := _PROOFPOINT_2.match(url):
        return unquote(match[1].replace("-", "%").replace("_", "/"))
    if match := _PROOFPOINT_3.match(url):
        return _restore_proofpoint(re.sub(r"^(\w+:/)(?!/)", r"\1/", match[1]), match[2])
    return ""


def _restore_proofpoint(url: str, encoded: str) -> str:
    """Version 3 moves special characters to the end, leaving `*` for one and `**X` for a run."""
    if len(encoded) % 4 == 1:
        return url
    removed = iter(urlsafe_b64decode(encoded + "==").decode(errors="replace"))

    def restore(marker: re.Match[str]) -> str:
        count = _RUN_LENGTHS.index(marker[1]) + 2 if marker[1] else 1
        return "".join(next(removed, "") for _ in range(count))

    return re.sub(r"\*(?:\*([A-Za-z0-9_-]))?", restore, url)
