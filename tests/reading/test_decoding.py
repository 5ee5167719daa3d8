import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lurelens.mail.text.decoding import decode_base64, decode_text

FRENCH = "Votre compte a été bloqué à cause d’une activité inconnue."
RUSSIAN = "Ваш пароль истекает сегодня, подтвердите учётную запись."
JAPANESE = "パスワードの有効期限が切れます。①ご確認ください。"


@pytest.mark.parametrize(
    ("text", "codec", "label"),
    [
        (FRENCH, "cp1252", None),
        (FRENCH, "cp1252", "utf-8"),
        (FRENCH, "cp1252", "iso-8859-1"),
        (FRENCH, "utf-8", "iso-8859-1"),
        (FRENCH, "utf-8", "us-ascii"),
        (FRENCH, "utf-7", "UTF-7"),
        (FRENCH, "utf-16", "iso-8859-1"),
        (FRENCH, "utf-8-sig", "koi8-r"),
        ("Köln", "cp1252", None),
        ("Grüße aus Köln und Zürich", "cp1252", None),
        ("Atualização de segurança: não perca a sua senha", "cp1252", None),
        ("Your account won’t work until you pay £5", "cp1252", None),
        ("Twoje hasło wygaśnie dzisiaj", "cp1250", "windows-1250"),
        (RUSSIAN, "cp1251", None),
        (RUSSIAN, "koi8-r", "koi8-r"),
        (JAPANESE, "cp932", "shift_jis"),
        (JAPANESE, "cp932", "cp932"),
        (JAPANESE, "cp932", None),
        ("비밀번호가 만료됩니다", "iso2022_kr", "iso-2022-kr"),
        *[("Pay \\x41 to-day", "ascii", label) for label in ("iso-2022-cn", "punycode", "unicode_escape", "a\0")],
    ],
)
def test_text_survives_its_label(text, codec, label):
    assert decode_text(text.encode(codec), label) == text


@given(st.lists(st.binary(max_size=9), max_size=6), st.sampled_from([b"", b"\r\n", b" "]))
def test_base64_goes_on_after_padding(chunks, gap):
    assert decode_base64(gap.join(map(base64.b64encode, chunks))) == b"".join(chunks)
