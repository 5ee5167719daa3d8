"""What a page's stylesheets say about each of its elements."""

import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from lurelens.mail import limits
from lurelens.mail.limits import Budget
from lurelens.mail.text import css, styles
from lurelens.mail.text.clients import DESKTOP, Client, holds

_STEP = re.compile(r"(?<![\s>+~])(?:\s++(?![\s>+~])|\s*+(?=~))(?![^\[\]]{0,100}\])")
_NESTED_SELECTOR = re.compile(r":has\(|:(?:not|is|where)\([^)]{0,500}[\s~(]|\sof\s", re.I)
_SEARCHES_SIBLINGS = re.compile("~(?!=)|:nth|-of-type", re.I)
_PASSING_STATE = re.compile(":(?:hover|active|visited|focus|:|before|after)", re.I)
_NAME = re.compile(r"[.#]([\w-]+)")
_BRACKETED = re.compile(r"\[[^\[\]]*\]|\([^()]*\)")
_ADDS_TEXT = re.compile(r"""content\s*+:[^;"']{0,100}["'][^"']""", re.I)
_MARK = "data-lurelens-step"
_LONGEST_SELECTOR = 2000


class Rule(NamedTuple):
    specificity: tuple[int, int, int]
    selector: str
    block: css.Block


class Stylesheets:
    def __init__(self, tree: LexborHTMLParser, tags: int, budget: Budget) -> None:
        self._tree = tree
        self._tags = tags
        self._budget = budget
        self._rules: list[Rule] = []
        self._matches: dict[str, list[int]] = {}
        self.added_text: list[str] = []  # by the `content` property
        if sheets := tree.tags("style"):
            with self._timed():
                self._read(sheets)

    def _read(self, sheets: list[LexborNode]) -> None:
        names = self._names_in_use()
        for sheet in sheets:
            text = sheet.text()
            self._budget.spend("characters of stylesheet", len(text), limits.TEXT_CHARACTERS)
            for block in css.parse_stylesheet(text, sheet.attrs.get("media") or ""):
                if "ontent" in block.style.lower() and _ADDS_TEXT.search(block.style):
                    self.added_text.append(css.strings_in(block.style))
                    self._check_time()
                for selector in block.selectors.split(","):
                    needs = _needs(selector) if len(selector) < _LONGEST_SELECTOR else None
                    if needs and needs[1] <= names:  # most of a template's rules are for parts that this mail lacks
                        self._rules.append(Rule(needs[0], selector.strip(), block))
        steps = 20 * self._tags * sum(rule.specificity[2] for rule in self._rules)
        self._budget.spend("steps to apply style rules", steps, limits.HTML_WORK)
        self._rules.sort(key=lambda rule: rule.specificity)

    def _names_in_use(self) -> set[str]:
        classes = [node.attrs.get("class") or "" for node in self._tree.css("[class]")]
        return set(" ".join(classes + [node.id or "" for node in self._tree.css("[id]")]).lower().split())

    def styles_for(self, client: Client) -> dict[int, css.Declarations]:
        """By each element's identity, weakest first."""
        ruled: dict[int, css.Declarations] = {}
        if self._rules and client.reads_stylesheets:
            with self._timed():
                for _, selector, block in self._rules:
                    if all(holds(one, client) for one in block.conditions) and (own := _distinct(block.style)):
                        for element in self._match(selector):
                            earlier = ruled.get(element)
                            ruled[element] = _latest(earlier + own) if earlier else own
                        self._check_time()
        return ruled

    def differing(self, clients: Iterable[Client]) -> list[Client]:
        """Those whose rules are neither the desktop's nor an earlier one's."""
        conditions = {condition for rule in self._rules for condition in rule.block.conditions}
        kinds: dict[tuple[bool, ...], Client] = {}
        for client in (DESKTOP, *clients):
            kinds.setdefault(tuple(holds(condition, client) for condition in conditions), client)
        return list(kinds.values())[1:]

    def changing(self) -> set[int]:
        """The elements that some screen or medium hides, or forces into sight."""
        elements: set[int] = set()
        if self._rules:
            with self._timed():
                for _, selector, block in self._rules:
                    if block.conditions and (len(block.style) > 2000 or _changes_sight(block.style)):
                        elements.update(self._match(selector))
                        self._check_time()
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
            self._check_time()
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

    @contextmanager
    def _timed(self) -> Iterator[None]:
        self._since = time.thread_time()
        yield
        self._check_time()

    def _check_time(self) -> None:
        since, self._since = self._since, time.thread_time()
        self._budget.spend("seconds to apply style rules", self._since - since, limits.STYLE_SECONDS)


@lru_cache(maxsize=4096)
def _needs(selector: str) -> tuple[tuple[int, int, int], frozenset[str]] | None:
    """A selector's specificity, and the classes and ids that it needs. None if mail clients do not apply it."""
    if not selector.strip() or (
        ":" in selector and (_PASSING_STATE.search(selector) or _NESTED_SELECTOR.search(selector))
    ):
        return None
    names = () if "\\" in selector else _NAME.findall(_BRACKETED.sub("", selector).lower())
    return (selector.count("#"), sum(map(selector.count, ".[:")), len(selector.split())), frozenset(names)


def _distinct(style: str) -> css.Declarations:
    return _latest(css.parse_declarations(style))


def _latest(declarations: css.Declarations) -> css.Declarations:
    """Piled-up rules are cut down to what can still matter, since each element works through them."""
    if len(declarations) <= 30 and all(len(value) <= styles.LONGEST_VALUE for _, value in declarations):
        return declarations
    latest = {name: value for name, value in declarations if len(value) <= styles.LONGEST_VALUE}
    return tuple(sorted(latest.items(), key=lambda entry: not entry[0].startswith("--"))[-60:])


@lru_cache(maxsize=1024)
def _changes_sight(style: str) -> bool:
    winners = styles.cascade(css.parse_declarations(style))
    return "display" in winners or styles.apply(styles.Look(background=None), winners, True).hidden
