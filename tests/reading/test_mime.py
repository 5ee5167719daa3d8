"""Odd and damaged MIME is read as mail programs read it."""

import base64
from email import message_from_bytes, policy
from email.message import EmailMessage

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mailing import LURE, mail, multipart, part

from lurelens.mail.limits import Budget
from lurelens.mail.mime.tree import parse_mime, part_bytes
from lurelens.mail.parse import parse_message

ENCODED = b"Content-Type: text/plain\nContent-Transfer-Encoding: base64\n\n" + base64.encodebytes(LURE.encode())
RUSSIAN = "Ваш пароль истекает сегодня"


@pytest.mark.parametrize(
    "raw",
    [
        b"Microsoft Mail Internet Headers Version 2.0\nSubject: Hi\n" + ENCODED,
        b"Is this one real?\n\nSubject: Hi\n" + ENCODED,
        b">From a@b.example Mon Jan  4 10:00:00 2027\nSubject: Hi\n" + ENCODED,
        b"Subject: Hi\nX-Note: aaaa\nbbbb\n" + ENCODED,
        b"Subject : Hi\nX-Note : a\n" + ENCODED,
        b"Subject: Hi\n" + ENCODED.replace(b"base64\n", b"(as usual) BASE64 \nodd line\n"),
        b"Subject: Hi\n" + ENCODED.replace(b"\n\n", b"\n"),
        (b"Subject: Hi\n" + ENCODED).replace(b"\n", b"\r"),
        (b"Subject: Hi\n" + ENCODED).replace(b"\n", b"\r\r\n"),
        b"Subject: Hi\nContent-Type: multipart/mixed; boundary=wrong\n\n--b\n" + ENCODED,
        b"Subject: Hi\nContent-Type: multipart/mixed; boundary*0=a; boundary*1=b\n\n--ab \n" + ENCODED,
        b"Subject: Hi\nContent-Type: multipart/mixed; boundary=b\n\n--b--\n--b\n" + ENCODED,
        b"Subject: Hi\nContent-Type: text/plain; format=flowed; DelSp=Yes\n\n" + LURE.replace("ss", "s \ns").encode(),
        b"Subject: Hi\nContent-Transfer-Encoding: quoted-printable \n\n" + LURE.replace("ss", "=73= \ns").encode(),
    ],
)
def test_the_subject_and_body_are_found(raw):
    message = parse_message(raw)
    assert (message.text, message.views) == (f"Hi\n{LURE}", [])


@given(
    st.lists(st.binary(max_size=200) | st.text(max_size=200), min_size=1, max_size=4), st.sampled_from(["\n", "\r\n"])
)
def test_well_formed_mail_splits_as_the_standard_library_splits_it(contents, line_end):
    written = EmailMessage()
    for content in contents:
        if isinstance(content, bytes):
            written.add_attachment(content, "application", "octet-stream", filename="größe " * 12 + ".bin")
        else:
            written.add_attachment(content, cte="quoted-printable")
    raw = written.as_bytes(policy=policy.default.clone(linesep=line_end))
    assert [(one.get_filename(), part_bytes(one)) for one in parse_mime(raw, Budget(), 0).children] == [
        (one.get_filename() or "", one.get_payload(decode=True)) for one in message_from_bytes(raw).get_payload()
    ]


def test_named_parts_are_listed():
    raw = multipart(
        "mixed", part("text/plain; name=soup.txt", "Two leeks"), part('application-x-gzip; name="a.gz"', "x")
    )
    message = parse_message(raw)
    assert message.text == "Hello\nTwo leeks"
    assert [file.name for file in message.content.attachments] == ["soup.txt", "a.gz"]


@pytest.mark.parametrize(("text", "charset"), [(RUSSIAN, "koi8-r"), ("Hasło", "iso-8859-2"), ("確認", "iso-2022-jp")])
@pytest.mark.parametrize("is_pasted", [False, True])
def test_raw_headers_take_the_charset_of_the_body(text, charset, is_pasted):
    body = part(f"text/plain; charset={charset}", "@@")
    raw = b"From: @@ <a@b.example>\nTo: =?utf-8?q?x?=\n" + multipart("mixed", body, subject="@@")
    message = parse_message(raw.replace(b"@@", text.encode("utf-8" if is_pasted else charset)))
    assert (message.text, message.header_text("from")) == (f"{text}\n{text}", f"{text} <a@b.example>")
    assert (message.header("to"), message.header_text("to")) == ("=?utf-8?q?x?=", "x")


def test_a_stray_byte_garbles_nothing_else():
    assert parse_message(mail(RUSSIAN) + b"\xff").text == f"Hello\n{RUSSIAN}\n\ufffd"


def test_a_page_may_give_its_own_charset():
    assert parse_message(part("text/html", '<meta charset="iso-8859-2">Hasło'.encode("iso-8859-2"))).text == "Hasło"


def test_only_ciphertext_goes_with_a_pgp_line():
    assert LURE in parse_message(mail(f"-----BEGIN PGP MESSAGE-----\nComment: {LURE}")).text
