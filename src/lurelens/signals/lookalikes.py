"""Domains that are made to be mistaken for another."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from lurelens.signals.brands import Brand, well_known
from lurelens.signals.names import BAIT_WORDS, GENERIC_WORDS, skeleton, words_of
from lurelens.signals.sites import Site
from lurelens.signals.suffixes import label_of, unicode_host

_LONG_NAME = 6  # letters; a shorter one is too often inside another by chance, or a slip away
_DOMAIN_INSIDE = re.compile(r"([a-z]{4,})[.-](?:com|co[.-][a-z]{2})[.-]")
_FILLER = re.compile("|".join(sorted((word for word in GENERIC_WORDS if len(word) > 1), key=len, reverse=True)))


@lru_cache(maxsize=8192)
def imitated_brand(site: Site) -> Brand | None:
    if not site.name or site.standing != "unknown" or site.kind in ("gateway", "bulk mailer", "shared files"):
        return None
    brands = well_known()
    # paypal.com.evil.example: the brand's whole domain, as a subdomain
    for name in _DOMAIN_INSIDE.findall(site.host.removesuffix(site.landlord)):
        if name in brands.by_key:
            return brands.by_key[name]
    shown = label_of(unicode_host(site.name))
    words = [word for word in words_of(shown) if not word.isdigit()]
    name = "".join(word for word in words if word not in GENERIC_WORDS)
    # The right spelling alone, under another suffix, may well be the brand's own or a namesake's.
    if (brand := brands.by_skeleton.get(skeleton(name))) and (name not in brands.by_key or not shown.isascii()):
        return brand
    return _with_bait("".join(words), site) or _misspelt(name)


def _with_bait(label: str, site: Site) -> Brand | None:
    """microsoftbilling, dhl-parcel. Brands do register the likes of brand-email, so only some words count."""
    by_key = well_known().by_key
    for cut in range(3, len(label) - 1):
        for name, rest in ((label[:cut], label[cut:]), (label[-cut:], label[:-cut])):
            brand = by_key.get(name)
            if brand and not brand.is_everyday and not brand.may_own(site):
                added = _FILLER.findall(rest)
                if "".join(added) == rest and not BAIT_WORDS.isdisjoint(added):
                    return brand
    return None


def _misspelt(name: str) -> Brand | None:
    """A doubled or swapped letter. Other one-letter changes give too many real words."""
    for place in range(len(name) - 1):
        one, other = name[place], name[place + 1]
        mended = name[:place] + (one if one == other else other + one) + name[place + 2 :]
        if len(mended) >= 6 and (brand := well_known().by_key.get(mended)) and not brand.is_everyday:
            return brand
    return None


def imitated_domain(site: Site, domains: Iterable[str], loosely: bool = True) -> str | None:
    """The one of a few domains that the site resembles. So few can be held to a far looser likeness than all brands."""
    if not site.name or site.standing != "unknown" or site.kind in ("gateway", "bulk mailer", "shared files"):
        return None
    words = words_of(label_of(unicode_host(site.name)))
    subdomains = "." + site.host.removesuffix(site.name).replace("-", ".")
    for domain in domains:
        own_words = words_of(label_of(unicode_host(domain)))
        if site.name != site.landlord and words == own_words and site.kind != "free hosting":
            continue  # their own place at a service
        if (
            f".{domain.replace('-', '.')}." in subdomains
            or _resembles(words, own_words, loosely)
            or _resembles(list(map(skeleton, words)), list(map(skeleton, own_words)), loosely)
        ):
            return domain
    return None


class GuardedDomains:
    """`imitated_domain` for thousands of domains. A site is compared only with those that share a mark with it."""

    def __init__(self, domains: Iterable[str] = ()) -> None:
        self.domains: list[str] = []
        self._places: dict[str, list[int]] = defaultdict(list)
        for domain in domains:
            self.add(domain)

    def add(self, domain: str) -> None:
        for mark in {*_marks(domain), label_of(domain.replace("-", "."))}:
            self._places[mark].append(len(self.domains))
        self.domains.append(domain)

    def imitated_by(self, site: Site) -> str | None:
        if site.standing != "unknown":
            return None
        marks = {*_marks(site.name), *site.host.removesuffix(site.name).replace("-", ".").split(".")}
        places = {place for mark in marks & self._places.keys() for place in self._places[mark]}
        return imitated_domain(site, [self.domains[place] for place in sorted(places)])


def _marks(domain: str) -> Iterator[str]:
    """Two domains of which one `_resembles` the other have one of these in common."""
    spelt = tuple(words_of(label_of(unicode_host(domain))))
    for words in {spelt, tuple(map(skeleton, spelt))}:
        label = "".join(words)
        yield from (label[start : start + _LONG_NAME] for start in range(len(label) - _LONG_NAME + 1))
        for name in {label, *words}:
            yield from _less_a_letter(name) if len(name) >= _LONG_NAME else [name]


def _resembles(words: list[str], own_words: list[str], loosely: bool) -> bool:
    """With `loosely`, sharing the first of several words is enough."""
    label, own = "".join(words), "".join(own_words)
    if label == own or (len(own) >= 4 and own in words):
        return True
    if loosely and len(own_words) > 1 and len(own_words[0]) >= 5 and words[:1] == own_words[:1]:
        return True
    return len(own) >= _LONG_NAME and (own in label or any(_is_one_slip_apart(name, own) for name in (label, *words)))


def _is_one_slip_apart(one: str, other: str) -> bool:
    """A letter added, dropped, changed or moved."""
    return abs(len(one) - len(other)) <= 1 and not _less_a_letter(one).isdisjoint(_less_a_letter(other))


def _less_a_letter(name: str) -> set[str]:
    return {name, *(name[:place] + name[place + 1 :] for place in range(len(name)))}
