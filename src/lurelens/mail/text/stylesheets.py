"""What a page's stylesheets say about each of its elements."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from lurelens.mail import limits
from lurelens.mail.limits import Budget
from lurelens.mail.text import css, styles
from lurelens.mail.text.clients import DESKTOP, Client, holds
from lurelens.mail.text.declarations import LONGEST_KEPT_STYLE, Declarations, cascade, read_style

_STEP = re.compile(r"(?<![\s>+~])(?:\s++(?![\s>+~])|\s*+(?=~))(?![^\[\]]{0,100}\])")
_NESTED_SELECTOR = re.compile(r":has\(|:(?:not|is|where)\([^)]{0,500}[\s~(]|\sof\s", re.I)
_SEARCHES_SIBLINGS = re.compile("~(?!=)|:nth|-of-type", re.I)
_PASSING_STATE = re.compile(":(?:hover|active|visited|focus|:|before|after)", re.I)
_NAME = re.compile(r"[.#]([\w-]+)")
_BRACKETED = re.compile(r"\[[^\[\]]*\]|\([^()]*\)")
_ADDS_TEXT = re.compile(r"""content\s*+:[^;"']{0,100}["'][^"']""", re.I)
# Most rules set only margins, borders and widths of ordinary size.
_MATTERS = re.compile(
    r"[A-Z\\/]|display|visib|opac|font(?:-size)?\s*:|color|background|overflow|position|(?<!-)(?:left|top|transform)|indent|clip|mso-hide"
    r"|direction|bidi|scale|zoom|filter|-\d{3}|--|(?:width|height)\s*:\s*(?:[-.(a-z]|\d\b|\d[a-z])(?!uto)"
)
_MARK = "data-lurelens-step"
_LONGEST_SELECTOR = 2000
_LONGEST_KEPT_SHEET = 30_000


class Rule(NamedTuple):
    specificity: tuple[int, int, int]
    selector: str
    conditions: css.Conditions
    style: str
    needs: frozenset[str]  # classes and ids


class Stylesheets:
    def __init__(self, tree: LexborHTMLParser, sheets: list[LexborNode], tags: int, budget: Budget) -> None:
        self._tree = tree
        self._tags = tags
        self._budget = budget
        self._rules: list[Rule] = []
        self._matches: dict[str, list[int]] = {}
        self.added_text: list[str] = []  # by the `content` property
        if sheets:
            self._read(sheets)

    def _read(self, sheets: list[LexborNode]) -> None:
        names = self._names_in_use()
        for sheet in sheets:
            text = sheet.text(deep=False)
            self._budget.spend("characters of stylesheet", len(text), limits.TEXT_CHARACTERS)
            parse = _parse if len(text) < _LONGEST_KEPT_SHEET else _parse.__wrapped__
            rules, added_text = parse(text, sheet.attrs.get("media") or "")
            self._rules += [rule for rule in rules if rule.needs <= names]  # most are for parts that this mail lacks
            self.added_text += added_text
            self._budget.check_time()
        steps = 20 * self._tags * sum(rule.specificity[2] for rule in self._rules)
        self._budget.spend("steps to apply style rules", steps, limits.HTML_WORK)
        self._rules.sort(key=lambda rule: rule.specificity)

    def _names_in_use(self) -> set[str]:
        names = {node.attrs.sget(kind) for kind in ("class", "id") for node in self._tree.css(f"[{kind}]")}
        return set(" ".join(names).lower().split())

    def styles_for(self, client: Client) -> dict[int, Declarations]:
        """By each element's identity, weakest first."""
        ruled: dict[int, Declarations] = {}
        for _, selector, conditions, style, _ in self._rules if client.reads_stylesheets else ():
            if (not conditions or all(holds(one, client) for one in conditions)) and (own := _declarations(style)):
                for element in self._match(selector):
                    earlier = ruled.get(element)
                    ruled[element] = _latest(earlier + own) if earlier else own
            self._budget.check_time()
        return ruled

    def differing(self, clients: Iterable[Client]) -> list[Client]:
        """Those whose rules are neither the desktop's nor an earlier one's."""
        conditions = {condition for rule in self._rules for condition in rule.conditions}
        kinds: dict[tuple[bool, ...], Client] = {}
        for client in (DESKTOP, *clients):
            kinds.setdefault(tuple(holds(condition, client) for condition in conditions), client)
        return list(kinds.values())[1:]

    def changing(self) -> dict[int, bool]:
        """The elements that some screen or medium may bring into sight, or (True) hides."""
        elements: dict[int, bool] = {}
        for _, selector, conditions, style, _ in self._rules:
            if conditions and (hides := _hides(style) if len(style) < LONGEST_KEPT_STYLE else True) is not None:
                for element in self._match(selector):
                    elements[element] = hides or elements.get(element, False)
                self._budget.check_time()
        return elements

    def _match(self, selector: str) -> list[int]:
        if selector not in self._matches:
            if _SEARCHES_SIBLINGS.search(selector):
                limits.enforce(self._tags**2, limits.HTML_WORK, "steps to apply style rules")
            try:
                self._matches[selector] = [node.mem_id for node in self._select(selector)]
            except SelectolaxError:  # a browser skips an invalid selector too
                self._matches[selector] = []
        return self._matches[selector]

    def _select(self, selector: str) -> list[LexborNode]:
        """A long selector is matched a step at a time, by marking what each step found: at once, it is exponential."""
        first, *steps = _STEP.split(selector)
        if len(steps) < 2:
            first, steps = selector, []
        nodes = self._tree.css(first)
        for step in steps:
            self._budget.check_time()
            if not (marked := nodes):
                break
            for node in marked:
                node.attrs[_MARK] = ""
            try:
                nodes = self._tree.css(f"[{_MARK}] {step}")
            finally:
                for node in marked:
                    del node.attrs[_MARK]
        return nodes


