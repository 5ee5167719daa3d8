"""An HTML body: the best guess at what is shown, and whatever else some mail program would show."""

import html as entities
import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser

from lurelens.mail.limits import Budget
from lurelens.mail.message import Content, Variant
from lurelens.mail.text.body import LETTER
from lurelens.mail.text.clients import (
    BLOCKING_PICTURES,
    DESKTOP,
    MEDIA,
    OUTLOOK,
    WITHOUT_INTRUSIONS,
    WITHOUT_STYLES,
    WITHOUT_STYLESHEETS,
    Client,
)
from lurelens.mail.text.html_size import check_size
from lurelens.mail.text.links import make_contact, make_link, short_base
from lurelens.mail.text.novelty import Known
from lurelens.mail.text.rendering import BREAK, Renderer, Rendering
from lurelens.mail.text.stylesheets import Stylesheets

PREVIEW_CHARACTERS = 200
LABEL_CHARACTERS = 24  # alt text this short names a logo or a button
SPLICES = 4  # this many changes inside lines can turn one sentence into another

_NO_WORDS = re.compile(r"<(style|xml|script)\b(?:[^<]++|<(?!/\1))*+|<[a-z/!][^<>]*+>", re.I)
_OFFICE_SETTINGS = re.compile(r"<xml>(?:\s++|</?[ow]:[^<>]*+>|[\w-]{1,20}+(?=</))*+</xml>")
_HREF = re.compile(r"""href\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s>]++))""", re.I)
_FOR_OTHERS = re.compile(
    r"<!(?:--)?\[if\s*+\(?\s*+!\s*+\(?(?:mso|vml)[^\]]{0,100}\]>.*?(?:<!\[endif\](?:--)?>|\Z)", re.I | re.S
)
_CONDITION = re.compile(
    r"<!(?:--\s*+\[\s*+if[^\]]{0,200}\]\s*+>(?:\s*+<!--(?: --)?>)?|(?:--\s*+<!)?\[endif\]\s*+-->)", re.I
)
_WAY_OUT = re.compile(r"\d(?:[\s().-]{0,2}\d){6}|\w@\w|://|www\.")


def read_html(html: str, content: Content, budget: Budget) -> str:
    """Return the visible text, with a blank line between blocks, and add the rest to `content`."""
    page = _Page(html, budget)
    shown = page.render(DESKTOP)
    text = shown.text
    content.add(shown.content)
    content.variants += _asides(page, shown)
    known = Known(text, shown.content)
    unseen = _unseen(shown, text)
    exits = _exits(shown.hidden_targets, page.base)
    is_hiding = known.lacks_words(" ".join(unseen)) or known.lacks_exits(exits) or shown.content.cut_words >= SPLICES
    if is_hiding and _is_all_of_a_piece(unseen):
        content.variants.append(Variant("hidden text", " ".join(unseen), exits, is_html=True))
        is_hiding = False
    commented, targets = _words_and_targets(comments := " ".join(shown.comments))
    is_commented = known.lacks_words(commented) or "<base" in comments.lower()
    if not is_commented and known.lacks_exits(buttons := _exits(targets, page.base)):
        content.variants.append(Variant(OUTLOOK.where, text, buttons, is_html=True))
    for client in _other_clients(page, shown, is_hiding, is_commented):
        other = (_Page(_as_outlook(html), budget) if client is OUTLOOK and shown.comments else page).render(client)
        if other.text != text or other.content.links != shown.content.links:
            content.variants.append(Variant(client.where, other.text, other.content, is_html=True))
    return text


class _Page:
    def __init__(self, html: str, budget: Budget) -> None:
        tags = html.count("<")
        check_size(html, tags, budget)
        self.budget = budget
        self.tree = LexborHTMLParser(html)
        found = self.tree.css("style,base")
        self.stylesheets = Stylesheets(self.tree, [node for node in found if node.tag == "style"], tags, budget)
        bases = [href for node in found if node.tag == "base" and (href := node.attrs.get("href"))]
        self.base = short_base(bases[0]) if bases else ""

    def render(self, client: Client) -> Rendering:
        changing = self.stylesheets.changing() if client is DESKTOP else {}
        renderer = Renderer(client, self.stylesheets.styles_for(client), changing, self.base, self.budget)
        root = self.tree.root
        return renderer.render(root.parent or root) if root else renderer.result  # comments may stand beside the root


def _asides(page: _Page, shown: Rendering) -> Iterator[Variant]:
    """Words that stand outside the run of the text."""
    captions = [
        caption
        for alts in shown.alt_texts
        if len(caption := " ".join(alts)) > LABEL_CHARACTERS or not caption.isascii()
    ]
    for where, texts in (
        ("the alt text of pictures", captions),
        ("a field of a form", shown.field_texts),
        ("text that a stylesheet adds", page.stylesheets.added_text),
    ):
        if texts:
            yield Variant(where, BREAK.join(texts), Content(), is_html=True)
    if markup := "<p>".join(filter(None, shown.fallback_texts)):
        text, targets = _words_and_targets(markup)
        yield Variant("a title, frame or template", text, _exits(targets, page.base), is_html=True)


def _other_clients(page: _Page, shown: Rendering, is_hiding: bool, is_commented: bool) -> Iterator[Client]:
    """Those that may show something new. Each costs another pass, so most mail must get none."""
    if shown.pictures_in_lines >= SPLICES:
        yield BLOCKING_PICTURES
    if shown.intrusions >= 2 * SPLICES:  # word processors leave a few
        yield WITHOUT_INTRUSIONS
    if is_hiding or shown.splices >= SPLICES:
        yield from (*page.stylesheets.differing(MEDIA), OUTLOOK)
    elif is_commented:
        yield OUTLOOK
    if is_hiding:
        yield from (WITHOUT_STYLESHEETS, WITHOUT_STYLES)


def _is_all_of_a_piece(unseen: list[str]) -> bool:
    """Whether a program that shows only some of the hidden text could show nothing that the whole does not say."""
    pieces = [piece for piece in unseen if LETTER.search(piece)]
    return len(pieces) < 2 or (len(pieces) < SPLICES and sum(len(piece.strip()) for piece in pieces) < 400)


def _unseen(shown: Rendering, text: str) -> list[str]:
    """The hidden text, but for an ordinary preview line: short, before a longer mail, with no number or address."""
    preview = "".join(shown.preview)
    length = len(" ".join(Known.words_of(preview)))
    is_ordinary = length <= min(PREVIEW_CHARACTERS, len(text) // 2 + 30 * shown.content.images)
    return shown.hidden if is_ordinary and not _WAY_OUT.search(preview) else [*shown.preview, " ", *shown.hidden]


def _words_and_targets(markup: str) -> tuple[str, list[str]]:
    """A quick reading, with no regard to styles."""
    text = _NO_WORDS.sub(" ", markup)
    return entities.unescape(text), [entities.unescape("".join(found)) for found in _HREF.findall(markup)]


def _exits(targets: list[str], base: str) -> Content:
    distinct = dict.fromkeys(targets)
    links = [link for target in distinct if (link := make_link(target, "", base))]
    return Content(links=links, contacts=[link for target in distinct if (link := make_contact(target))])


def _as_outlook(html: str) -> str:
    return _CONDITION.sub("", _FOR_OTHERS.sub("", _OFFICE_SETTINGS.sub("", html)))
