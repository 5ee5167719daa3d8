"""What an element's tag, attributes and styles add up to. Templates repeat a few styles, so each is worked out once."""

from functools import lru_cache
from typing import Any, NamedTuple

from lurelens.mail.text import styles
from lurelens.mail.text.declarations import Declarations, cascade, read_style, understood

BLOCKS = frozenset(
    "address article aside blockquote body button caption center dd details div dl dt fieldset figcaption "
    "figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main nav ol p pre section summary table td th "
    "tr ul".split()
)

_TABLE_PARTS = frozenset(("table", "tbody", "tr", "td", "th"))  # these grow to fit their text
_IS_BLOCK = {"block": True, "inline": False}


class Context:
    """A look as one object, which is quicker to look up by than its values are."""

    __slots__ = ("hidden", "hides_by", "look", "removed")

    def __init__(self, look: styles.Look, hides_by: str) -> None:
        self.look = look
        self.hides_by = hides_by
        self.hidden = look.hidden
        self.removed = look.removed


class Oddity(NamedTuple):
    """Of an element that is hidden, or is one of the first three."""

    has_picture: bool
    is_backwards: bool
    is_doubtful: bool  # Outlook alone hides it
    is_plainly_hidden: bool  # in the one way that all programs obey


Styled = tuple[Context, bool, Oddity | None]  # the second says whether it is a block


@lru_cache(maxsize=2048)
def context_of(look: styles.Look, hides_by: str) -> Context:
    return Context(look, hides_by)


@lru_cache(maxsize=8192)
def apply_style(parent: Context, tag: str, inline: str, implied: Declarations) -> Styled:
    """`implied` is what attributes and stylesheets say, which the `inline` style overrides."""
    declarations = read_style(inline) if inline else ()
    if not (declarations or implied):
        return parent, tag in BLOCKS and not parent.removed, None
    style = cascade(implied + declarations)
    display = style.get("display", "")
    is_doubtful = style.get("mso-hide") == "all"
    if parent.hides_by == "any":
        is_box = display != "inline" if display else tag in BLOCKS and tag not in _TABLE_PARTS
        look = styles.apply(parent.look, style, is_box)
    else:
        is_gone = parent.hides_by == "display" and (display == "none" or is_doubtful or parent.removed)
        look = styles.Look(removed=is_gone, hidden=is_gone)
    has_picture = "url(" in style.get("background-image", "")
    is_backwards = style.get("direction") == "rtl" and "override" in style.get("unicode-bidi", "")
    oddity = None
    if look.hidden or has_picture or is_backwards or is_doubtful:
        is_plain = display == "none" and (("display", "none") in declarations or ("!display", "none") in declarations)
        oddity = Oddity(has_picture, is_backwards, is_doubtful, is_plain)
    # What takes no room parts nothing.
    return context_of(look, parent.hides_by), _IS_BLOCK.get(display, tag in BLOCKS) and not look.removed, oddity


def presentation(tag: str, attributes: dict[str, Any]) -> Declarations:
    """The styles that old-fashioned attributes stand for."""
    implied = [("color", "#0000ee")] if tag == "a" and "href" in attributes else []
    if tag in ("font", "body") and (colour := attributes.get("color" if tag == "font" else "text")):
        implied += filter(None, [understood("color", colour[:50].strip().lower())])
    if tag == "font" and "size" in attributes:
        implied.append(("font-size", "medium"))
    if colour := attributes.get("bgcolor"):
        implied.append(("background-color", colour[:50].strip().lower()))
    if attributes.get("background"):
        implied.append(("background-image", "url()"))
    if "hidden" in attributes:
        implied.append(("display", "none"))
    if tag == "bdo":
        implied += (("direction", (attributes.get("dir") or "")[:3].lower()), ("unicode-bidi", "bidi-override"))
    return tuple(implied)
