"""Which part of a host name somebody registered."""

import re
from collections import defaultdict
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from publicsuffixlist import PSLFILE, PublicSuffixList

_IP_ADDRESS = re.compile(r"\[.*\]|(?:0x[0-9a-f]*|\d+)(?:\.(?:0x[0-9a-f]*|\d+)){0,3}")
_HOST_NAME = re.compile(r"[\w-]{1,63}(?:\.[\w-]{1,63}){1,40}")
_RULE = re.compile(r"\n([^\s/]+)")
_RESERVED_SUFFIXES = ("example", "test")  # RFC 2606: documentation and tests


@cache
def _rules() -> dict[str, tuple[list[str], list[str]]]:
    """By top-level domain: ICANN's rules, and the private ones."""
    rules: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for section, text in enumerate(Path(PSLFILE).read_text("utf-8").split("// ===END ICANN DOMAINS===")):
        for rule in _RULE.findall(text):
            rules[rule.rpartition(".")[2]][section].append(rule)
    return dict(rules)


@lru_cache(maxsize=1024)
def _suffixes(top_level: str, only_icann: bool) -> PublicSuffixList:
    """Only the rules under one top-level domain, since the whole list is slow to load."""
    icann, private = _rules().get(top_level, ([], []))
    return PublicSuffixList(icann if only_icann else icann + private, accept_unknown=False, accept_encoded_idn=False)


@lru_cache(maxsize=8192)
def registrable(host: str, only_icann: bool = False) -> str:
    """The domain that someone registered, or "" when the host has none.

    That is `x.firebaseapp.com`, which is nobody's but x's; with `only_icann` it is its landlord, `firebaseapp.com`.
    """
    if not _HOST_NAME.fullmatch(host) or is_ip_address(host):
        return ""
    suffix = host.rpartition(".")[2]
    if suffix in _RESERVED_SUFFIXES or suffix.startswith("xn--"):
        return ".".join(host.split(".")[-2:])
    if site := _suffixes(suffix.lower(), only_icann).privatesuffix(host):
        return site
    return host if not only_icann and registrable(host, True) else ""  # a landlord's own host


def label_of(site: str) -> str:
    """The name in a site: `shop` in `shop.co.uk`."""
    return site.partition(".")[0]


def is_ip_address(host: str) -> bool:
    return _IP_ADDRESS.fullmatch(host) is not None


def parents_of(host: str) -> list[str]:
    """The host and each domain above it, longest first."""
    labels = host.split(".")[-8:]
    return [".".join(labels[start:]) for start in range(len(labels) - 1)]


@lru_cache(maxsize=64)
def unicode_host(host: str) -> str:
    if "xn--" in host:
        with suppress(UnicodeError):
            return host[:253].encode("ascii").decode("idna")
    return host
