"""The second reader's vocabulary, run by SentencePiece, which is an eighth as large to install as Tokenizers."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from lurelens.model.subwords import Tokens


class Pieces:
    def __init__(self, definition: bytes) -> None:
        from sentencepiece import SentencePieceProcessor

        self._processor = SentencePieceProcessor(model_proto=definition)

    def encode(self, sentences: Sequence[str]) -> Tokens:
        ids = [self._processor.encode(sentence) for sentence in sentences]
        return Tokens(np.fromiter(chain.from_iterable(ids), np.int64), np.cumsum([0, *map(len, ids)]))
