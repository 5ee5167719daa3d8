"""Refusing HTML whose tree would cost far more than its size, before the tree is built."""

import re
from collections import Counter

from lurelens.errors import UnreadableError
from lurelens.mail import limits
from lurelens.mail.limits import Budget

_ELEMENT_BYTES = 200  # of memory, without its attributes
_COPIED_BYTES = 100_000_000

_ATTRIBUTE = r"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?"""
_CROWDED_TAG = re.compile(rf"<[a-zA-Z][^\s/>]*+(?:{_ATTRIBUTE}){{0,{limits.HTML_ATTRIBUTES}}}+({_ATTRIBUTE})?")
_REST_OF_TAG = r"""(?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?)*+"""
_FORMATTING = "a b big code em font i nobr s small strike strong tt u".split()
# The look ahead only saves time, by passing over end tags, divs and tables.
_FORMATTING_TAG = re.compile(rf"<(?=[^/dt]|t[tT])((?i:{'|'.join(_FORMATTING)})(?=[\s/>]){_REST_OF_TAG})")
_TAG = re.compile(rf"<!--.*?(?:-->|\Z)|<(/?)([a-zA-Z][^\s/>]*+)({_REST_OF_TAG})", re.S)
_CLOSE_THEMSELVES = frozenset("area base br col hr img input link meta wbr p li dd dt td th tr option".split())


def check_size(html: str, tags: int, budget: Budget) -> None:
    """The parser passes over the open elements for each tag, and copies unclosed formatting into each block."""
    budget.spend("HTML tags", tags, limits.HTML_TAGS)
    # Each attribute is compared with all before it.
    if len(html) > 200_000 and any(_CROWDED_TAG.findall(html)):
        raise UnreadableError(f"over the limit of {limits.HTML_ATTRIBUTES:,} attributes in an HTML tag")
    if tags * (len(html) + tags * _ELEMENT_BYTES // 4) < _COPIED_BYTES:
        return
    if tags > 10_000 or tags * _most_formatting(html) > _COPIED_BYTES:
        _follow_nesting(html, budget)


def _most_formatting(html: str) -> int:
    """The bytes that could be open at once: one link, and three of each other tag."""
    link = others = 0
    for tag, count in Counter(_FORMATTING_TAG.findall(html)).items():
        if tag[0] in "aA":
            link = max(link, len(tag))
        else:
            others += min(count, 3) * (len(tag) + _ELEMENT_BYTES)
    return link + others


def _follow_nesting(html: str, budget: Budget) -> None:
    open_tags: dict[str, list[int]] = {}
    depth = formatting = steps = copied = 0
    for is_end, name, attributes in _TAG.findall(html):
        name = name.lower()
        sizes = open_tags.setdefault(name, [])
        if sizes and (is_end or name == "a"):
            depth -= 1
            formatting -= sizes.pop()
        if name and not is_end and name not in _CLOSE_THEMSELVES:
            sizes.append(len(attributes) + _ELEMENT_BYTES if name in _FORMATTING else 0)
            depth += 1
            formatting += sizes[-1]
        steps += depth
        copied += formatting if name not in _FORMATTING else 0
    budget.spend("steps to parse deeply nested HTML", steps + copied, limits.HTML_WORK)
