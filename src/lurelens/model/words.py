"""Sentences to word ids, packed for the E1D encoder. Training and scanning both go through here."""

import re
from collections.abc import Sequence
from struct import pack

import numpy as np

from lurelens.mail.folding import fold

GAP, UNKNOWN = 0, 1  # a gap stands between sentences
MASKS = ("<gap>", "<unknown>", "<url>", "<address>", "<number>", "<amount>", "<code>", "<host>", "<symbol>")
STEM_LETTERS = 8  # cutting words here merges most inflections in all six languages
_CACHED_CHUNKS = 150_000
_LONGEST_CACHED = 40

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # Thai, Lao, kana and Han: a character is a word
_TOKEN = re.compile(
    r"(https?://.*|www\..*)"
    r"|([\w.+-]{1,64}@[\w.-]+)"
    r"|((?:[a-z0-9-]{2,63}\.){1,6}(?:com|net|org|edu|gov|info|io|example|co|uk|de|nl|be|fr|es|pt|br|mx|ar|ch|at|eu)\b(?:/.*)?)"
    r"|(\d{1,3}(?:[.,]\d{3}){2,}(?:[.,]\d\d)?)"
    r"|(\d[\d.,:/-]*+[a-z]{0,2}\b|\d\b)"
    rf"|([^\W_{_UNSPACED}]+|[{_UNSPACED}])"
    r"|([^\w\s])\7*"
)
_SAME_SIGN = dict(zip("’‘`´“”„«»–—…£€¥", '\'\'\'\'"""""--.$$$', strict=True))
_SIGNS = frozenset(".,:!?'\"-$%#©®&/([¿¡")


def split_words(chunk: str) -> list[str]:
    """The words of a run of text without spaces. Addresses, numbers and codes are masked."""
    folded = fold(chunk)
    if folded.isascii() and folded.isalpha():
        words = [folded]
    else:
        words = []
        for url, address, host, amount, number, word, sign in _TOKEN.findall(folded[:600]):
            if word:
                words.append(word if word.isalpha() or len(word) <= 3 else "<code>")
            elif sign:
                sign = _SAME_SIGN.get(sign, sign)
                if sign in _SIGNS or sign > "\u25ff":
                    words.append(sign if sign in _SIGNS else "<symbol>")
            else:
                words.append(
                    "<url>"
                    if url
                    else "<address>"
                    if address
                    else "<host>"
                    if host
                    else "<amount>"
                    if amount
                    else "<number>"
                    if number
                    else ""
                )
    return words


class WordTokeniser(dict[str, bytes]):
    """A cache from runs of text to their packed ids, which fills itself."""

    def __init__(self, vocabulary: Sequence[str]) -> None:
        self.vocabulary = vocabulary
        self._packed_ids = {word: pack("i", index) for index, word in enumerate(vocabulary)}
        self._unknown = pack("i", UNKNOWN)

    def __missing__(self, chunk: str) -> bytes:
        if chunk == "\0":
            ids = pack("i", GAP)
        else:
            known = self._packed_ids
            ids = b"".join(
                [
                    known.get(word) or self._long_word(word)
                    if len(word) > STEM_LETTERS
                    else known.get(word, self._unknown)
                    for word in split_words(chunk)
                ]
            )
        if len(chunk) <= _LONGEST_CACHED:
            if len(self) >= _CACHED_CHUNKS:
                self.clear()
            self[chunk] = ids
        return ids

    def _long_word(self, word: str) -> bytes:
        """Its stem; or, for words run together, as when letter spacing hid the gaps, the known words in it."""
        known = self._packed_ids
        if len(word) < 18:
            return known.get(word[:STEM_LETTERS], self._unknown)
        found, start = [], 0
        while start < len(word):
            pieces = (word[start : start + size] for size in range(STEM_LETTERS, 1, -1))
            piece = next((piece for piece in pieces if piece in known), word[start])
            found += [known[piece]] if len(piece) > 2 else []
            start += len(piece)
        return b"".join(found) if sum(map(len, found)) * 2 > len(word) else self._unknown

    def ids(self, sentences: Sequence[str]) -> np.ndarray:
        """The ids of all sentences, each followed by a gap."""
        chunks = (" \0 ".join([sentence.replace("\0", "") for sentence in sentences]) + " \0").split()
        return np.frombuffer(b"".join(map(self.__getitem__, chunks)), np.int32)

    def inputs(self, sentences: Sequence[str]) -> dict[str, np.ndarray]:
        return pack_windows(self.ids(sentences), len(self.vocabulary))


def pack_windows(ids: np.ndarray, vocabulary_size: int) -> dict[str, np.ndarray]:
    """The encoder's inputs: the distinct words, and one window of three per token. Nothing is padded."""
    is_used = np.zeros(vocabulary_size, bool)
    is_used[ids] = True
    words = is_used.nonzero()[0]
    place = np.empty(vocabulary_size, np.int64)
    place[words] = np.arange(len(words))
    local = np.concatenate(([GAP], place[ids], [GAP]))
    is_gap = ids == GAP
    # A sentence with no word at all keeps the window on its gap, so that it still has a vector.
    centres = (~is_gap | (local[:-2] == GAP)).nonzero()[0]
    windows = np.stack((local[centres], local[centres + 1], np.where(is_gap[centres], GAP, local[centres + 2])))
    sentence = (is_gap.cumsum() - is_gap)[centres]
    return {"words": words, "windows": windows, "sentence": sentence, "lengths": np.bincount(sentence)}
