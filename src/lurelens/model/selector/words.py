"""Sentences to word ids, packed for the E1D encoder. Training and scanning both go through here."""

import re
from collections.abc import Iterator, Sequence
from struct import pack

import numpy as np

from lurelens.mail.text.folding import fold

VOCABULARY_FILE = "vocabulary.txt"
GAP, UNKNOWN = 0, 1  # a gap stands between sentences
MASKS = ("<gap>", "<unknown>", "<url>", "<address>", "<number>", "<amount>", "<code>", "<host>", "<symbol>")
STEM_LETTERS = 8  # cutting words here merges most inflections in all six languages
_CACHED_CHUNKS = 150_000
_LONGEST_CACHED = 40
_TOKENS_PER_RUN = 4_000

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # Thai, Lao, kana and Han: a character is a word
_TOKEN = re.compile(
    r"(?P<url>https?://.*|www\..*)"
    r"|(?P<address>[\w.+-]{1,64}@[\w.-]+)"
    r"|(?P<host>(?:[a-z0-9-]{2,63}\.){1,6}(?:com|net|org|edu|gov|info|io|uk|de|nl|be|fr|es|pt|br|eu)\b(?:/.*)?)"
    r"|(?P<amount>\d{1,3}(?:[.,]\d{3}){2,}(?:[.,]\d\d)?)"
    r"|(?P<number>\d[\d.,:/-]*+[a-z]{0,2}\b|\d\b)"
    rf"|(?P<word>[^\W_{_UNSPACED}]+|[{_UNSPACED}])"
    r"|(?P<sign>[^\w\s])(?P=sign)*"
)
_SAME_SIGN = dict(zip("’‘`´“”„«»–—…£€¥", '\'\'\'\'"""""--.$$$', strict=True))
_SIGNS = frozenset(".,:!?'\"-$%#©®&/([¿¡")


def split_words(chunk: str) -> list[str]:
    """The stems and signs of a run of text without spaces. Addresses, numbers and codes are masked."""
    folded = fold(chunk)
    if folded.isascii() and folded.isalpha():
        return [folded[:STEM_LETTERS]]
    words = []
    for token in _TOKEN.finditer(folded[:600]):
        if token.lastgroup == "word":
            words.append(token[0][:STEM_LETTERS] if token[0].isalpha() else "<code>")
        elif token.lastgroup != "sign":
            words.append(f"<{token.lastgroup}>")
        elif (sign := _SAME_SIGN.get(token[0][0], token[0][0])) in _SIGNS:
            words.append(sign)
        elif sign > "\u25ff":  # emoji and dingbats
            words.append("<symbol>")
    return words


class WordTokeniser(dict[str, bytes]):
    """A cache from runs of text to their packed ids, which fills itself."""

    def __init__(self, vocabulary: Sequence[str]) -> None:
        self.vocabulary = vocabulary
        self._packed_ids = {word: pack("i", index) for index, word in enumerate(vocabulary)}
        self._unknown = pack("i", UNKNOWN)

    def __missing__(self, chunk: str) -> bytes:
        words = [MASKS[GAP]] if chunk == "\0" else split_words(chunk)
        ids = b"".join([self._packed_ids.get(word, self._unknown) for word in words])
        if len(chunk) <= _LONGEST_CACHED:
            if len(self) >= _CACHED_CHUNKS:
                self.clear()
            self[chunk] = ids
        return ids

    def ids(self, sentences: Sequence[str]) -> np.ndarray:
        """The ids of all sentences, each followed by a gap."""
        chunks = (" \0 ".join([sentence.replace("\0", "") for sentence in sentences]) + " \0").split()
        return np.frombuffer(b"".join(map(self.__getitem__, chunks)), np.int32)

    def inputs(self, sentences: Sequence[str]) -> Iterator[dict[str, np.ndarray]]:
        return window_runs(self.ids(sentences))

    def files(self) -> dict[str, bytes]:
        return {VOCABULARY_FILE: "\n".join(self.vocabulary).encode()}


def window_runs(ids: np.ndarray) -> Iterator[dict[str, np.ndarray]]:
    """The encoder's inputs, in runs of whole sentences that fit the processor's cache."""
    ends = sentence_ends(ids)
    runs = -(-len(ids) // _TOKENS_PER_RUN)
    for run in np.split(ids, ends[ends.searchsorted(np.arange(1, runs) * len(ids) // runs)]) if runs > 1 else [ids]:
        if len(run):
            yield pack_windows(run)


def sentence_ends(ids: np.ndarray) -> np.ndarray:
    return (ids == GAP).nonzero()[0] + 1


def pack_windows(ids: np.ndarray) -> dict[str, np.ndarray]:
    """The encoder's inputs: the distinct words, and one window of three per token. Nothing is padded."""
    is_used = np.zeros(ids.max() + 1, bool)
    is_used[ids] = True
    words = is_used.nonzero()[0]
    place = np.empty(len(is_used), np.int64)
    place[words] = np.arange(len(words))
    local = np.concatenate(([GAP], place[ids], [GAP]))
    is_gap = ids == GAP
    # A sentence with no word at all keeps the window on its gap, so that it still has a vector.
    centres = (~is_gap | (local[:-2] == GAP)).nonzero()[0]
    windows = np.stack((local[centres], local[centres + 1], np.where(is_gap[centres], GAP, local[centres + 2])))
    sentence = (is_gap.cumsum() - is_gap)[centres]
    return {"words": words, "windows": windows, "sentence": sentence, "lengths": np.bincount(sentence)}
