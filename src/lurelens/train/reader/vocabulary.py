"""Choosing the part of a multilingual encoder's vocabulary to keep. Its vectors are most of the model's size."""

import base64
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

import orjson
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from lurelens.data.examples import Example
from lurelens.errors import LurelensError
from lurelens.model.reader.inputs import END, PADDING, START, tokenise
from lurelens.model.reader.pieces import Pieces

LEAST_MAILS = 4
# The commonest pieces of each script are kept too, for words that the training mail lacks.
PIECES_BY_SCRIPT = {
    "LATIN": 13_000, "CJK": 7_500, "CYRILLIC": 3_500, "ARABIC": 2_000, "HIRAGANA": 1_200, "KATAKANA": 700,
    "HANGUL": 700, "GREEK": 500, "THAI": 500, "HEBREW": 300, "DEVANAGARI": 300,
}  # fmt: skip
_SPECIAL = 4  # start, padding, end and unknown


def cut_vocabulary(definition: str, examples: Sequence[Example]) -> tuple[bytes, list[int]]:
    """From a Tokenizers `definition`, a smaller SentencePiece model, and the former id of each of its pieces."""
    tokeniser = orjson.loads(definition)
    special = {token["content"]: token["id"] for token in tokeniser["added_tokens"] if token["id"] < _SPECIAL}
    if tokeniser["model"]["type"] != "Unigram" or list(map(special.get, ("<s>", "<pad>", "</s>"))) != [
        START,
        PADDING,
        END,
    ]:
        raise LurelensError(
            "the second reader needs an encoder with the vocabulary of XLM-R, as multilingual MiniLM is"
        )
    pieces = tokeniser["model"]["vocab"]
    whole = Pieces(_to_sentencepiece(tokeniser, range(len(pieces))))
    mails_with: Counter[int] = Counter()
    for example in examples:
        mails_with.update({token for row in tokenise(whole, example.sentences) for token in row.tolist()})
    kept = {*range(_SPECIAL), *(token for token, count in mails_with.items() if count >= LEAST_MAILS)}
    room = Counter(PIECES_BY_SCRIPT)
    for token in sorted(range(_SPECIAL, len(pieces) - 1), key=lambda token: -pieces[token][1]):
        piece = pieces[token][0]
        script = unicodedata.name(piece[-1], "").partition(" ")[0]
        is_letter = len(piece) == 1 and (piece < "\u0700" or script in ("HIRAGANA", "KATAKANA"))  # to spell any word
        if room[script] > 0 or is_letter:
            room[script] -= 1
            kept.add(token)
    ids = sorted(kept)
    return _to_sentencepiece(tokeniser, ids), ids


def _to_sentencepiece(tokeniser: dict[str, Any], ids: Sequence[int]) -> bytes:
    model, vocabulary = ModelProto(), tokeniser["model"]["vocab"]
    # As controls they cannot be spelt, so "</s>" in a mail is text.
    kinds = {token["id"]: ModelProto.SentencePiece.CONTROL for token in tokeniser["added_tokens"]}
    kinds[tokeniser["model"]["unk_id"]] = ModelProto.SentencePiece.UNKNOWN
    for token in ids:
        model.pieces.add(piece=vocabulary[token][0], score=round(vocabulary[token][1], 2), type=kinds.get(token))
    normaliser = tokeniser["normalizer"] or {}
    for step in normaliser.get("normalizers", [normaliser]):
        model.normalizer_spec.precompiled_charsmap += base64.b64decode(step.get("precompiled_charsmap", ""))
    return model.SerializeToString()
