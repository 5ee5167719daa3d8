"""Word lists in many languages, all matched in one pass. They are model-written.

Each file has a table for each concept, and in it a text for each language. Commas part the entries.
"refund(|s|ed)" stands for refund, refunds and refunded, and "refund*" for every word that starts so. Case and accents
are ignored, and a hyphen or an apostrophe is a space. Chinese, Japanese and Arabic entries match inside words.
Every list applies to every sentence, so a word that is everyday in another language needs a phrase around it.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
from ahocorasick_rs import BytesAhoCorasick

from lurelens.mail.text.disguise import unusual_characters
from lurelens.mail.text.folding import fold_to_bytes

_WIDE_SIGNS = re.compile("[\xa0-\xbf\u060c\u061f\u2010-\u205e\u3000-\u3003\u3008-\u3011\u30fb]")
_SIGNS_TO_SPACES = bytes(code if code > 127 or chr(code).isalnum() or code == 10 else 32 for code in range(256))
_UNSPACED = "\u0600"  # from Arabic on, among the scripts that the lists hold


class Wording:
    """The concepts that some sentences use, and where."""

    def __init__(self, sentences: Sequence[str]) -> None:
        automaton, concepts_of = _automaton()
        text = _plain("\n".join(sentences))
        self._places: dict[str, set[int]] = defaultdict(set)
        place = counted = 0
        for entry, _, end in automaton.find_matches_as_indexes(text, overlapping=True):
            place += text.count(b"|", counted, end)
            counted = end
            for concept in concepts_of[entry]:
                self._places[concept].add(place)

    def __contains__(self, concept: str) -> bool:
        return concept in self._places

    def has_any(self, concepts: Iterable[str]) -> bool:
        return not self._places.keys().isdisjoint(concepts)

    def __getitem__(self, concept: str) -> set[int]:
        """The sentences that use it."""
        return self._places.get(concept, set())

    def near(self, concept: str) -> set[int]:
        """Those, and the sentence on either side of each."""
        return {place + step for place in self[concept] for step in (-1, 0, 1)}


def _plain(text: str) -> bytes:
    """Folded words with one space around each, and a bar between sentences."""
    folded = fold_to_bytes(text)
    if not folded.isascii():
        for sign in set(_WIDE_SIGNS.findall(unusual_characters(folded.decode()))):
            folded = folded.replace(sign.encode(), b" ")
        folded = folded.replace("ı".encode(), b"i")
    spaced = np.frombuffer(b" %s " % folded.translate(_SIGNS_TO_SPACES).replace(b"\n", b" | "), np.uint8)
    is_letter = spaced != ord(" ")
    return b" " + spaced[1:][is_letter[1:] | is_letter[:-1]].tobytes()


def _entries() -> Iterator[tuple[str, str, str]]:
    """Each spelling, with its entry and its concept."""
    for path in sorted(Path(__file__).parent.glob("*.toml")):
        for concept, languages in tomllib.loads(path.read_text("utf-8")).items():
            for entry in " ".join(",".join(languages.values()).split()).split(","):
                entry = entry.strip()
                if "(" in entry:
                    choices = [piece.split("|") for piece in entry.replace(")", "(").split("(")]
                    yield from (("".join(pieces), entry, concept) for pieces in product(*choices))
                else:
                    yield entry, entry, concept


@cache
def _automaton() -> tuple[BytesAhoCorasick, list[list[str]]]:
    spellings, entries, concepts = zip(*_entries(), strict=True)
    concepts_of: dict[bytes, list[str]] = {}
    for pattern, entry, concept in zip(_plain("\n".join(spellings)).split(b"|"), entries, concepts, strict=True):
        if entry[-1] >= _UNSPACED or entry[0] >= _UNSPACED:
            pattern = pattern.strip()
        elif entry.endswith("*"):
            pattern = pattern.rstrip()
        concepts_of.setdefault(pattern, []).append(concept)
    return BytesAhoCorasick(list(concepts_of)), list(concepts_of.values())
