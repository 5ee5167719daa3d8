"""CSS syntax: the declarations and rules that bear on whether text is seen."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import tinycss2
from tinycss2.ast import Declaration

from lurelens.mail import limits

Declarations = tuple[tuple[str, str], ...]  # in order; the name of an important one starts with "!"

_PROPERTIES = (
    r"display|visibility|opacity|font(?:-size)?|color|background(?:-color|-image)?|overflow(?:-[xy])?"
    r"|(?:max-)?(?:height|width)|position|left|top|right|text-indent|transform|clip(?:-path)?|mso-hide|float"
    r"|-webkit-text-fill-color|unicode-bidi|direction|content(?:-visibility)?|margin-left|scale|zoom|filter|--[\w-]{1,100}"
)
_PROPERTY = re.compile(_PROPERTIES)
_DECLARATION = re.compile(rf";[ \t\r\n\f]*+({_PROPERTIES})[ \t\r\n\f]*+:([^;!]*+)(?:(!)\s*+important\s*+)?(?![^;])")
_URL = re.compile(r"""url\((?:[^\s"'()\\]*+|"[^"\\\n]*+"|'[^'\\\n]*+')\)""", re.I)
# With no escapes or comments, and nothing odd inside quotes or brackets, each semicolon ends a declaration.
_ORDINARY = re.compile(r"""(?:[^'"\\(\[{/]++|'[^'\\;\n]*+'|"[^"\\;\n]*+"|\([^'"\\(\[{;)*]*+\)|/(?!\*))*+""")
_LONG_NUMBER = re.compile(r"(\d{100})\d+")
_COMMENT = r"/\*.*?(?:\*/|\Z)"
_STRING = r""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?"""
_COMMENT_OR_STRING = re.compile(rf"{_COMMENT}|({_STRING})", re.S)
_UP_TO_BRACE = re.compile(rf"""((?:[^{{}}"'\\]++|{_STRING}|\\.?)*+)([{{}}]|\Z)""", re.S)


class Block(NamedTuple):
    conditions: tuple[str, ...]  # the at-rules around it, in lower case
    selectors: str
    style: str


def parse_declarations(style: str) -> Declarations:
    return _parse_cached(style) if len(style) < 2000 else _parse(style)


def _parse(style: str) -> Declarations:
    style = style.lower()
    if "url(" in style:
        style = _URL.sub("url()", style)
    if not _ORDINARY.fullmatch(style):
        return tuple(_parse_unusual(style))
    return tuple([(important + name, value.strip()) for name, value, important in _DECLARATION.findall(";" + style)])


_parse_cached = lru_cache(maxsize=4096)(_parse)


def _parse_unusual(style: str) -> Iterator[tuple[str, str]]:
    for found in _parse_fully(style):
        if _PROPERTY.fullmatch(found.lower_name):
            with suppress(RecursionError):  # no valid value nests that deep
                yield "!" * found.important + found.lower_name, tinycss2.serialize(found.value).strip().lower()


def _parse_fully(style: str) -> list[Declaration]:
    limits.enforce(len(style), limits.UNUSUAL_CSS_CHARACTERS, "characters in an unusual style")
    style = _LONG_NUMBER.sub(r"\1", style)  # Python refuses to read one with thousands of digits
    found = tinycss2.parse_declaration_list(style, skip_comments=True, skip_whitespace=True)
    return [one for one in found if isinstance(one, Declaration)]


def parse_stylesheet(css: str, media: str = "") -> Iterator[Block]:
    """`media` is the attribute of the style element."""
    if "/*" in css:
        css = _COMMENT_OR_STRING.sub(r"\1", css)
    conditions: tuple[str, ...] = (f"@media {media.lower()}",) if media.strip() else ()
    open_blocks: list[tuple[str, tuple[str, ...]]] = []
    for text, brace in _UP_TO_BRACE.findall(css.replace("<!--", "").replace("-->", "")):
        if brace == "{":
            prelude = text.rpartition(";")[2].strip()
            open_blocks.append((prelude, conditions))
            limits.enforce(len(open_blocks), 1000, "levels of nested style rules")
            if prelude[:1] == "@":
                conditions = (*conditions[:10], prelude.lower()[:500])
        elif open_blocks:
            prelude, conditions = open_blocks.pop()
            if prelude[:1] != "@":
                yield Block(conditions, prelude, text)


def strings_in(style: str) -> str:
    """The text of a style's `content` property, in its own letter case."""
    values = [found.value for found in _parse_fully(style) if found.lower_name == "content"]
    return "".join(token.value for value in values for token in value if token.type == "string")
