"""CSS syntax: a stylesheet's blocks, and a style's declarations in full."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from lurelens.mail import limits

if TYPE_CHECKING:
    from tinycss2.ast import Declaration

Conditions = tuple[str, ...]  # the at-rules around a block, in lower case

_LONG_NUMBER = re.compile(r"(\d{100})\d+")
_COMMENT = r"/\*.*?(?:\*/|\Z)"
_STRING = r""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?"""
_COMMENT_OR_STRING = re.compile(rf"{_COMMENT}|({_STRING})", re.S)
_UP_TO_BRACE = re.compile(rf"""((?:[^{{}}"'\\]++|{_STRING}|\\.?)*+)([{{}}]|\Z)""", re.S)


def parse_declarations(style: str) -> Iterator[tuple[str, str, bool]]:
    """Each one's name and value in lower case, and whether it is important. Slow."""
    from tinycss2 import serialize

    for found in _parse_fully(style):
        with suppress(RecursionError):  # no valid value nests that deep
            yield found.lower_name, serialize(found.value).strip().lower(), found.important


def _parse_fully(style: str) -> list["Declaration"]:
    from tinycss2 import parse_declaration_list  # slow to import, and few styles need it

    limits.enforce(len(style), limits.STYLE_CHARACTERS, "characters in a style")
    style = _LONG_NUMBER.sub(r"\1", style)  # Python refuses to read one with thousands of digits
    found = parse_declaration_list(style, skip_comments=True, skip_whitespace=True)
    return [one for one in found if one.type == "declaration"]


def parse_stylesheet(css: str, media: str = "") -> Iterator[tuple[Conditions, str, str]]:
    """Each block's conditions, selectors and style. `media` is the attribute of the style element."""
    if "/*" in css:
        css = _COMMENT_OR_STRING.sub(r"\1", css)
    conditions: Conditions = (f"@media {media.lower()}",) if media.strip() else ()
    open_blocks: list[tuple[str, Conditions]] = []
    for text, brace in _UP_TO_BRACE.findall(css.replace("<!--", "").replace("-->", "")):
        if brace == "{":
            prelude = text.rpartition(";")[2].strip()
            open_blocks.append((prelude, conditions))
            if len(open_blocks) > 2:
                limits.enforce(len(open_blocks), 1000, "levels of nested style rules")
            if prelude[:1] == "@":
                conditions = (*conditions[:10], prelude.lower()[:500])
        elif open_blocks:
            prelude, conditions = open_blocks.pop()
            if prelude[:1] != "@":
                yield conditions, prelude, text


def strings_in(style: str) -> str:
    """The text of a style's `content` property, in its own letter case."""
    values = [found.value for found in _parse_fully(style) if found.lower_name == "content"]
    return "".join(token.value for value in values for token in value if token.type == "string")
