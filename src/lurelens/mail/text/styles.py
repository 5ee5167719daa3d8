"""The little of CSS that decides whether text can be seen."""

import colorsys
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

Colour = tuple[float, float, float]
Declarations = dict[str, str]

SMALLEST_READABLE_PX = 3.0
LEAST_CONTRAST = 16  # the largest difference in one of red, green and blue

_PROPERTIES = (
    "display|visibility|opacity|font-size|font|color|background-color|background-image|background"
    "|overflow|overflow-x|overflow-y|max-height|height|max-width|width|position|left|top|text-indent"
)
_DECLARATION = re.compile(rf";\s*({_PROPERTIES})\s*:([^;]*)")
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.S)
_BRACES = re.compile(r"([^{}]*)([{}]|\Z)")
_LENGTH = re.compile(r"([-+]?(?:\d{1,9}(?:\.\d{0,9})?|\.\d{1,9}))([a-z%]*)")
_FONT_SIZE = re.compile(r"(?:^|\s)(0|[\d.]{1,12}(?:px|pt|r?em|%))(?:[\s/]|$)")
_COLOUR_FUNCTION = re.compile(r"(rgb|hsl)a?\(([^)]{0,80})\)")
_HEX = re.compile(r"#?([0-9a-f]{6}|[0-9a-f]{3})|#([0-9a-f]{8})")
_PIXELS = {"px": 1.0, "": 1.0, "pt": 4 / 3, "rem": 16.0, "pc": 16.0, "in": 96.0, "cm": 37.8, "mm": 3.78}
_NAMED = {
    "white": "ffffff", "snow": "fffafa", "ivory": "fffff0", "ghostwhite": "f8f8ff", "whitesmoke": "f5f5f5",
    "black": "000000", "gray": "808080", "grey": "808080", "silver": "c0c0c0", "red": "ff0000", "green": "008000",
    "blue": "0000ff", "yellow": "ffff00", "navy": "000080", "orange": "ffa500", "transparent": "#00000000",
}  # fmt: skip
_KEEPS_PARENT = ("", "inherit", "unset", "currentcolor")
_NO_BACKGROUND = (*_KEEPS_PARENT, "none", "initial")


class Look(NamedTuple):
    """How text inside an element appears. A colour of None is unknown, and so taken to be readable."""

    removed: bool = False  # no descendant can undo this
    invisible: bool = False
    size: float = 16.0
    colour: Colour | None = (0, 0, 0)
    background: Colour | None = (255, 255, 255)
    clear: bool = False  # transparent ink
    hidden: bool = False  # the upshot


class Rule(NamedTuple):
    specificity: tuple[int, int, int]
    selector: str
    declarations: Declarations


def parse_declarations(style: str) -> Declarations:
    """The properties that matter here. An important one is kept under `!name`."""
    style = style.lower()
    if "/*" in style:
        style = _COMMENT.sub("", style)
    declarations = {}
    for name, value in _DECLARATION.findall(";" + style):
        value, important, _ = value.partition("!")
        if name == "font":
            size = _FONT_SIZE.search(value)
            name, value = "font-size", size[1] if size else "medium"
        elif name.startswith("overflow-"):  # clipping one way makes the other way clip too
            name = "overflow"
        elif name == "background":
            name = "background-image" if "url(" in value or "gradient(" in value else "background-color"
        declarations[important + name] = value.strip()
    return declarations


def parse_stylesheet(css: str) -> Iterator[Rule]:
    """The rules that hold on a desktop screen in light mode."""
    open_blocks: list[tuple[str, bool]] = []
    for text, brace in _BRACES.findall(_COMMENT.sub("", css).replace("<!--", "").replace("-->", "")):
        if brace == "{":
            prelude = text.rpartition(";")[2].strip()
            applies = not open_blocks or open_blocks[-1][1]
            open_blocks.append((prelude, applies and (prelude[:1] != "@" or _is_desktop(prelude.lower()))))
        elif open_blocks:
            selectors, applies = open_blocks.pop()
            if applies and selectors[:1] != "@" and (declarations := parse_declarations(text)):
                for selector in selectors.split(","):
                    if selector.strip() and not re.search(":(?:hover|active|visited|focus|:|before|after)", selector):
                        classes = sum(map(selector.count, ".[:"))
                        yield Rule((selector.count("#"), classes, len(selector.split())), selector, declarations)


