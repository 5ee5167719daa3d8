"""Brands: who claims to be one, and whose sites are theirs."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

import orjson

from lurelens.signals import lists
from lurelens.signals.names import BAIT_WORDS, GENERIC_WORDS, is_latin, name_key, skeleton, words_of
from lurelens.signals.sites import Site
from lurelens.signals.suffixes import label_of

LONGEST_NAME = 4  # in words


class Brand(NamedTuple):
    name: str
    sites: frozenset[str]
    is_everyday: bool = False  # the name is also a word or a surname
    has_branches: bool = False  # each with a domain of its own

    @property
    def key(self) -> str:
        return self.name.replace(" ", "")

    def may_own(self, site: Site) -> bool:
        """Whether the site is the brand's, or so likely a branch's or a namesake's that nobody should be accused."""
        if site.name in self.sites:
            return True
        label = label_of(site.name).replace("-", "")
        if self.key not in label or site.name != site.landlord:
            return False
        is_branch = self.has_branches and site.name[-3] == "." and label.replace(self.key, "") not in BAIT_WORDS
        return site.standing != "unknown" or (is_branch and BAIT_WORDS.isdisjoint(words_of(site.name)))


class Brands:
    """Some brands, by the forms in which their names are met."""

    def __init__(self, brands: Iterable[Brand]) -> None:
        self.by_name = {" ".join(words_of(brand.name)): brand for brand in brands}
        self.by_key = {name.replace(" ", ""): brand for name, brand in self.by_name.items()}
        self.by_skeleton = {skeleton(key): brand for key, brand in self.by_key.items() if len(key) >= 5}
        self._first_words = frozenset(name.partition(" ")[0] for name in self.by_name)
        self._unspaced = [name for name in self.by_name if not is_latin(name)]

    def claimed_by(self, name: str) -> Brand | None:
        """The brand that a display name or a signature speaks for."""
        words = words_of(name)
        if not name.isascii():
            joined = " ".join(words)
            if inside := next((known for known in self._unspaced if known in joined), None):
                return self.by_name[inside]
            words = words_of("".join(letter if letter < "\u2e80" else " " for letter in joined)) or words
        for start, word in enumerate(words):
            for end in range(start + LONGEST_NAME, start, -1) if word in self._first_words else ():
                brand = self.by_name.get(" ".join(words[start:end]))
                if brand and (not brand.is_everyday or GENERIC_WORDS.issuperset(words[:start] + words[end:])):
                    return brand
        return self.by_skeleton.get(skeleton("".join(word for word in words if word not in GENERIC_WORDS)))


@cache
def well_known() -> Brands:
    """Those that phishing imitates most."""
    return Brands(
        Brand(name.lstrip("?"), frozenset(entry["sites"]), name[0] == "?", entry["has_branches"])
        for entry in orjson.loads(lists.IMITATED.read_bytes())
        for name in entry["names"]
    )


@lru_cache(maxsize=4096)
def listed_brand(name: str) -> Brand | None:
    """The brand of the long list that has just this name. Many are everyday words, so it says less."""
    key = name_key(name)
    sites = lists.look_up(lists.NAME, key) if len(key) >= 4 else None
    return Brand(key, sites) if sites else None
