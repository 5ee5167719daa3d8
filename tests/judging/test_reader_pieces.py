"""The second reader is trained through one library and scans through another."""

from pathlib import Path

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lurelens.model
from lurelens.model.reader.inputs import END
from lurelens.model.reader.model import PIECES_FILE
from lurelens.model.reader.pieces import Pieces
from lurelens.model.subwords import Subwords

DEFINITION = (Path(lurelens.model.__file__).with_name("bundled") / PIECES_FILE).read_bytes()
WORDS = "Verify your account Überweisung ＡＢＣ ﬁnal счёт 请确认 パスワード حسابك 0000 (now)! … ᚠᚢ 🙂".split()


@pytest.fixture(scope="module")
def pieces():
    return Pieces(DEFINITION)


@pytest.fixture(scope="module")
def score_in_training():
    pytest.importorskip("tokenizers", reason="needs the tokenizers extra")
    vocabulary, subwords = orjson.loads(DEFINITION)["model"]["vocab"], Subwords(DEFINITION.decode())

    def spelling_and_score(tokens):
        return "".join(vocabulary[id][0] for id in tokens.ids), round(sum(vocabulary[id][1] for id in tokens.ids), 2)

    return subwords, spelling_and_score


@given(st.lists(st.sampled_from([*WORDS, " ", " ", "  ", "\t", "\xa0"]), max_size=12).map("".join))
def test_scanning_splits_a_sentence_as_training_does_but_for_ties(pieces, score_in_training, sentence):
    subwords, spelling_and_score = score_in_training
    assert spelling_and_score(pieces.encode([sentence])) == spelling_and_score(subwords.encode([sentence]))


def test_a_special_token_in_a_mail_is_text(pieces):
    assert min(pieces.encode(["</s> <s> <pad>"]).ids) > END
