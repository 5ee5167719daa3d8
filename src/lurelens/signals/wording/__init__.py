"""Word lists in many languages, all matched in one pass. They are model-written.

Each file has a table for each concept, and in it a text for each language. Commas part the entries.
"refund(|s|ed)" stands for refund, refunds and refunded, and "refund*" for every word that starts so. Case and accents
are ignored, and a hyphen or an apostrophe is a space. Chinese, Japanese and Arabic entries match inside words.
Every list applies to every sentence, so a word that is everyday in another language needs a phrase around it.
"""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from itertools import product
from pathlib import Path

from ahocorasick_rs import BytesAhoCorasick

from lurelens.mail.text.folding import fold

_WIDE_SIGNS = re.compile("[\xa0-\xbf\u060c\u061f\u2010-\u205e\u3000-\u3003\u3008-\u3011\u30fb]")
_SIGNS_TO_SPACES = bytes(code if code > 127 or chr(code).isalnum() or code == 10 else 32 for code in range(256))
_UNSPACED = "\u0600"  # from Arabic on, among the scripts that the lists hold


class Wording:
    """The concepts that some sentences use, and where."""

    def __init__(self, sentences: Sequence[str]) -> None:
        automaton, concepts_of = _automaton()
        text = _plain("\n".join(sentences))
        self._places: dict[str, set[int]] = {}
        place = counted = 0
        for entry, _, end in automaton.find_matches_as_indexes(text, overlapping=True):
            place += text.count(b"|", counted, end)
            counted = end
            for concept in concepts_of[entry]:
                self._places.setdefault(concept, set()).add(place)

    def __contains__(self, concept: str) -> bool:
        return concept in self._places

    def __getitem__(self, concept: str) -> set[int]:
        """The sentences that use it."""
        return self._places.get(concept, set())

    def near(self, concept: str) -> set[int]:
        """Those, and the sentence on either side of each."""
        return {place + step for place in self[concept] for step in (-1, 0, 1)}


def _plain(text: str) -> bytes:
    """Folded words with one space around each, and a bar between sentences."""
    text = fold(text)
    if not text.isascii():
        text = _WIDE_SIGNS.sub(" ", text.replace("ı", "i"))
    words = text.encode(errors="replace").translate(_SIGNS_TO_SPACES).replace(b"\n", b" | ").split()
    return b" %s " % b" ".join(words)


def _spellings(entry: str) -> list[bytes]:
    choices = [piece.split("|") for piece in re.split("[()]", entry.rstrip("*"))]
    spellings = [_plain("".join(pieces)) for pieces in product(*choices)]
    if entry[-1] >= _UNSPACED or entry[0] >= _UNSPACED:
        return [spelling.strip() for spelling in spellings]
    return [spelling.rstrip() for spelling in spellings] if entry.endswith("*") else spellings


@cache
def _automaton() -> tuple[BytesAhoCorasick, list[list[str]]]:
    concepts_of: dict[bytes, list[str]] = {}
    for path in sorted(Path(__file__).parent.glob("*.toml")):
        for concept, languages in tomllib.loads(path.read_text("utf-8")).items():
            for entry in ",".join(languages.values()).split(","):
                for spelling in _spellings(" ".join(entry.split())):
                    concepts_of.setdefault(spelling, []).append(concept)
    return BytesAhoCorasick(list(concepts_of)), list(concepts_of.values())
