import pytest

from lurelens.model.folder import open_folder
from lurelens.model.reader.inputs import END
from lurelens.model.reader.model import PIECES_FILE
from lurelens.model.reader.pieces import Pieces

UNKNOWN = 3


@pytest.fixture(scope="module")
def pieces():
    return Pieces(open_folder().read(PIECES_FILE))


@pytest.mark.parametrize(
    "sentence", ["Überweisung prüfen", "счёт", "请确认", "パスワード", "حسابك", "şifreniz", "hasło"]
)
def test_each_script_is_spelt_with_known_pieces(pieces, sentence):
    assert min(pieces.encode([sentence]).ids) > UNKNOWN


def test_wide_letters_ligatures_and_odd_spaces_read_as_plain_ones(pieces):
    assert pieces.encode(["ＡＢＣ\xa0 ﬁnal"]).ids.tolist() == pieces.encode(["ABC final"]).ids.tolist()


def test_a_special_token_in_a_mail_is_text(pieces):
    assert min(pieces.encode(["</s> <s> <pad>"]).ids) > END
