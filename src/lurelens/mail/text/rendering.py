"""One pass over an HTML tree: what one kind of mail program shows of it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from selectolax.lexbor import LexborNode

from lurelens.mail import limits
from lurelens.mail.limits import Budget
from lurelens.mail.message import Content
from lurelens.mail.text import styles
from lurelens.mail.text.clients import Client
from lurelens.mail.text.declarations import LONGEST_KEPT_STYLE, Declarations
from lurelens.mail.text.elements import BLOCKS, Context, Oddity, apply_style, context_of, presentation
from lurelens.mail.text.links import make_contact, make_link

BREAK = "\n\n"

OnClose = Callable[[list[str], int], None]  # given the pieces of text, and the first that is the element's

_NEVER_SHOWN = frozenset("script style head iframe noembed noframes select textarea template title -comment".split())
_SPECIAL = frozenset(("a", "area", "br", "img", "input", "form", "button", "pre", "v:roundrect", "v:rect", "v:shape"))
_EMPTY = ("br", "img")
_COLOURED = frozenset(("a", "font", "body", "bdo"))
_PADDING = " \t\r\n\xa0\xad\u034f\u200b\u200c\u2007\ufeff"


@dataclass(slots=True)
class Rendering:
    """What is shown, and signs of what another program might show instead."""

    content: Content
    pieces: list[str] = field(default_factory=lambda: [BREAK])
    hidden: list[str] = field(default_factory=list)
    preview: list[str] = field(default_factory=list)  # at the top, and hidden in the way that all programs obey
    hidden_targets: list[str] = field(default_factory=list)
    alt_texts: list[list[str]] = field(default_factory=list)  # of the pictures in each block
    field_texts: list[str] = field(default_factory=list)
    fallback_texts: list[str] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)  # conditional ones
    splices: int = 0  # places inside a line where another program adds or drops something
    intrusions: int = 0  # styled elements that start inside a word
    pictures_in_lines: int = 0  # with alt text

    @property
    def text(self) -> str:
        return "".join(self.pieces[1:])


class Renderer:
    def __init__(
        self, client: Client, ruled: dict[int, Declarations], changing: dict[int, bool], base: str, budget: Budget
    ) -> None:
        self._client = client
        self._ruled = ruled
        self._changing = changing
        self._base = base
        self._budget = budget
        self._is_preview = False
        self._last_picture = 0  # its place among the pieces
        self._shown = 0  # pieces of text and pictures
        self.result = Rendering(Content())

    def render(self, document: LexborNode) -> Rendering:
        result, ruled, changing = self.result, self._ruled, self._changing
        pieces = result.pieces
        # Not recursive: hostile HTML nests deeper than Python's stack.
        parents: list[tuple[LexborNode, Context, bool, bool, int, OnClose | None]] = []
        node = document.first_child
        context = context_of(styles.Look(), self._client.hides_by)
        keeps_lines = False  # inside <pre>
        cut = False  # something that shows nothing has just ended
        elements = 0
        while True:
            if node is None:
                if not parents:
                    break
                node, context, keeps_lines, is_block, first_piece, pending = parents.pop()
                if pending:
                    pending(pieces, first_piece)
                if is_block:
                    if pieces[-1] is not BREAK:
                        pieces.append(BREAK)
                elif first_piece == len(pieces):
                    cut = True
            elif (text := node.text_content) is not None:
                if text.isspace() and not keeps_lines:
                    if context.hidden:
                        result.hidden.append(" ")
                    if pieces[-1] is not BREAK and not context.removed:
                        pieces.append(" ")
                elif context.hidden:
                    self._hide(text)
                else:
                    if cut:
                        result.content.cut_words += text[:1].isalpha() and pieces[-1][-1:].isalpha()
                        cut = False
                    pieces.append(text if keeps_lines else text.replace("\n", " "))
                    self._shown += 1
            elif (tag := node.tag or "-comment") in _NEVER_SHOWN:
                self._set_aside(tag, node)
                cut = True
            else:
                elements += 1
                if elements == 256:
                    self._spend(elements)
                    elements = 0
                attributes = node.attributes
                style = attributes.get("style") or ""
                implied = ruled.get(node.mem_id, ()) if ruled else ()
                if attributes and (
                    tag in _COLOURED or "bgcolor" in attributes or "background" in attributes or "hidden" in attributes
                ):
                    implied = presentation(tag, attributes) + implied
                pending = None
                if not (style or implied):
                    own, is_block = context, tag in BLOCKS and not context.removed
                else:
                    if len(style) + len(tag) < LONGEST_KEPT_STYLE:
                        own, is_block, oddity = apply_style(context, tag, style, implied)
                    else:
                        own, is_block, oddity = apply_style.__wrapped__(context, tag, style, implied)
                        self._spend(0)
                    if oddity:
                        pending = self._note(oddity, context, is_block)
                if not is_block and (style or "class" in attributes) and pieces[-1][-1:].isalnum():
                    result.intrusions += 1
                    if not self._client.shows_intrusions:
                        node = node.next
                        continue
                if changing and node.mem_id in changing:
                    self._is_preview = False
                    changes = changing[node.mem_id] or own.hidden
                    result.splices += changes and not is_block and tag not in _EMPTY and _is_mid_line(pieces)
                if is_block and pieces[-1] is not BREAK:
                    pieces.append(BREAK)
                if tag in _SPECIAL:
                    pending = self._open(tag, attributes, own) or pending
                    if tag in _EMPTY and not (pending or is_block):
                        cut = cut or tag != "br" or own.removed
                        node = node.next
                        continue
                parents.append((node, context, keeps_lines, is_block, len(pieces), pending))
                node, context, keeps_lines = node.first_child, own, keeps_lines or tag == "pre"
                continue
            node = node.next
        self._spend(elements)
        return result

    def _note(self, oddity: Oddity, parent: Context, is_block: bool) -> OnClose | None:
        if not parent.hidden:
            self._is_preview = oddity.is_plainly_hidden and not self._shown
        self.result.content.images += oddity.has_picture
        self.result.splices += oddity.is_doubtful and not is_block and _is_mid_line(self.result.pieces)
        return _reverse if oddity.is_backwards else None

    def _spend(self, elements: int) -> None:
        self._budget.spend("HTML elements", elements, limits.HTML_ELEMENTS)
        self._budget.check_time()

    def _hide(self, text: str) -> None:
        self.result.content.hidden_characters += len(text.strip(_PADDING))
        (self.result.preview if self._is_preview else self.result.hidden).append(text)

    def _set_aside(self, tag: str, node: LexborNode) -> None:
        result = self.result
        if tag == "-comment":
            comment = node.comment_content or ""
            if comment[:1] == "[" and comment[1:].lstrip()[:2].lower() == "if":
                result.comments.append(comment.partition(">")[2])
                result.splices += _is_mid_line(result.pieces)
        elif tag == "head":
            for child in node.iter():
                self._set_aside(child.tag or "-comment", child)
        elif tag in ("textarea", "select"):
            result.field_texts.append(node.text(separator="\n"))
        elif tag in ("title", "iframe", "noembed", "noframes", "template"):
            markup = node.inner_html if tag != "template" else (node.html or "").replace("template", "div")
            result.fallback_texts += (markup or "", node.attrs.get("srcdoc") or "")

    def _open(self, tag: str, attributes: dict[str, Any], context: Context) -> OnClose | None:
        """Record what a special element adds. Returns what is to be done with its text when it closes."""
        result = self.result
        target = attributes.get("action" if tag == "form" else "formaction" if tag in ("input", "button") else "href")
        if tag == "img" and (alt := attributes.get("alt")):
            self._add_alt_text(alt, context)
        if context.removed:
            result.hidden_targets += [target] if target else []
            result.hidden += [" "] if tag == "br" else []
            return None
        if tag == "br":
            result.pieces.append("\n")
        elif tag == "img":
            is_picture = attributes.get("width") not in ("0", "1")
            result.content.images += is_picture
            self._shown += is_picture
        elif tag == "input":
            self._add_input(attributes)
        if not (target := target or attributes.get("xlink:href")):
            return None
        shown, hidden_characters = self._shown, result.content.hidden_characters

        def close(pieces: list[str], first: int) -> None:
            if shown == self._shown and hidden_characters < result.content.hidden_characters:
                result.hidden_targets.append(target)
            else:
                self._add_link(tag, target, "".join(pieces[first : first + 40]))

        return close

    def _add_alt_text(self, alt: str, context: Context) -> None:
        result = self.result
        if self._client.shows_alt_text and not context.removed:
            result.pieces.append(alt)
        else:
            if result.alt_texts and BREAK not in result.pieces[self._last_picture : self._last_picture + 20]:
                result.alt_texts[-1].append(alt)
            else:
                result.alt_texts.append([alt])
            self._last_picture = len(result.pieces)
            result.pictures_in_lines += _is_mid_line(result.pieces)

    def _add_input(self, attributes: dict[str, Any]) -> None:
        kind = (attributes.get("type") or "text").lower()
        self.result.content.form_fields.append(kind)
        if kind in ("submit", "button"):
            self.result.pieces.append(f" {attributes.get('value') or ''} ")
        elif kind not in ("hidden", "checkbox", "radio"):
            self.result.field_texts += filter(None, map(attributes.get, ("value", "placeholder", "alt")))

    def _add_link(self, tag: str, target: str, text: str) -> None:
        text = " ".join(text[:400].split())
        content = self.result.content
        if link := make_link(target, text, self._base):
            content.links.append(link._replace(kind="form") if tag in ("form", "input", "button") else link)
        elif link := make_contact(target, text):
            content.contacts.append(link)
        self._budget.spend("characters of links", len(link.url) if link else len(target), limits.LINK_CHARACTERS)


def _is_mid_line(pieces: list[str]) -> bool:
    last = pieces[-2] if pieces[-1] == " " else pieces[-1]
    return last.rstrip()[-1:].isalpha()


def _reverse(pieces: list[str], first: int) -> None:
    """Text written backwards, with a style that turns it round. Real right-to-left text needs no such style."""
    if len(pieces) - first < 100 and sum(map(len, pieces[first:])) < 5000:
        text = "".join(pieces[first:])
        if not any("\u0590" <= character <= "\u08ff" for character in text):
            pieces[first:] = ["\n".join(line[::-1] for line in text.split("\n"))]
