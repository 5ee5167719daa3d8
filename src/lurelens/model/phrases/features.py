"""A mail's phrases as hashed features: words, word pairs and short runs of characters. No text is ever stored."""

import re
from collections.abc import Sequence
from string import punctuation
from typing import NamedTuple

import numpy as np

from lurelens.mail.text.folding import fold_to_bytes
from lurelens.model.phrases.segments import Segments

BITS = 20
BUCKETS = 1 << BITS
WORD_BUCKETS = BUCKETS // 4  # words and pairs fall in the first buckets; character runs anywhere
OPENING_WORDS, OPENING_BYTES = 40, 200  # the subject and first lines count double

# The tail of a URL or address is found from its marker; its head would need a scan at every character.
_URL = re.compile(r"://\S*|www\.\S*")
_ADDRESS = re.compile(r"(?<!\S)[^\s@]*+@\S*")
_DIGITS = bytes.maketrans(b"123456789", b"0" * 9)
_SIGNS = punctuation.replace("$", "").replace("@", "").encode() + b"\t\v\f\r"
_WORD_BYTES = bytes.maketrans(b"123456789" + _SIGNS, b"0" * 9 + b" " * len(_SIGNS))
_SENTENCE_MARK = np.uint64(ord("|"))
_FIRST_BYTES = np.array([256**count - 1 for count in range(9)], np.uint64)  # masks

_MIX = (0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9, 0xD6E8FEB86659FD93)
_WORD_MIX, _PAIR_MIX = np.uint64(_MIX[0]), np.uint64(_MIX[1])
# Shifting a multiplier left drops all but the first 3 or 5 of the 8 bytes that it multiplies.
_RUN_MIX = np.array([[(_MIX[2] << 40) % 2**64], [(_MIX[3] << 24) % 2**64]], np.uint64)
_WORD_SHIFT, _RUN_SHIFT = np.uint64(64 - BITS + 2), np.uint64(64 - BITS)


class Features(NamedTuple):
    """Of one mail, or of several end to end: a NumPy call costs more than its work on one mail."""

    words: np.ndarray  # [2, words]: each word's bucket, and that of the pair which it ends
    runs: np.ndarray  # [2, bytes]: the buckets of the 3 and 5 bytes from each place
    sentence_words: Segments  # each starts with a mark, which counts as a word
    sentence_bytes: Segments
    mail_sentences: Segments
    mail_words: Segments
    mail_bytes: Segments

    def distinct(self) -> tuple[np.ndarray, np.ndarray]:
        """Of one mail: each bucket that occurs, and its value, which is 2 if it is in the opening, else 1."""
        return self.distinct_by_mail()[:2]

    def distinct_by_mail(self) -> tuple[np.ndarray, np.ndarray, Segments]:
        by_mail = Segments(2 * (self.mail_words.starts + self.mail_bytes.starts), self.words.size + self.runs.size)
        keys = np.empty(by_mail.total, np.int32)
        for mail, words, runs in zip(by_mail.slices(), self.mail_words.slices(), self.mail_bytes.slices(), strict=True):
            _sort_into(keys[mail], self.words[:, words], self.runs[:, runs])
        buckets = keys >> 1
        is_first = np.concatenate(([True], buckets[1:] != buckets[:-1]))
        is_first[by_mail.starts] = True
        firsts = is_first.nonzero()[0]
        keys = keys.take(firsts)
        return keys >> 1, 2 - (keys & 1), Segments(firsts.searchsorted(by_mail.starts), len(keys))

    def counted(self) -> tuple[np.ndarray, np.ndarray]:
        """Each bucket that occurs, and how often."""
        return np.unique(np.concatenate((self.words, self.runs), 1), return_counts=True)

    def by_sentence(self) -> list[np.ndarray]:
        """Each sentence's buckets, of words and of runs."""
        places = zip(self.sentence_words.slices(), self.sentence_bytes.slices(), strict=True)
        return [np.concatenate((self.words[:, words], self.runs[:, runs]), None) for words, runs in places]

    def sentence_lengths(self) -> np.ndarray:
        """In words."""
        return self.sentence_words.sizes


