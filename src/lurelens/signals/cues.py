"""Name the persuasion principles (Cialdini's six) that a sentence uses."""

import tomllib
from functools import cache
from itertools import product
from pathlib import Path

from lurelens.mail.text.disguise import strip_invisible
from lurelens.mail.text.folding import fold

PRINCIPLES = (
    "reciprocity",
    "consistency",
    "social proof",
    "authority",
    "liking",
    "scarcity",
)

# Accents, soft hyphens and zero-width characters vanish; any other sign ends a word.
_SIGNS_TO_SPACES = bytes(code if chr(code).isalnum() else ord(" ") for code in range(256))


def find_cues(sentence: str) -> tuple[str, ...]:
    """Return the principles whose wording the sentence holds, in the order of `PRINCIPLES`."""
    principle_of, lengths_from = _lexicon()
    words = tuple(_to_ascii(sentence).translate(_SIGNS_TO_SPACES).split())
    found = {
        principle_of.get(words[start : start + length])
        for start, word in enumerate(words)
        if word in lengths_from
        for length in lengths_from[word]
    }
    return tuple(principle for principle in PRINCIPLES if principle in found)


def _to_ascii(text: str) -> bytes:
    return fold(strip_invisible(text)).encode("ascii", "replace")


def _inflect(word: bytes) -> list[bytes]:
    stem, _, endings = word.rstrip(b")").partition(b"(")
    return [stem + ending for ending in endings.split(b"|")]


@cache
def _lexicon() -> tuple[dict[tuple[bytes, ...], str], dict[bytes, set[int]]]:
    """Map each phrase to its principle, and each first word to the lengths of its phrases."""
    lists = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    principle_of = {
        phrase: principle
        for principle, languages in lists.items()
        for entry in _to_ascii(",".join(languages.values())).split(b",")
        for phrase in product(*map(_inflect, entry.split()))
    }
    lengths_from: dict[bytes, set[int]] = {}
    for phrase in principle_of:
        lengths_from.setdefault(phrase[0], set()).add(len(phrase))
    return principle_of, lengths_from
