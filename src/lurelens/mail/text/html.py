"""One pass over an HTML body: the text that can be seen, its links, images and form fields."""

import re
import time
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from lurelens.errors import UnreadableError
from lurelens.mail import limits
from lurelens.mail.message import Content
from lurelens.mail.text import styles
from lurelens.mail.text.links import make_link

_NEVER_SHOWN = frozenset("script style title template head iframe noembed noframes select textarea -comment".split())
_BLOCKS = frozenset(
    "address article aside blockquote body button caption center dd details div dl dt fieldset figcaption "
    "figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main nav ol p pre section summary table td th "
    "tr ul".split()
)
_SPECIAL = frozenset(("a", "area", "br", "img", "input", "form"))
_COLOURED = ("a", "font", "body")
_PRESENTATIONAL = frozenset(("bgcolor", "background", "hidden"))
_BREAK = "\n\n"
_PADDING = " \t\r\n\xa0\xad\u034f\u200b\u200c\u2007\ufeff"
_IS_BLOCK: dict[str | None, bool] = {"block": True, "inline": False}
_LINK_BLUE = {"color": "#0000ee"}

_STEP = re.compile(r"(?<![\s>+~])(?:\s+(?![\s>+~])|\s*(?=~))(?![^\[\]]{0,100}\])")
_NESTED_SELECTOR = re.compile(r":has\(|:(?:not|is|where)\([^)]{0,500}[\s~(]|\sof\s", re.I)
_SEARCHES_SIBLINGS = re.compile("~(?!=)|:nth|-of-type", re.I)
_MARK = "data-lurelens-step"
_ATTRIBUTE = r"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?"""
_CROWDED_TAG = re.compile(rf"<[a-zA-Z][^\s/>]*+(?:{_ATTRIBUTE}){{0,{limits.HTML_ATTRIBUTES}}}+({_ATTRIBUTE})?")
_TAG = re.compile(r"<(/?[a-zA-Z][a-zA-Z0-9]{0,15})")
_CLOSE_THEMSELVES = frozenset("area base br col hr img input link meta wbr p li dd dt td th tr option".split())
_FORMATTING = frozenset("a b big code em font i nobr s small strike strong tt u".split())


def read_html(html: str, content: Content) -> str:
    """Return the visible text, with a blank line between blocks, and add the rest to `content`."""
    tags = html.count("<")
    _check_size(html, tags)
    tree = LexborHTMLParser(html)
    ruled = _match_rules(tree, tags)
    base = tree.css_first("base[href]") if "<base" in html else None
    reader = _Reader(content, ruled, (base.attributes["href"] or "") if base else "")
    reader.read(tree.root)
    return "".join(reader.pieces)


def _check_size(html: str, tags: int) -> None:
    """Building the tree costs a pass over the open elements per tag, and reopens unclosed formatting in each block."""
    limits.enforce(tags, limits.HTML_TAGS, "HTML tags")
    if len(html) > 100_000 and any(_CROWDED_TAG.findall(html)):  # each attribute is compared with all before it
        raise UnreadableError(f"over the limit of {limits.HTML_ATTRIBUTES:,} attributes in an HTML tag")
    if tags < 2000:
        return
    open_tags: Counter[str] = Counter()
    depth = formatting = work = 0
    for name in _TAG.findall(html.lower()):
        step = -1 if name[0] == "/" else 1
        name = name.lstrip("/")
        if name not in _CLOSE_THEMSELVES and open_tags[name] + step >= 0:
            open_tags[name] += step
            depth += step
            formatting += step * (name in _FORMATTING)
        work += depth + (100 * formatting if name in _BLOCKS else 0)
    limits.enforce(work, limits.HTML_WORK, "steps to parse deeply nested HTML")


def _match_rules(tree: LexborHTMLParser, tags: int) -> dict[int, styles.Declarations]:
    """What the stylesheets say about each element, by its identity."""
    css = "\n".join(node.text() for node in tree.tags("style"))
    limits.enforce(len(css), limits.TEXT_CHARACTERS, "characters of stylesheet")
    rules = sorted(styles.parse_stylesheet(css), key=lambda rule: rule.specificity) if css else []
    limits.enforce(
        20 * tags * sum(rule.specificity[2] for rule in rules), limits.HTML_WORK, "steps to apply style rules"
    )
    ruled: dict[int, styles.Declarations] = {}
    deadline = time.thread_time() + limits.STYLE_SECONDS if rules else 0.0
    for rule in rules:
        if _SEARCHES_SIBLINGS.search(rule.selector):
            limits.enforce(tags * tags, limits.HTML_WORK, "steps to apply style rules")
        try:
            nodes = _select(tree, rule.selector, deadline)
        except SelectolaxError:  # a browser skips an invalid selector too
            continue
        for node in nodes:
            ruled.setdefault(node.mem_id, {}).update(rule.declarations)
    return ruled


