"""Facts about sites, compiled by tools/compile_lists.py. They hold whole names, since a hash could be collided with."""

from functools import cache
from pathlib import Path

import marisa_trie

VISITED = Path(__file__).with_name("visited.marisa")  # of `host_key`s
FACTS = Path(__file__).with_name("facts.marisa")  # of "TOPIC KEY VALUE"
IMITATED = Path(__file__).with_name("imitated.json")
KIND, NAME, OWNER = "k", "n", "o"  # a domain's kinds, a brand name's sites, and the brands that have a site


@cache
def _open(path: Path) -> marisa_trie.Trie:
    trie = marisa_trie.Trie()
    trie.mmap(str(path))
    return trie


def host_key(host: str) -> str:
    """Backwards, so that the hosts of a site share a prefix."""
    return ".".join(reversed(host.removeprefix("www.").split("."))) + "."


def is_visited(host: str) -> bool:
    return host_key(host) in _open(VISITED)


def has_visited_host(site: str) -> bool:
    return next(_open(VISITED).iterkeys(host_key(site)), None) is not None


def look_up(topic: str, key: str) -> frozenset[str]:
    prefix = f"{topic} {key} "
    return frozenset([fact.removeprefix(prefix) for fact in _open(FACTS).keys(prefix)])
