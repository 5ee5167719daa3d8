"""What an organisation tells the judge about itself. signals/profile_file.py reads and writes it."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import NamedTuple

from lurelens.mail.mime.addresses import split_address
from lurelens.signals.brands import Brand, Brands
from lurelens.signals.lookalikes import GuardedDomains
from lurelens.signals.names import skeleton, words_of
from lurelens.signals.suffixes import label_of, parents_of, registrable


class Person(NamedTuple):
    name: frozenset[str]  # the skeletons of its words
    has_one_name: bool
    address: str


@dataclass(frozen=True)
class Profile:
    domains: frozenset[str] = frozenset()
    people: frozenset[str] = frozenset()  # "Name <address>"
    partners: frozenset[str] = frozenset()
    correspondents: frozenset[str] = frozenset()  # this and the next two hold addresses and domains
    allow: frozenset[str] = frozenset()
    block: frozenset[str] = frozenset()
    brands: frozenset[str] = frozenset()
    banners: frozenset[str] = frozenset()
    trust_auth: frozenset[str] = frozenset()
    gateways: frozenset[str] = frozenset()
    thresholds: dict[str, float] = field(default_factory=dict, hash=False)

    def __repr__(self) -> str:
        """The same in every process, so that a resumed scan can tell whether its profile has changed."""
        values = (getattr(self, key.name) for key in fields(self))
        return repr([sorted(value.items() if isinstance(value, dict) else value) for value in values])

    @cached_property
    def people_by_word(self) -> dict[str, list[Person]]:
        """Each under one word of their name."""
        people: dict[str, list[Person]] = {}
        for person in map(split_address, self.people):
            if words := set(words_of(person.name)):
                name = frozenset(map(skeleton, words))
                people.setdefault(min(name), []).append(Person(name, len(words) == 1, person.text))
        return people

    @cached_property
    def own_brands(self) -> Brands:
        """The named ones, and the name in each of our domains."""
        sites = frozenset(filter(None, map(registrable, self.domains)))
        labels = (Brand(label_of(site), sites, is_everyday=True) for site in sorted(sites))
        return Brands([*labels, *(Brand(name, sites) for name in sorted(self.brands))])

    @cached_property
    def guarded_domains(self) -> GuardedDomains:
        """Those that nobody else should resemble."""
        domains = (*sorted(self.domains), *sorted(self.partners))
        return GuardedDomains(registrable(domain) or domain for domain in domains)

    @cached_property
    def banner_words(self) -> tuple[str, ...]:
        return tuple(" ".join(words_of(banner)) for banner in self.banners)

    def is_ours(self, host: str) -> bool:
        return holds(self.domains, host)

    def is_ours_or_a_partners(self, host: str) -> bool:
        return holds(self.domains, host) or holds(self.partners, host)


def holds(entries: frozenset[str], host: str, address: str = "") -> bool:
    """Whether the entries have this address, or the host or a domain above it."""
    return bool(entries) and (address in entries or not entries.isdisjoint(parents_of(host)))
