"""Labelled lure sentences, and whether a chosen sentence is one of them."""

import re
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from lurelens.errors import LurelensError

_WORD = re.compile(r"[^\W\d_]+")


class Lures(NamedTuple):
    sentences: list[str]  # best first; none for a mail that has no lure
    kind: str | None
    split: str | None
    ask: str | None = None


def read_lures(path: Path) -> dict[str, Lures]:
    """JSON Lines of `{id, lures, kind?, split?, ask?}`, by id."""
    lures = {}
    for number, line in enumerate(path.read_text(encoding="utf-8-sig", errors="replace").split("\n"), 1):
        try:
            if line.strip():
                row = orjson.loads(line)
                if not isinstance(row["lures"], list):
                    raise TypeError
                lures[str(row["id"])] = Lures(
                    list(map(str, row["lures"])), row.get("kind"), row.get("split"), row.get("ask")
                )
        except (KeyError, TypeError, ValueError):
            raise LurelensError(
                f"{path}, line {number}: not a JSON object with an 'id' and a list of 'lures'"
            ) from None
    return lures


def word_pairs(text: str) -> list[tuple[str, str]]:
    return list(pairwise(_WORD.findall(text.casefold())))


def is_hit(sentence: str, lures: Iterable[str]) -> bool:
    """At least half of the sentence's adjacent word pairs occur in the lures."""
    known = {pair for lure in lures for pair in word_pairs(lure)}
    pairs = word_pairs(sentence)
    return bool(pairs) and 2 * sum(pair in known for pair in pairs) >= len(pairs)


def is_same_sentence(one: str, other: str) -> bool:
    """By letters and digits, one holds the other and is at most twice as long."""
    shorter, longer = sorted((letters_of(one), letters_of(other)), key=len)
    return bool(shorter) and shorter in longer and len(longer) <= 2 * len(shorter)


def letters_of(sentence: str) -> str:
    return "".join(filter(str.isalnum, sentence.casefold()))


def lures_in(columns: dict[str, Any]) -> list[str]:
    """Those of a table's own `lures` column."""
    lures = columns.get("lures") or []
    return [lures] if isinstance(lures, str) else list(lures)
