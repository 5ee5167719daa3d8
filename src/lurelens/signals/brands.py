"""Well-known brands: who claims to be one, who is one, and whose domain only looks like one."""

import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from lurelens.mail.text.disguise import TO_LATIN
from lurelens.mail.text.folding import fold
from lurelens.signals.domains import FREE_MAIL, owner, registrable

# Words that say what a sender does, not who it is.
GENERIC_WORDS = frozenset(
    "the de do da van der team teams support service services customer customers care help helpdesk desk "
    "security secure alert alerts notice notification notifications account accounts admin administrator "
    "billing payment payments mail email webmail online bank banking banco wallet info no reply noreply "
    "update updates delivery express parcel package rewards reward department dept center centre official "
    "inc ltd llc gmbh com id pay login verify verification signin kundenservice kundendienst sicherheit "
    "konto paket zustellung klantenservice bezorging pakket equipe equipo suporte soporte atendimento "
    "servico servicio seguranca seguridad securite client cliente clientes compte conta cuenta livraison "
    "colis entrega aviso".split()
)
_THROWAWAY_SUFFIXES = frozenset(("tk", "ml", "ga", "cf", "gq", "cc", "ws", "pw", "su"))
_OWN_SUFFIX = re.compile(r"com|(?:com?\.)?[a-z]{2}")
_CONFUSED = (("rn", "m"), ("vv", "w"), ("0", "o"), ("1", "l"), ("i", "l"), ("3", "e"), ("5", "s"), ("4", "a"))
_WORDS = re.compile(r"[^\W_]+")


class Brand(NamedTuple):
    name: str
    domains: frozenset[str]

    def owns(self, domain: str) -> bool:
        name, _, suffix = domain.partition(".")
        return (
            domain in self.domains
            or suffix == self.name  # its own top-level domain
            or (
                name in self.domains and _OWN_SUFFIX.fullmatch(suffix) is not None and suffix not in _THROWAWAY_SUFFIXES
            )
        )


def words_of(text: str) -> list[str]:
    return _WORDS.findall(fold(text.translate(TO_LATIN) if not text.isascii() else text))


def _skeleton(name: str) -> str:
    for twin, letter in _CONFUSED:
        name = name.replace(twin, letter)
    return name


def _load() -> tuple[dict[str, Brand], frozenset[str]]:
    brands, everyday = {}, set()
    for line in Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines():
        if line[0] != "#":
            names, _, domains = line.partition(":")
            for name in names.split("|"):
                brands[name.lstrip("?")] = Brand(name.lstrip("?"), frozenset(domains.split()))
                if name[0] == "?":
                    everyday.add(name[1:])
    return brands, frozenset(everyday)


_BRANDS, _EVERYDAY = _load()
_BY_SKELETON = {_skeleton(name.replace(" ", "")): brand for name, brand in _BRANDS.items() if len(name) >= 5}
_FIRST_WORDS = frozenset(name.split()[0] for name in _BRANDS)


def claimed_brand(name: str) -> Brand | None:
    """The brand that a display name or a signature speaks for."""
    words = words_of(name)
    for start, word in enumerate(words):
        if word not in _FIRST_WORDS:
            continue
        for end in (start + 3, start + 2, start + 1):
            phrase = " ".join(words[start:end])
            if phrase in _BRANDS and (phrase not in _EVERYDAY or GENERIC_WORDS.issuperset(words[:start] + words[end:])):
                return _BRANDS[phrase]
    return _BY_SKELETON.get(_skeleton("".join(word for word in words if word not in GENERIC_WORDS)))


@lru_cache(maxsize=4096)
def brand_of(domain: str) -> Brand | None:
    """The brand whose own domain this is. A free mailbox there is anybody's."""
    return (
        None
        if owner(domain) in FREE_MAIL
        else next((b for b in _BY_DOMAIN.get(owner(domain), ()) if b.owns(domain)), None)
    )


_BY_DOMAIN: dict[str, list[Brand]] = {}
for _brand in _BRANDS.values():
    for _domain in _brand.domains:
        _BY_DOMAIN.setdefault(owner(_domain), []).append(_brand)


def unicode_host(host: str) -> str:
    if "xn--" in host:
        with suppress(UnicodeError):
            return host[:253].encode("ascii").decode("idna")
    return host


@lru_cache(maxsize=8192)
def imitated_brand(host: str) -> Brand | None:
    """The brand that a host's name is made to be mistaken for."""
    domain = registrable(host)
    if not domain or brand_of(domain) or owner(domain) in FREE_MAIL:
        return None
    # paypal.com.evil.example: the brand's whole domain, as a subdomain
    for name in re.findall(r"([a-z]{4,})[.-]com[.-]", host.removesuffix(domain)):
        if name in _BRANDS:
            return _BRANDS[name]
    words = words_of(owner(unicode_host(domain)))
    rest = [word for word in words if word not in GENERIC_WORDS and not word.isdigit()]
    name = "".join(rest)
    if brand := _BY_SKELETON.get(_skeleton(name)):
        # The right spelling alone, under another suffix, may well be the brand's own or a namesake's.
        is_respelt = name != brand.name.replace(" ", "") or not unicode_host(domain).isascii()
        return brand if is_respelt or (len(rest) < len(words) and brand.name not in _EVERYDAY) else None
    if name in _BRANDS and name not in _EVERYDAY and len(rest) < len(words):
        return _BRANDS[name]
    # A doubled or swapped letter. Other one-letter changes give too many real words.
    for place in range(len(name) - 1) if len(name) >= 6 else ():
        one, other = name[place], name[place + 1]
        mended = name[:place] + (one if one == other else other + one) + name[place + 2 :]
        if len(mended) >= 6 and mended in _BRANDS and mended not in _EVERYDAY:
            return _BRANDS[mended]
    return None
