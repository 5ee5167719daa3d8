"""The kinds of mail program, by how each treats HTML."""

import re
from functools import lru_cache
from typing import NamedTuple


class Client(NamedTuple):
    where: str  # what it shows, in words that follow "in"
    medium: str = "screen"
    width: int = 1000
    is_dark: bool = False
    reads_stylesheets: bool = True
    hides_by: str = "any"  # "any" style, "display" alone, or "nothing"
    shows_alt_text: bool = False
    shows_intrusions: bool = True  # styled elements that start inside a word


DESKTOP = Client("the mail on a desktop")
OUTLOOK = Client("what Outlook shows", hides_by="display")
BLOCKING_PICTURES = Client("what shows when pictures are blocked", shows_alt_text=True)
WITHOUT_STYLESHEETS = Client("what shows without stylesheets", reads_stylesheets=False)
WITHOUT_STYLES = Client("hidden text", reads_stylesheets=False, hides_by="nothing")
# There are more ways to hide than can be listed, and junk inside words is what they would be used for.
WITHOUT_INTRUSIONS = Client("the text without the styled pieces inside its words", shows_intrusions=False)
MEDIA = (
    Client("what a phone shows", width=375),
    Client("what a tablet shows", width=768),
    Client("what dark mode shows", is_dark=True),
    Client("what a printout shows", medium="print"),
)

_FEATURE = re.compile(r"\(([^()]*)\)")
_WIDTH = re.compile(r"(?:(min|max)-(?:device-)?width:|width([<>])=?)(\d{1,6}(?:\.\d{1,6})?)(px|r?em)?")


@lru_cache(maxsize=1024)
def holds(condition: str, client: Client) -> bool:
    """Whether the rules inside an at-rule apply. One that is not understood does not."""
    queries = condition.removeprefix("@media")
    return queries != condition and any(_matches(query, client) for query in queries.split(","))


def _matches(query: str, client: Client) -> bool:
    words = set(_FEATURE.sub(" ", query).split())
    matches = words <= {"not", "only", "and", "all", client.medium} and all(
        _has_feature("".join(feature.split()), client) for feature in _FEATURE.findall(query)
    )
    return matches != ("not" in words)


def _has_feature(feature: str, client: Client) -> bool:
    if width := _WIDTH.fullmatch(feature):
        pixels = float(width[3]) * (16 if width[4] in ("em", "rem") else 1)
        return client.width >= pixels if width[1] == "min" or width[2] == ">" else client.width <= pixels
    if feature.startswith("prefers-color-scheme:"):
        return feature.endswith("dark") == client.is_dark
    is_touched = client.width < DESKTOP.width
    if feature in ("orientation:landscape", "hover:hover", "pointer:fine"):
        return not is_touched
    return is_touched  # a high resolution, an upright screen and the like
