"""Compiles the lists of sites that the package ships. src/lurelens/signals/lists/README.md names their sources.

    python tools/compile_lists.py FOLDER

FOLDER holds visited-hosts.txt.gz, brands.tsv.gz (name, hosts) and kinds.tsv.gz (domain, kind).
"""

import csv
import gzip
import re
import sys
import tomllib
from collections import defaultdict
from pathlib import Path

import marisa_trie
import orjson

from lurelens.signals import lists
from lurelens.signals.names import name_key
from lurelens.signals.suffixes import registrable

OURS = Path(__file__).with_name("lists")
MOST_BRANDS_AT_A_SITE = 40  # more than that is a host of many firms' pages
# Brands list their pages on these too.
SOCIAL = {"facebook.com", "instagram.com", "twitter.com", "x.com", "vk.com", "youtube.com", "linkedin.com"}


def read_table(path):
    with gzip.open(path, "rt", encoding="utf-8", newline="") as table:
        return list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))


def read_kinds(folder):
    kinds = defaultdict(set)
    for row in read_table(folder / "kinds.tsv.gz"):
        kinds[row["domain"].lower()].add(row["kind"])
    for kind, domains in tomllib.loads((OURS / "kinds.toml").read_text("utf-8")).items():
        for domain in domains.split():
            kinds[domain].add(kind)
    return kinds


def read_brands(folder, kinds):
    """Each brand's name and sites. A page on somebody else's site does not make that site the brand's."""
    brands = []
    for row in read_table(folder / "brands.tsv.gz"):
        name = name_key(re.sub(r"\[.*\]|\(.*\)", "", row["name"]))
        sites = set(filter(None, map(registrable, row["hosts"].lower().split())))
        shared = {site for site in sites if site in SOCIAL or kinds.get(site, set()) - {"trusted-sender"}}
        brands.append((name, sites - {site for site in shared if site.partition(".")[0] not in name}))
    owners = defaultdict(set)
    for name, sites in brands:
        for site in sites:
            owners[site].add(name)
    crowded = {site for site, names in owners.items() if len(names) > MOST_BRANDS_AT_A_SITE}
    return [(name, sites - crowded) for name, sites in brands if sites - crowded]


def read_imitated(brands):
    imitated = []
    for line in (OURS / "imitated.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            names, _, domains = line.partition(":")
            own = domains.lstrip("+").split()
            keys = {name_key(name) for name in names.split("|")}
            listed = (sites for name, sites in brands if own[0] in sites and any(key in name for key in keys))
            imitated.append(
                {"names": names.split("|"), "sites": sorted(set(own).union(*listed)), "has_branches": "+" in domains}
            )
    return imitated


def main(folder):
    with gzip.open(folder / "visited-hosts.txt.gz", "rt") as hosts:
        marisa_trie.Trie(map(lists.host_key, map(str.strip, hosts)), num_tries=8).save(str(lists.VISITED))
    kinds = read_kinds(folder)
    brands = read_brands(folder, kinds)
    imitated = read_imitated(brands)
    facts = {f"{lists.KIND} {domain} {kind}" for domain, its_kinds in kinds.items() for kind in its_kinds}
    facts |= {f"{lists.NAME} {name} {site}" for name, sites in brands if name for site in sites}
    for number, sites in enumerate([sites for _, sites in brands] + [brand["sites"] for brand in imitated]):
        # Most brands have one site, which needs no number to tie it to others.
        facts |= {f"{lists.OWNER} {site} {number if len(sites) > 1 else ''}" for site in sites}
    marisa_trie.Trie(sorted(facts)).save(str(lists.FACTS))
    lists.IMITATED.write_bytes(b"[\n" + b",\n".join(map(orjson.dumps, imitated)) + b"\n]\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