def _is_desktop(query: str) -> bool:
    if not query.startswith("@media") or re.search("print|dark|speech|not |ratio|resolution", query):
        return False
    widths = re.findall(r"(min|max)-(?:device-)?width\s*:\s*(\d{1,6})", query)
    return all((int(width) <= 1000) == (bound == "min") for bound, width in widths)


def apply(parent: Look, declarations: Declarations) -> Look:
    """The look of an element, from its parent's and its own declarations."""
    style = declarations | {name[1:]: value for name, value in declarations.items() if name[0] == "!"}
    removed, invisible, size, colour, background, clear, _ = parent
    removed = removed or _is_removed(style)
    if "visibility" in style and style["visibility"] not in _KEEPS_PARENT:
        invisible = style["visibility"] in ("hidden", "collapse")
    if style.get("font-size", "") not in _KEEPS_PARENT:
        pixels = _pixels(style["font-size"], size)
        size = 16.0 if pixels is None or pixels < 0 else pixels
    if style.get("color", "") not in _KEEPS_PARENT:
        colour, alpha = _parse_colour(style["color"])
        clear = alpha < 0.05
    if style.get("background-color", "") not in _NO_BACKGROUND:
        fill, alpha = _parse_colour(style["background-color"])
        if alpha > 0:
            background = fill if alpha == 1 else None
    if style.get("background-image", "") not in _NO_BACKGROUND:
        background, clear = None, False  # gradient text is transparent ink over an image
    blends = bool(colour and background and max(map(_distance, colour, background)) < LEAST_CONTRAST)
    hidden = removed or invisible or clear or blends or size < SMALLEST_READABLE_PX
    return Look(removed, invisible, size, colour, background, clear, hidden)


def _distance(one: float, other: float) -> float:
    return abs(one - other)


def _is_removed(style: Declarations) -> bool:
    def at_most(name: str, bound: float) -> bool:
        return (
            name in style
            and (pixels := _pixels(style[name], 1.0 if name == "opacity" else 400.0)) is not None
            and pixels <= bound
        )

    return (
        style.get("display") == "none"
        or at_most("opacity", 0.05)
        or at_most("text-indent", -900)
        or (
            style.get("overflow") in ("hidden", "clip", "auto", "scroll")
            and any(at_most(n, 4) for n in ("max-height", "height", "max-width", "width"))
        )
        or (style.get("position") in ("absolute", "fixed") and (at_most("left", -900) or at_most("top", -900)))
    )


def _pixels(value: str, parent: float) -> float | None:
    match = _LENGTH.fullmatch(value)
    if not match:
        return None
    number, unit = float(match[1]), match[2]
    scale = {"em": parent, "%": parent / 100}.get(unit, _PIXELS.get(unit, 16.0))
    return number * scale


@lru_cache(maxsize=1024)
def _parse_colour(value: str) -> tuple[Colour | None, float]:
    """The colour, if it is known, and its opacity."""
    if match := _HEX.fullmatch(_NAMED.get(value, value)):
        digits = match[1] or match[2]
        channels = bytes.fromhex("".join(digit * 2 for digit in digits) if len(digits) == 3 else digits) + b"\xff"
        return (channels[0], channels[1], channels[2]), channels[3] / 255
    if (match := _COLOUR_FUNCTION.fullmatch(value)) and len(parts := _LENGTH.findall(match[2])) in (3, 4):
        scales = (255, 255, 255, 1) if match[1] == "rgb" else (360, 1, 1, 1)
        first, second, third, alpha, *_ = [
            float(number) * (scale / 100 if unit == "%" else 1)
            for (number, unit), scale in zip(parts, scales, strict=False)
        ] + [1.0]
        if match[1] == "hsl":
            first, second, third = (255 * channel for channel in colorsys.hls_to_rgb(first / 360, third, second))
        return (first, second, third), alpha
    return None, 1.0
