"""Colours, as styles and old-fashioned attributes write them."""

import re
from functools import lru_cache

Colour = tuple[float, ...]  # red, green and blue, from 0 to 255

LEAST_CONTRAST = 16  # the largest difference in one of red, green and blue

_HEX = re.compile(r"#?([0-9a-f]{6}|[0-9a-f]{3})")
_RGB = re.compile(r"rgb\((\d{1,3}), ?(\d{1,3}), ?(\d{1,3})\)", re.A)


@lru_cache(maxsize=2048)
def parse_colour(value: str) -> tuple[Colour | None, float] | None:
    """The colour, if it is in a space that screens use, and its opacity. None if it is no colour."""
    if found := _HEX.fullmatch(value):
        digits = found[1] if len(found[1]) == 6 else "".join(2 * digit for digit in found[1])
        return tuple(bytes.fromhex(digits)), 1.0
    if found := _RGB.fullmatch(value):
        return tuple(min(255, int(channel)) for channel in found.groups()), 1.0
    from tinycss2.color4 import parse_color  # twenty times slower, and slow to import

    try:
        colour = parse_color(value)
    except (ValueError, ArithmeticError):  # it does not expect an empty function, or an infinite number
        return None
    if colour is None or isinstance(colour, str):
        return None
    if colour.space not in ("srgb", "hsl", "hwb"):
        return None, colour.alpha
    channels = colour.to("srgb").coordinates
    return tuple(255 * min(1, max(0, channel or 0)) for channel in channels), colour.alpha


def blends(colour: Colour | None, background: Colour | None) -> bool:
    if not (colour and background) or abs(colour[0] - background[0]) >= LEAST_CONTRAST:
        return False
    return abs(colour[1] - background[1]) < LEAST_CONTRAST and abs(colour[2] - background[2]) < LEAST_CONTRAST