def _sort_into(keys: np.ndarray, words: np.ndarray, runs: np.ndarray) -> None:
    """A key is a bucket and one more bit. That is clear in the opening, which so sorts first."""
    table, word_count = keys.reshape(2, -1), words.shape[1]
    np.concatenate((words, runs), 1, table)
    keys *= 2
    table[:, OPENING_WORDS:word_count] += 1
    table[:, word_count + OPENING_BYTES :] += 1
    keys.sort()


def extract(sentences: Sequence[str]) -> Features:
    return extract_each([sentences])


def extract_each(mails: Sequence[Sequence[str]]) -> Features:
    texts = [_mask(sentences) for sentences in mails]
    stems = _stems(b"".join(map(fold_to_bytes, texts)))
    spellings = [text.encode(errors="replace").translate(_DIGITS) for text in texts]
    spelling = np.frombuffer(b"".join(spellings), np.uint8)
    sentence_words = Segments((stems == _SENTENCE_MARK).nonzero()[0], len(stems))
    sentence_bytes = Segments((spelling == ord("\n")).nonzero()[0], len(spelling))
    mail_bytes = Segments(np.cumsum([0, *map(len, spellings[:-1])]), len(spelling))
    mail_sentences = Segments(sentence_bytes.starts.searchsorted(mail_bytes.starts), len(sentence_bytes.starts))
    mail_words = sentence_words.grouped(mail_sentences)
    words, runs = _word_buckets(stems, mail_words), _run_buckets(spellings)
    return Features(words, runs, sentence_words, sentence_bytes, mail_sentences, mail_words, mail_bytes)


def _mask(sentences: Sequence[str]) -> str:
    """One text, with a line break before each sentence and a sign in place of each address and URL."""
    text = "\n" + "\n".join([_ADDRESS.sub("@", line) if "@" in line else line for line in sentences])
    if "://" in text or "www." in text:
        text = _URL.sub("§", text.replace("https://", "://").replace("http://", "://"))
    return text


def _stems(folded: bytes) -> np.ndarray:
    """The first eight bytes of each word, read as one number, with a mark before each sentence."""
    spaced = folded.translate(_WORD_BYTES).replace(b"\n", b" | ") + b" "
    is_space = np.frombuffer(spaced, np.uint8) == ord(" ")
    starts, ends = ((is_space[1:] != is_space[:-1]).nonzero()[0] + 1).reshape(-1, 2).T
    return _eight_bytes_from_each(spaced)[starts] & _FIRST_BYTES.take(ends - starts, mode="clip")


def _word_buckets(stems: np.ndarray, mails: Segments) -> np.ndarray:
    hashes = np.empty((2, len(stems)), np.uint64)
    words, pairs = hashes
    words[:] = stems * _WORD_MIX
    pairs[1:] = ((words[:-1] >> np.uint64(7)) + words[1:]) * _PAIR_MIX  # the shift makes their order count
    pairs[mails.starts] = 0
    return (hashes >> _WORD_SHIFT).view(np.int64)


def _run_buckets(spellings: Sequence[bytes]) -> np.ndarray:
    hashes = np.concatenate([_eight_bytes_from_each(spelling) for spelling in spellings]) * _RUN_MIX
    hashes >>= _RUN_SHIFT
    return hashes.view(np.int64)


def _eight_bytes_from_each(data: bytes) -> np.ndarray:
    return np.ndarray(len(data), "<u8", data + b"\n" * 7, strides=(1,))


def extract_mail(sentences: Sequence[str]) -> Features:
    """The features of a whole mail, in which a repeated sentence counts once."""
    return extract(list(dict.fromkeys(sentences)))
