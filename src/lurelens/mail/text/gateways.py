"""Links that the recipient's gateway, or a search engine, has rewritten."""

import re
from base64 import urlsafe_b64decode
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from lurelens.mail.text.decoding import decode_base64

_PROOFPOINT_3 = re.compile(r"/v3/__(.+?)__;([\w-]*)", re.S | re.A)
_RUN_LENGTHS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
_PATH = re.compile(r"[^/]*//[^/?#]*([^?#]*)")


def _parameter(url: str, *names: str) -> str:
    """Empty if the link gives several: the gateway might follow another than we would."""
    pairs = (pair.partition("=") for pair in url.partition("#")[0].partition("?")[2].split("&"))
    values = {value for name, _, value in pairs if name.lower() in names}
    return values.pop() if len(values) == 1 else ""


def _path(url: str) -> str:
    return match[1] if (match := _PATH.match(url)) else ""


def _in_query(*names: str) -> Callable[[str], str]:
    return lambda url: unquote(_parameter(url, *names))


def _google(url: str) -> str:
    return unquote(_parameter(url, "q", "url")) if _path(url) == "/url" else ""


def _cisco(url: str) -> str:
    return unquote(_path(url).rpartition("/")[2])


def _sophos(url: str) -> str:
    encoded = unquote(_parameter(url, "u")).replace("-", "+").replace("_", "/")
    return decode_base64(encoded.encode()).decode(errors="replace")


def _proofpoint(url: str) -> str:
    if _path(url) == "/v2/url":
        return unquote(_parameter(url, "u").replace("-", "%").replace("_", "/"))
    if _path(url).startswith("/v3/__") and (match := _PROOFPOINT_3.match(url, url.index("/v3/__"))):
        return _restore_proofpoint(re.sub(r"^(\w+:/)(?!/)", r"\1/", match[1]), match[2])
    return unquote(_parameter(url, "u"))


def _restore_proofpoint(url: str, encoded: str) -> str:
    """Version 3 moves special characters to the end, leaving `*` for one and `**X` for a run."""
    if len(encoded) % 4 == 1:
        return url
    removed = iter(urlsafe_b64decode(encoded + "==").decode(errors="replace"))

    def restore(marker: re.Match[str]) -> str:
        count = _RUN_LENGTHS.index(marker[1]) + 2 if marker[1] else 1
        return "".join(next(removed, "") for _ in range(count))

    return re.sub(r"\*(?:\*([A-Za-z0-9_-]))?", restore, url)


class Gateway(NamedTuple):
    hosts: str  # a pattern for the domain, or for the end of the host
    target: Callable[[str], str] | None = None  # None when the link does not hold its target


GATEWAYS = {
    "safelinks": Gateway(
        r"safelinks\.protection\.(?:outlook\.com|office365\.us|partner\.outlook\.cn|outlook\.cn)", _in_query("url")
    ),
    "proofpoint": Gateway(r"urldefense\.(?:proofpoint\.com|com|us)", _proofpoint),
    "barracuda": Gateway(r"linkprotect\.cudasvc\.com", _in_query("a")),
    "cisco": Gateway(r"secure-web\.cisco\.com", _cisco),
    "sophos": Gateway(r"protection\.sophos\.com", _sophos),
    "trendmicro": Gateway(r"(?:[\w-]*(?:ctp|urlprotect|check)|tmes|hes)\.trendmicro\.(?:com|eu)", _in_query("url")),
    "edgepilot": Gateway(r"link\.edgepilot\.com", _in_query("u")),
    "mimecast": Gateway(r"mimecastprotect\.com|protect-\w+\.mimecast(?:-offshore)?\.com"),
}
_GATEWAY_HOST = re.compile(
    r"(?:^|\.)(?:" + "|".join(f"(?P<{name}>{gateway.hosts})" for name, gateway in GATEWAYS.items()) + ")$"
)
_GOOGLE_HOST = re.compile(r"(?:www\.)?google\.(?:com|(?:com?\.)?[a-z]{2})")


@lru_cache(maxsize=8192)
def gateway_at(host: str) -> str | None:
    """The name of the gateway that this host belongs to."""
    return match.lastgroup if (match := _GATEWAY_HOST.search(host[-253:])) else None


def unwrap_once(url: str, host: str) -> str:
    """The link inside this one; empty if there is none."""
    if (name := gateway_at(host)) and (target := GATEWAYS[name].target):
        return target(url)
    return _google(url) if "google." in host and _GOOGLE_HOST.fullmatch(host) else ""


def stated_host(url: str) -> str:
    """Where an opaque link says that it leads. Anyone can write this."""
    return unquote(_parameter(url, "domain")).lower()[:253]
