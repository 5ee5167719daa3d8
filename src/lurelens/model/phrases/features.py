"""A mail's phrases as hashed features: words, word pairs and short runs of characters. No text is ever stored."""

import re
from collections.abc import Sequence
from string import punctuation
from typing import NamedTuple

import numpy as np

from lurelens.mail.text.folding import fold

BITS = 20
BUCKETS = 1 << BITS
WORD_BUCKETS = BUCKETS // 4  # words and pairs fall in the first buckets; character runs anywhere
OPENING_WORDS, OPENING_BYTES = 40, 200  # the subject and first lines count double

# The tail of a URL or address is found from its marker; its head would need a scan at every character.
_URL = re.compile(r"://\S*|www\.\S*")
_ADDRESS = re.compile(r"(?<!\S)[^\s@]*+@\S*")
_DIGITS = bytes.maketrans(b"123456789", b"0" * 9)
_SIGNS = punctuation.replace("$", "").replace("@", "").encode()
_WORD_BYTES = bytes.maketrans(b"123456789" + _SIGNS, b"0" * 9 + b" " * len(_SIGNS))
_SENTENCE_MARK = np.uint64(ord("|"))

_MIX = (0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9, 0xD6E8FEB86659FD93)
_WORD_MIX, _PAIR_MIX = np.uint64(_MIX[0]), np.uint64(_MIX[1])
# Shifting a multiplier left drops all but the first 3 or 5 of the 8 bytes that it multiplies.
_RUN_MIX = np.array([[(_MIX[2] << 40) % 2**64], [(_MIX[3] << 24) % 2**64]], np.uint64)
_WORD_SHIFT, _RUN_SHIFT = np.uint64(64 - BITS + 2), np.uint64(64 - BITS)


class Features(NamedTuple):
    words: np.ndarray  # [2, words]: each word's bucket, and that of the pair which it ends
    word_starts: np.ndarray  # of each sentence
    runs: np.ndarray  # [2, bytes]: the buckets of the 3 and 5 bytes from each place
    line_ends: np.ndarray  # [bytes]: true before each sentence

    def distinct(self) -> tuple[np.ndarray, np.ndarray]:
        """Each bucket that occurs, and its value: 2 if it is in the opening, else 1."""
        keys = np.concatenate((self.words, self.runs), 1, dtype=np.int32) * 2
        words, runs = keys[:, : self.words.shape[1]], keys[:, self.words.shape[1] :]
        words[:, OPENING_WORDS:] += 1
        runs[:, OPENING_BYTES:] += 1
        keys = keys.ravel()
        keys.sort()
        buckets = keys >> 1
        is_first = np.empty(len(keys), bool)
        is_first[0] = True
        np.not_equal(buckets[1:], buckets[:-1], out=is_first[1:])
        keys = keys.compress(is_first)
        return keys >> 1, 2 - (keys & 1)

    def counted(self) -> tuple[np.ndarray, np.ndarray]:
        """Each bucket that occurs, and how often."""
        return np.unique(np.concatenate((self.words, self.runs), 1), return_counts=True)

    def sentence_bytes(self) -> np.ndarray:
        return np.diff(self.line_ends.nonzero()[0], append=len(self.line_ends))

    def by_sentence(self) -> list[np.ndarray]:
        """Each sentence's buckets, of words and of runs."""
        words = np.split(self.words, self.word_starts[1:], 1)
        runs = np.split(self.runs, self.line_ends.nonzero()[0][1:], 1)
        return [np.concatenate(pair, axis=None) for pair in zip(words, runs, strict=True)]

    def sentence_lengths(self) -> np.ndarray:
        """In words, counting one for the sentence's mark."""
        return np.concatenate((self.word_starts[1:], self.words.shape[1:])) - self.word_starts


def extract(sentences: Sequence[str]) -> Features:
    text = _mask(sentences)
    stems = _stems(text)
    spelling = text.encode(errors="replace").translate(_DIGITS)
    return Features(
        words=_word_buckets(stems),
        word_starts=(stems == _SENTENCE_MARK).nonzero()[0],
        runs=_run_buckets(spelling),
        line_ends=np.frombuffer(spelling, np.uint8) == ord("\n"),
    )


def _mask(sentences: Sequence[str]) -> str:
    """One text, with a line break before each sentence and a sign in place of each address and URL."""
    text = "\n" + "\n".join([_ADDRESS.sub("@", line) if "@" in line else line for line in sentences])
    if "://" in text or "www." in text:
        text = _URL.sub("§", text.replace("https://", "://").replace("http://", "://"))
    return text


def _stems(text: str) -> np.ndarray:
    """The first eight bytes of each word, read as one number, with a mark before each sentence."""
    words = fold(text).encode(errors="replace").translate(_WORD_BYTES).replace(b"\n", b" | ").split()
    return np.array(words, "S8").view("<u8")


def _word_buckets(stems: np.ndarray) -> np.ndarray:
    hashes = np.zeros((2, len(stems)), np.uint64)
    words, pairs = hashes
    words[:] = stems * _WORD_MIX
    pairs[1:] = ((words[:-1] >> np.uint64(7)) + words[1:]) * _PAIR_MIX  # the shift makes their order count
    return (hashes >> _WORD_SHIFT).view(np.int64)


def _run_buckets(spelling: bytes) -> np.ndarray:
    eight_bytes_from_each = np.ndarray(len(spelling), "<u8", spelling + b"\n" * 7, strides=(1,))
    return (eight_bytes_from_each * _RUN_MIX >> _RUN_SHIFT).view(np.int64)


def extract_mail(sentences: Sequence[str]) -> Features:
    """The features of a whole mail, in which a repeated sentence counts once."""
    return extract(list(dict.fromkeys(sentences)))
