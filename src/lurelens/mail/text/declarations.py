"""A style, cut down to the valid declarations that bear on whether text is seen."""

import re
from functools import lru_cache

from lurelens.mail import limits
from lurelens.mail.text import css
from lurelens.mail.text.colours import parse_colour

Declaration = tuple[str, str]  # the name of an important one starts with "!"
Declarations = tuple[Declaration, ...]  # weakest first

LONGEST_VALUE = 200
LONGEST_KEPT_STYLE = 2000
KEEPS_PARENT = frozenset(("", "inherit", "unset", "currentcolor"))

_PROPERTY = re.compile(
    r"display|visibility|opacity|font(?:-size)?|color|background(?:-color|-image)?|overflow(?:-[xy])?"
    r"|(?:max-)?(?:height|width)|position|left|top|right|text-indent|transform|clip(?:-path)?|mso-hide|float"
    r"|-webkit-text-fill-color|unicode-bidi|direction|content-visibility|margin-left|scale|zoom|filter|--[\w-]{1,100}"
)
_DECLARATION = re.compile(rf"[ \t\r\n\f]*+({_PROPERTY.pattern})[ \t\r\n\f]*+:([^!]*+)(!\s*+important\s*+)?")
_URL = re.compile(r"""url\((?:[^\s"'()\\]*+|"[^"\\\n]*+"|'[^'\\\n]*+')\)""")
# With no escapes or comments, and nothing odd inside quotes or brackets, each semicolon ends a declaration.
_ORDINARY = re.compile(r"""(?:[^'"\\(\[{/]++|'[^'\\\n]*+'|"[^"\\\n]*+"|\([^'"\\(\[{)*]*+\)|/(?!\*))*+""")
_UNUSUAL = ("", "")
_FONT_SIZE = re.compile(r"(?:^|\s)(0|[\d.]{1,12}(?:px|pt|r?em|%))(?:[\s/]|$)")
_SIZE = re.compile(r"[+.\d]|[x-]*(?:small|large)|medium|inherit|initial|unset|revert|\w+\(")
_WORD_OR_FUNCTION = re.compile(r"[#\w-]+(?:\([^()]*\))?")
_DISPLAY = re.compile(
    r"none|contents|initial|inherit|unset|revert|[\w -]*(?:block|inline|flex|grid|table|list-item|flow|box|ruby).*"
)
_SAME_AS = {"overflow-x": "overflow", "overflow-y": "overflow", "-webkit-text-fill-color": "fill"}


def read_style(style: str) -> Declarations:
    """Styles differ from sender to sender, but are made of the same few pieces, so each piece is read once."""
    style = style.lower()
    if "url(" in style:
        style = _URL.sub("url()", style)
    limits.enforce(len(style), limits.STYLE_CHARACTERS, "characters in a style")
    read_piece = _read_piece if len(style) < LONGEST_KEPT_STYLE else _read_piece.__wrapped__
    found = tuple(filter(None, map(read_piece, style.split(";"))))
    if _UNUSUAL not in found:
        return found
    parsed = (one for one in css.parse_declarations(style) if _PROPERTY.fullmatch(one[0]))
    return tuple(filter(None, (understood(*one) for one in parsed)))


@lru_cache(maxsize=8192)
def _read_piece(piece: str) -> Declaration | None:
    if not _ORDINARY.fullmatch(piece):
        return _UNUSUAL
    found = _DECLARATION.fullmatch(piece)
    return understood(found[1], found[2].strip(), bool(found[3])) if found else None


def understood(name: str, value: str, is_important: bool = False) -> Declaration | None:
    """With a shorthand spelt out. None for an invalid one, which a browser skips too."""
    if name == "background":
        if "url(" in value or "gradient(" in value:
            name, value = "background-image", "url()" if "url(" in value else "gradient()"
        else:
            colours = filter(_is_colour, _WORD_OR_FUNCTION.findall(value[:LONGEST_VALUE]))
            name, value = "background-color", next(colours, "none")
    if len(value) > LONGEST_VALUE:
        return None
    if name == "font":
        size = _FONT_SIZE.search(value)
        name, value = "font-size", size[1] if size else "medium"
    elif not _is_valid(name, value):
        return None
    return "!" * is_important + _SAME_AS.get(name, name), value


def _is_valid(name: str, value: str) -> bool:
    if name == "display":
        return bool(_DISPLAY.fullmatch(value)) or "var(" in value
    return _is_colour(value) if name == "color" else name != "font-size" or bool(_SIZE.match(value))


def _is_colour(value: str) -> bool:
    return value in KEEPS_PARENT or value == "initial" or "(" in value or parse_colour(value) is not None


def cascade(declarations: Declarations) -> dict[str, str]:
    """The value that wins for each property."""
    style = dict(declarations)
    if "!" in "".join(style):
        style |= {name[1:]: style.pop(name) for name in list(style) if name[0] == "!"}
    return style