@lru_cache(maxsize=256)
def _parse(sheet: str, media: str) -> tuple[list[Rule], list[str]]:
    """The rules, and the texts that they add. Senders use the same few templates."""
    rules, added_text = [], []
    may_add_text = "content" in sheet.lower()
    for conditions, selectors, style in css.parse_stylesheet(sheet, media):
        if may_add_text and _ADDS_TEXT.search(style):
            added_text.append(css.strings_in(style))
            limits.enforce(len(added_text), 2000, "texts that a stylesheet adds")
        if _MATTERS.search(style):
            for selector in selectors.split(","):
                if len(selector) < _LONGEST_SELECTOR and (needs := _needs(selector)):
                    rules.append(Rule(needs[0], selector.strip(), conditions, style, needs[1]))
    return rules, added_text


@lru_cache(maxsize=4096)
def _needs(selector: str) -> tuple[tuple[int, int, int], frozenset[str]] | None:
    """A selector's specificity, and the classes and ids that it needs. None if mail clients do not apply it."""
    if not selector.strip() or (
        ":" in selector and (_PASSING_STATE.search(selector) or _NESTED_SELECTOR.search(selector))
    ):
        return None
    names = () if "\\" in selector else _NAME.findall(_BRACKETED.sub("", selector).lower())
    return (selector.count("#"), sum(map(selector.count, ".[:")), len(selector.split())), frozenset(names)


def _declarations(style: str) -> Declarations:
    return _latest(_read_style(style) if len(style) < LONGEST_KEPT_STYLE else read_style(style))


_read_style = lru_cache(maxsize=2048)(read_style)


def _latest(declarations: Declarations) -> Declarations:
    """Piled-up rules are cut down to what can still matter, since each element works through them."""
    if len(declarations) <= 30:
        return declarations
    return tuple(sorted(dict(declarations).items(), key=lambda entry: not entry[0].startswith("--"))[-60:])


@lru_cache(maxsize=1024)
def _hides(style: str) -> bool | None:
    """None if it neither hides nor sets `display`."""
    winners = cascade(read_style(style))
    return styles.apply(styles.Look(background=None), winners, True).hidden or (False if "display" in winners else None)
