"""The features of the linear few-shot models. A view reads each sentence once, then gives a vector for any run."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, Protocol

import numpy as np

from lurelens.model.onnx import open_session
from lurelens.model.subwords import Subwords

NGRAM_SIZES = (3, 4, 5)
PASSAGE_CHARACTERS = 600
PASSAGE_TOKENS = 192  # a longer passage is read in parts
KNOWN_LETTERS = 0.5  # the share in whole words of a vocabulary, from which a text is in its language
_WORD = re.compile(r"[^\W\d_]+")


class View(Protocol):
    width: int

    def read(self, sentences: Sequence[str]) -> Any:
        """One entry for each sentence, in something that can be sliced."""

    def vector(self, entries: Any) -> tuple[np.ndarray, np.ndarray]:
        """The columns and values of a vector of length one, or zero."""


def passage_bounds(sentences: Sequence[str]) -> list[int]:
    """Passage i is sentences[bounds[i]:bounds[i + 1]]."""
    bounds, filled = [0], 0
    for index, sentence in enumerate(sentences):
        if filled and filled + len(sentence) > PASSAGE_CHARACTERS:
            bounds.append(index)
            filled = 0
        filled += len(sentence)
    return [*bounds, len(sentences)]


def ngrams(word: str) -> Iterator[str]:
    word = f" {word.lower()} "
    return (word[start : start + size] for size in NGRAM_SIZES for start in range(len(word) - size + 1))


def _unit(values: np.ndarray) -> np.ndarray:
    return values / (np.linalg.norm(values) or 1.0)


class CharacterView:
    """TF-IDF of the character n-grams inside words."""

    def __init__(self, idf: dict[str, float]) -> None:
        self.width = len(idf)
        self._idf = np.array(list(idf.values()), np.float32)
        columns = {ngram: column for column, ngram in enumerate(idf)}
        self._word_columns = lru_cache(20_000)(lambda word: [columns[part] for part in ngrams(word) if part in columns])

    def read(self, sentences: Sequence[str]) -> list[np.ndarray]:
        return [
            np.array([column for word in sentence.split() for column in self._word_columns(word)], np.int32)
            for sentence in sentences
        ]

    def vector(self, entries: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        columns, counts = np.unique(np.concatenate(entries), return_counts=True)
        return columns, _unit((1 + np.log(counts)) * self._idf[columns])


class EncoderView:
    """The mean of a frozen encoder's token states. Each sentence is read in the context of its passage."""

    def __init__(self, graph: bytes, tokeniser: str) -> None:
        self._graph = open_session(graph)
        self._subwords = Subwords(tokeniser)
        self.width = self._states(np.zeros(1, np.int64)).shape[1]

    def knows(self, sentences: Sequence[str]) -> bool:
        """Whether the text is in the language of this encoder, whose vocabulary must be lower-case WordPiece."""
        words = _WORD.findall(" ".join(sentences).lower())
        return sum(map(len, filter(self._subwords.has_token, words))) >= KNOWN_LETTERS * sum(map(len, words))

    def read(self, sentences: Sequence[str]) -> np.ndarray:
        sums = np.zeros((len(sentences), self.width), np.float32)
        bounds = passage_bounds(sentences)
        for start, stop in pairwise(bounds):
            tokens = self._subwords.encode(sentences[start:stop])
            states = np.concatenate([self._states(passage) for passage in tokens.passages(PASSAGE_TOKENS)])
            sums[start:stop] = [part.sum(0) for part in np.split(states, tokens.bounds[1:-1])]
        return sums

    def vector(self, entries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.arange(self.width), _unit(entries.sum(0))

    def _states(self, ids: np.ndarray) -> np.ndarray:
        return self._graph.run(None, {"ids": ids})[0]