def _select(tree: LexborHTMLParser, selector: str, deadline: float) -> list[LexborNode]:
    """A long selector is matched a step at a time, by marking what each step found: at once, it is exponential."""
    if _NESTED_SELECTOR.search(selector):  # mail clients do not support these either
        return []
    first, *steps = _STEP.split(selector.strip())
    if len(steps) < 2:
        first, steps = selector, []
    nodes = tree.css(first)
    for step in steps:
        if not nodes or time.thread_time() > deadline:
            break
        marked = nodes
        for node in marked:
            node.attrs[_MARK] = ""
        try:
            nodes = tree.css(f"[{_MARK}] {step}")
        finally:
            for node in marked:
                del node.attrs[_MARK]
    if time.thread_time() > deadline:
        raise UnreadableError(f"over the limit of {limits.STYLE_SECONDS} seconds to apply style rules")
    return nodes


class _Styled(NamedTuple):
    look: styles.Look
    is_block: bool | None  # None leaves it to the tag
    has_picture: bool


@lru_cache(maxsize=4096)
def _apply_style(parent: styles.Look, style: str) -> _Styled:
    declarations = styles.parse_declarations(style)
    display = declarations.get("!display") or declarations.get("display")
    return _Styled(styles.apply(parent, declarations), _IS_BLOCK.get(display), "url(" in style)


class _Reader:
    def __init__(self, content: Content, ruled: dict[int, styles.Declarations], base: str) -> None:
        self.content = content
        self.ruled = ruled
        self.base = base
        self.pieces: list[str] = [""]

    def read(self, node: LexborNode | None) -> None:
        pieces, content, ruled = self.pieces, self.content, self.ruled
        # Not recursive: hostile HTML nests deeper than Python's stack.
        parents: list[tuple[LexborNode, styles.Look, bool, bool, str | None, int]] = []
        look = styles.Look()
        keeps_lines = False  # inside <pre>
        cut = False  # something that shows nothing has just ended
        while node is not None or parents:
            if node is None:
                node, look, keeps_lines, is_block, href, first_piece = parents.pop()
                if href:
                    self._add_link(href, "".join(pieces[first_piece : first_piece + 40]))
                if is_block:
                    if pieces[-1] != _BREAK:
                        pieces.append(_BREAK)
                elif first_piece == len(pieces):
                    cut = True
            elif (tag := node.tag or "-comment") == "-text":
                text = node.text_content or ""
                if text.isspace() and not keeps_lines:
                    if pieces[-1] != _BREAK and not look.removed:
                        pieces.append(" ")
                elif look.hidden:
                    content.hidden_characters += len(text.strip(_PADDING))
                else:
                    content.cut_words += cut and text[:1].isalpha() and pieces[-1][-1:].isalpha()
                    pieces.append(text if keeps_lines else text.replace("\n", " "))
                    cut = False
            elif tag in _NEVER_SHOWN:
                cut = True
            else:
                attributes = node.attributes
                own, is_block, href = look, tag in _BLOCKS, None
                style = attributes.get("style") or ""
                implied = ruled.get(node.mem_id) if ruled else None
                if implied or tag in _COLOURED or not _PRESENTATIONAL.isdisjoint(attributes):
                    style = _style_text(_presentation(tag, attributes) | (implied or {})) + style
                if style:
                    styled = (_apply_style if len(style) < 2000 else _apply_style.__wrapped__)(look, style)
                    own = styled.look
                    content.images += styled.has_picture
                    if styled.is_block is not None:
                        is_block = styled.is_block
                if own.removed:
                    is_block = False  # it takes no room, so it parts nothing
                elif tag in _SPECIAL:
                    href = self._note(tag, attributes)
                if is_block and pieces[-1] != _BREAK:
                    pieces.append(_BREAK)
                parents.append((node, look, keeps_lines, is_block, href, len(pieces)))
                node, look = node.first_child, own
                keeps_lines = keeps_lines or tag == "pre"
                continue
            node = node.next

    def _note(self, tag: str, attributes: dict[str, Any]) -> str | None:
        """Record what a special element adds; return its link target."""
        if tag == "br":
            self.pieces.append("\n")
        elif tag == "img":
            self.content.images += attributes.get("width") not in ("0", "1")
        elif tag == "input":
            kind = (attributes.get("type") or "text").lower()
            self.content.form_fields.append(kind)
            if kind in ("submit", "button"):
                self.pieces.append(f" {attributes.get('value') or ''} ")
        else:
            return attributes.get("action" if tag == "form" else "href")
        return None

    def _add_link(self, href: str, text: str) -> None:
        text = " ".join(text[:400].split())
        link = make_link(href, text)
        if link is None and self.base:
            with suppress(ValueError):
                link = make_link(urljoin(self.base, href), text)
        if link:
            self.content.links.append(link)


def _style_text(declarations: styles.Declarations) -> str:
    return "".join(
        [f"{name[1:]}:{value}!;" if name[0] == "!" else f"{name}:{value};" for name, value in declarations.items()]
    )


def _presentation(tag: str, attributes: dict[str, Any]) -> styles.Declarations:
    """The styles that old-fashioned attributes stand for."""
    implied = dict(_LINK_BLUE) if tag == "a" and "href" in attributes else {}
    if colour := attributes.get({"font": "color", "body": "text"}.get(tag, "")):
        implied["color"] = colour
    if tag == "font" and "size" in attributes:
        implied["font-size"] = "medium"
    if colour := attributes.get("bgcolor"):
        implied["background-color"] = colour
    if attributes.get("background"):
        implied["background-image"] = "url()"
    if "hidden" in attributes:
        implied["display"] = "none"
    return implied
