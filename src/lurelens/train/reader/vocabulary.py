"""Choosing the part of a multilingual encoder's vocabulary to keep. Its vectors are most of the model's size."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

import orjson

from lurelens.data.examples import Example
from lurelens.errors import LurelensError
from lurelens.model.reader.inputs import END, PADDING, START, tokenise
from lurelens.model.subwords import Subwords

LEAST_MAILS = 4
# The commonest pieces of each script are kept too, for words that the training mail lacks.
PIECES_BY_SCRIPT = {
    "LATIN": 13_000, "CJK": 7_500, "CYRILLIC": 3_500, "ARABIC": 2_000, "HIRAGANA": 1_200, "KATAKANA": 700,
    "HANGUL": 700, "GREEK": 500, "THAI": 500, "HEBREW": 300, "DEVANAGARI": 300,
}  # fmt: skip
_SPECIAL = 4  # start, padding, end and unknown


def cut_vocabulary(definition: str, examples: Sequence[Example]) -> tuple[str, list[int]]:
    """The smaller tokeniser, and the former id of each of its pieces."""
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
    subwords = Subwords(definition)
    mails_with: Counter[int] = Counter()
    for example in examples:
        mails_with.update({token for row in tokenise(subwords, example.sentences) for token in row.tolist()})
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
    tokeniser["model"]["vocab"] = [[pieces[token][0], round(pieces[token][1], 2)] for token in ids]
    tokeniser["added_tokens"] = [token for token in tokeniser["added_tokens"] if token["content"] in special]
    return orjson.dumps(tokeniser).decode(), ids
