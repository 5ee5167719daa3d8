"""Which part of a host name somebody registered."""

import re
from contextlib import suppress
from functools import cache, lru_cache

from publicsuffixlist import PublicSuffixList

_IP_ADDRESS = re.compile(r"\[.*\]|(?:0x[0-9a-f]*|\d+)(?:\.(?:0x[0-9a-f]*|\d+)){0,3}")
_HOST_NAME = re.compile(r"[\w-]{1,63}(?:\.[\w-]{1,63}){1,40}")
_RESERVED_SUFFIXES = ("example", "test")  # RFC 2606: documentation and tests


@cache
def _suffixes(only_icann: bool) -> PublicSuffixList:
    return PublicSuffixList(accept_unknown=False, accept_encoded_idn=False, only_icann=only_icann)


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
    if site := _suffixes(only_icann).privatesuffix(host):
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
