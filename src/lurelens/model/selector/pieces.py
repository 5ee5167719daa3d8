"""Sentences to the ids of a pretrained vocabulary, packed for the E1D encoder as words are."""

from collections.abc import Iterator, Sequence

import numpy as np

from lurelens.model.reader.inputs import mask
from lurelens.model.reader.pieces import Pieces
from lurelens.model.selector.words import GAP, window_runs

PIECES_FILE = "pieces.model"


class PieceTokeniser:
    """The vocabulary's start and padding tokens, which no text gives, stand for a gap and an unknown word."""

    def __init__(self, definition: bytes) -> None:
        self._definition = definition
        self._pieces = Pieces(definition)

    def ids(self, sentences: Sequence[str]) -> np.ndarray:
        """The ids of all sentences, each followed by a gap."""
        tokens = self._pieces.encode(list(map(mask, sentences)))
        return np.insert(tokens.ids, tokens.bounds[1:], GAP).astype(np.int32)

    def inputs(self, sentences: Sequence[str]) -> Iterator[dict[str, np.ndarray]]:
        return window_runs(self.ids(sentences))

    def files(self) -> dict[str, bytes]:
        return {PIECES_FILE: self._definition}
