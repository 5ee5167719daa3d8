"""Whether text can be seen, given its styles."""

import re
from functools import lru_cache
from typing import NamedTuple

from lurelens.mail.text.colours import Colour, blends, parse_colour
from lurelens.mail.text.declarations import KEEPS_PARENT, LONGEST_VALUE, Declarations

SMALLEST_READABLE_PX = 3.0

_LENGTH = re.compile(r"(?:calc\(\s*)?([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?)([a-z%]*)(?:\s*\))?")
_VARIABLE = re.compile(r"var\(\s*(--[\w-]+)\s*(?:,([^()]*))?\)")
_FLATTENED = re.compile(r"scale[xy]?\(\s*0?\.?0+\s*[,)]|translate[xy]?\(\s*-\d{4,}")
_CLIPPED = re.compile(r"rect\((?:[\s,]*[01](?:px)?){4}\s*\)|inset\(\s*(?:[5-9]\d|100)%\s*\)|circle\(\s*0(?:px|%)?\s*\)")
_PIXELS = {"px": 1.0, "": 1.0, "pt": 4 / 3, "rem": 16.0, "pc": 16.0, "in": 96.0, "cm": 37.8, "mm": 3.78}
_NO_BACKGROUND = ("", "inherit", "unset", "none", "initial")
_CAN_REMOVE = frozenset(
    "opacity text-indent overflow position transform clip-path content-visibility margin-left scale zoom filter".split()
)


class Look(NamedTuple):
    """How text inside an element appears. A colour of None is unknown, and so taken to be readable."""

    removed: bool = False  # no descendant can undo this
    invisible: bool = False
    size: float = 16.0
    colour: Colour | None = (0, 0, 0)
    background: Colour | None = (255, 255, 255)
    clear: bool = False  # transparent ink
    variables: Declarations = ()
    hidden: bool = False  # the upshot


def apply(parent: Look, style: dict[str, str], is_box: bool) -> Look:
    """The look of an element. `is_box`: it has a size of its own, which a span or a table cell has not."""
    removed, invisible, size, colour, background, clear, variables, _ = parent
    if "--" in "".join([*style, *style.values()]):
        known = dict(variables) | {name: value for name, value in style.items() if name.startswith("--")}
        variables = tuple(known.items())[-50:]
        style = {
            name: _VARIABLE.sub(lambda use: known.get(use[1], use[2] or "").strip(), value)[:LONGEST_VALUE]
            for name, value in style.items()
        }
    removed = (
        removed or style.get("display") == "none" or (not _CAN_REMOVE.isdisjoint(style) and _is_gone(style, is_box))
    )
    if (value := style.get("visibility", "")) not in KEEPS_PARENT:
        invisible = value in ("hidden", "collapse")
    if (value := style.get("font-size", "")) not in KEEPS_PARENT:
        pixels = _pixels(value, size)
        # Ordinary sizes count as one, so that far fewer looks need working out.
        size = pixels if pixels is not None and (0 <= pixels < 10 or 32 < pixels < 1e6) else 16.0
    if (value := style.get("fill") or style.get("color", "")) not in KEEPS_PARENT:
        colour, alpha = parse_colour(value) or (None, 1.0)
        clear = alpha < 0.05
    if (value := style.get("background-color", "")) not in _NO_BACKGROUND:
        fill, alpha = (colour, 1.0) if value == "currentcolor" else parse_colour(value) or (None, 1.0)
        if alpha > 0:
            background = fill if alpha == 1 else None
    if style.get("background-image", "") not in _NO_BACKGROUND:
        background, clear = None, False  # gradient text is transparent ink over an image
    hidden = removed or invisible or clear or size < SMALLEST_READABLE_PX or blends(colour, background)
    return Look(removed, invisible, size, colour, background, clear, variables, hidden)


def _is_gone(style: dict[str, str], is_box: bool) -> bool:
    def at_most(name: str, bound: float) -> bool:
        pixels = _pixels(style[name], 1.0 if name in ("opacity", "zoom", "scale") else 400.0) if name in style else None
        return pixels is not None and pixels <= bound

    position = style.get("position")
    is_placed = position in ("absolute", "fixed")
    if at_most("opacity", 0.05) or _CLIPPED.match(style.get("clip-path", "")):
        return True
    if at_most("margin-left", -2000) or at_most("zoom", 0.05) or style.get("filter") in ("opacity(0)", "opacity(0%)"):
        return True
    if (is_placed or position == "relative") and (at_most("left", -900) or at_most("top", -900)):
        return True
    if is_placed and any((_pixels(style.get(side, ""), 400.0) or 0) > 5000 for side in ("left", "right")):
        return True
    if is_placed and _CLIPPED.match(style.get("clip", "")):
        return True
    is_clipped = style.get("overflow") in ("hidden", "clip", "auto", "scroll")
    return (is_box or is_placed or style.get("float") in ("left", "right")) and bool(
        at_most("text-indent", -900)
        or at_most("scale", 0.05)
        or style.get("content-visibility") == "hidden"
        or _FLATTENED.search(style.get("transform", ""))
        or (is_clipped and any(at_most(name, 4) for name in ("max-height", "height", "max-width", "width")))
    )


@lru_cache(maxsize=2048)
def _pixels(value: str, parent: float) -> float | None:
    match = _LENGTH.fullmatch(value)
    if not match:
        return None
    number, unit = float(match[1]), match[2]
    return number * (parent if unit == "em" else parent / 100 if unit == "%" else _PIXELS.get(unit, 16.0))
