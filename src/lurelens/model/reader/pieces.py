"""The second reader's vocabulary, run by SentencePiece, which it came from.

It gives the tokens that `Subwords` gives, but for ties, from a library that is an eighth as large to install.
"""

import base64
from collections.abc import Sequence
from itertools import chain

import numpy as np
import orjson

from lurelens.model.subwords import Tokens


class Pieces:
    def __init__(self, definition: bytes) -> None:
        from sentencepiece import SentencePieceProcessor
        from sentencepiece.sentencepiece_model_pb2 import ModelProto

        tokeniser, model = orjson.loads(definition), ModelProto()
        for piece, score in tokeniser["model"]["vocab"]:
            model.pieces.add(piece=piece, score=score)
        for token in tokeniser["added_tokens"]:
            model.pieces[token["id"]].type = ModelProto.SentencePiece.CONTROL  # "</s>" in a mail is text
        model.pieces[tokeniser["model"]["unk_id"]].type = ModelProto.SentencePiece.UNKNOWN
        normaliser = tokeniser["normalizer"] or {}
        for step in normaliser.get("normalizers", [normaliser]):
            model.normalizer_spec.precompiled_charsmap += base64.b64decode(step.get("precompiled_charsmap", ""))
        self._processor = SentencePieceProcessor(model_proto=model.SerializeToString())

    def encode(self, sentences: Sequence[str]) -> Tokens:
        ids = [self._processor.encode(sentence) for sentence in sentences]
        return Tokens(np.fromiter(chain.from_iterable(ids), np.int64), np.cumsum([0, *map(len, ids)]))
