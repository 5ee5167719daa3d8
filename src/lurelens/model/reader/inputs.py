"""Sentences as the second reader takes them. Training and scanning both go through here."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from lurelens.model.reader.pieces import Pieces

START, PADDING, END = 0, 1, 2  # token ids
TOKENS = 208  # of one reading; nearly every lure is that early
SENTENCE_TOKENS = 56
SENTENCES = 32
_SENTENCE_CHARACTERS = 320

# These tell the collection that a mail came from, and are judged by findings.
_URL = re.compile(r"(?:https?://|www\.)\S*", re.I)
_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w.-]+", re.A)
_NUMBER = re.compile(r"\d")
_RULE = re.compile(r"([^\w\s])\1{2,}|_{3,}")


def mask(sentence: str) -> str:
    sentence = _ADDRESS.sub("@", _URL.sub("http", sentence))
    return _RULE.sub("-", _NUMBER.sub("0", sentence))


def tokenise(pieces: Pieces, sentences: Iterable[str], room: int = TOKENS) -> list[np.ndarray]:
    """The tokens of each sentence, for as many as fit."""
    rows: list[np.ndarray] = []
    for sentence in sentences:
        if room < 4 or len(rows) == SENTENCES:
            break
        row = pieces.encode([mask(sentence[:_SENTENCE_CHARACTERS])]).ids[: min(SENTENCE_TOKENS, room) - 1]
        rows.append(np.append(row, END))
        room -= len(rows[-1])
    return rows


def pack(mails: Sequence[Sequence[np.ndarray]]) -> dict[str, np.ndarray]:
    """`ids` [mails, tokens], and `members` [mails, sentences, tokens], which is 1 where a token is of a sentence."""
    longest = 1 + max(sum(map(len, rows)) for rows in mails)
    ids = np.full((len(mails), longest), PADDING, np.int64)
    members = np.zeros((len(mails), max(map(len, mails)), longest), np.float32)
    ids[:, 0] = START
    for mail, rows in enumerate(mails):
        start = 1
        for sentence, row in enumerate(rows):
            ids[mail, start : start + len(row)] = row
            members[mail, sentence, start : start + len(row)] = 1
            start += len(row)
    return {"ids": ids, "members": members}
