"""What the lists say of a host: whose site it is, and what kind of place."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from lurelens.mail.text.gateways import gateway_at
from lurelens.signals import lists
from lurelens.signals.suffixes import is_ip_address, parents_of, registrable

Standing = Literal["listed", "visited", "unknown"]  # a listed brand's or trusted sender's; widely visited; neither
Kind = Literal["", "ip address", "gateway", "bulk mailer", "messenger", "shortener", "free hosting", "shared files"]

# Sold for next to nothing, and mostly to people who need a new domain every week.
CHEAP_SUFFIXES = frozenset(
    "xyz top icu click site online cfd sbs bond buzz cyou rest monster quest beauty hair skin lol fun space website "
    "vip win loan best cam tk ml ga cf gq su pw autos boats mom pics shop work ink cc live garden cv bar".split()
)
_GOVERNMENT = re.compile(r"\.(?:gov|mil|(?:gov|gob|gouv|go|gc)\.[a-z]{2})$")
_GATEWAY_TO_IPFS = re.compile(r"(?:^|[.-])ipfs[.-]")
_FREE_MAIL = "free-mail"
_FOR_EVERYONE = frozenset(("user-files", "user-pages", "user-subdomains"))


class Site(NamedTuple):
    host: str
    name: str  # the domain that its holder registered or was given; empty when there is none
    landlord: str  # the registered domain above it, when anyone can have a name there; else the name again
    standing: Standing
    kind: Kind
    has_free_mailboxes: bool
    carries_user_text: bool  # its mail passes on what its users write
    owners: frozenset[str]  # the listed brands that have it

    @property
    def is_known(self) -> bool:
        """Whether a link there leads to the site's own pages. Any other host of a visited site may be rented out."""
        if self.kind or self.standing == "unknown":
            return False
        return self.host.removeprefix("www.") == self.name or lists.is_visited(self.host)

    def has_same_owner(self, other: "Site") -> bool:
        return bool(self.name) and (self.name == other.name or not self.owners.isdisjoint(other.owners))


@lru_cache(maxsize=16384)
def site_of(host: str) -> Site:
    name = registrable(host)
    if not name:
        return Site(host, "", "", "unknown", "ip address" if is_ip_address(host) else "", False, False, frozenset())
    landlord = registrable(host, only_icann=True) or name
    kinds_at = {domain: lists.look_up(lists.KIND, domain) for domain in parents_of(host)}
    for domain, its_kinds in kinds_at.items():
        tenant = host.removesuffix(domain).rstrip(".").rpartition(".")[2]
        if "user-subdomains" in its_kinds and tenant not in ("", "www") and name == landlord:
            name = f"{tenant}.{domain}"
    kinds = frozenset().union(*kinds_at.values())
    is_government = _GOVERNMENT.search(name) is not None
    is_tenant = name != landlord and not is_government
    owners = frozenset() if is_tenant else lists.look_up(lists.OWNER, name)
    standing: Standing = "unknown"
    if not is_tenant and (owners or "trusted-sender" in kinds):
        standing = "listed"
    elif is_government or (not is_tenant and lists.has_visited_host(name)):
        standing = "visited"
    return Site(
        host=host,
        name=name,
        landlord=landlord if is_tenant else name,
        standing=standing,
        kind=_kind(host, kinds, is_tenant and not lists.is_visited(host)),
        has_free_mailboxes=_FREE_MAIL in kinds_at.get(host, ()),
        carries_user_text=not kinds.isdisjoint(("sends-for-others", "carries-user-text", "bulk-mailer")),
        owners=owners - {""},
    )


def has_free_mailboxes(host: str) -> bool:
    """Far quicker than `site_of`, for the long lists of a profile."""
    return _FREE_MAIL in lists.look_up(lists.KIND, host)


def _kind(host: str, kinds: frozenset[str], is_tenant: bool) -> Kind:
    if gateway_at(host) or "gateway" in kinds:
        return "gateway"
    if "bulk-mailer" in kinds:
        return "bulk mailer"
    if "messenger" in kinds:
        return "messenger"
    if "shortener" in kinds:
        return "shortener"
    if is_tenant or not kinds.isdisjoint(_FOR_EVERYONE) or _GATEWAY_TO_IPFS.search(host):
        return "shared files" if "office-tool" in kinds else "free hosting"
    return ""
