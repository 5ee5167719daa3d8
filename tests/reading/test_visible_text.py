"""What the recipient sees is what is read."""

import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mailing import LURE, html_mail, mail, multipart, part

from lurelens.mail.parse import parse_message, parse_text


def body_of(raw):
    return parse_message(raw).text.partition("\n")[2]


@pytest.mark.parametrize(
    "headers",
    [
        b"Message-ID: <[@>\nTo: a@, <<b\n",
        b"Content-Type: text/plain; charset=no-such-charset\n",
        b'Content-Type: text; ;; charset="\n',
        b"Content-Type: multipart/mixed\n",
        b"Content-Type: multipart/mixed; boundary=never-comes\n",
        b"Received: x\nSubject: =?utf-8?b?!!!?= =?nope?q?=ff?= \xff\xfe\n",
    ],
)
def test_malformed_headers_do_not_hide_the_body(headers):
    assert LURE in parse_message(headers + b"\n" + LURE.encode()).text


@pytest.mark.parametrize(
    "damage",
    [
        lambda code: code.rstrip(b"="),
        lambda code: code[:20] + b"!*\x80" + code[20:],
        lambda code: code + b"\n-- \nTo leave the list, write to us\n",
        lambda code: code.rstrip(b"=") + b"\n______________\nSome mailing list\n",
    ],
)
def test_damaged_base64(damage):
    head = b"Content-Type: text/plain\nContent-Transfer-Encoding: base64\n\n"
    assert parse_message(head + damage(base64.b64encode(LURE.encode()))).text == LURE


def test_base64_one_character_too_long():
    head = b"Content-Type: text/plain\nContent-Transfer-Encoding: base64\n\n"
    assert parse_message(head + base64.b64encode(b"Pay us today") + b"Q").text.startswith("Pay us today")


def test_charsets_go_by_their_web_labels():
    raw = b"Subject: =?iso-8859-1?q?Gr=FC=DFe?=\nContent-Type: text/plain; charset=iso-8859-1\n\n5 \x80"
    assert parse_message(raw).text == "Grüße\n5 €"


def test_an_alternative_shows_its_html_and_a_mixed_mail_every_part():
    plain, rich = part("text/plain", "A stub."), part("text/html", "<p>The real text.</p>")
    assert body_of(multipart("alternative", rich, plain)) == "The real text."
    assert body_of(multipart("alternative", plain, part("text/html", "<img src=x>"))) == "A stub."
    assert body_of(multipart("mixed", plain, rich)) == "A stub.\nThe real text."


@pytest.mark.parametrize(
    "hidden",
    [
        '<p style="display:none">filler</p>',
        '<p style="DISPLAY : /* x */ none !important">filler</p>',
        '<p style="font-size:0">filler</p>',
        '<p style="font:1px/1 serif">filler</p>',
        '<p style="opacity:0"><b style="opacity:1">filler</b></p>',
        '<p style="visibility:hidden">filler</p>',
        '<p style="color:#fefefe">filler</p>',
        '<p style="color:rgba(0,0,0,0)">filler</p>',
        '<table><tr><td bgcolor="#112233"><font color="#112233">filler</font></td></tr></table>',
        '<div style="height:2px;overflow-y:hidden"><p>filler</p></div>',
        '<p style="position:absolute;left:-9999px">filler</p>',
        "<p hidden>filler</p>",
        *[f'<p style="{style}">filler</p>' for style in ("scale:0", "margin-left:-9999px", "font-size:0;font-size:a")],
        '<p style="color:red;background:currentcolor">filler</p>',
        '<p style="color:azure;background:no-repeat azure">filler</p>',
        '<p style="color:hsl(0 0% 100%);color:bogus">filler</p>',
        '<p style="d\\69splay:n\\6f ne;display:bogus">filler</p>',
        '<div style="--a:0px"><p style="font-size:var(--a)">filler</p></div>',
        '<p style="font-size:calc(0px)">filler</p>',
        '<p style="transform:scale(0)">filler</p>',
        '<p style="position:absolute;clip:rect(0,0,0,0)">filler</p>',
        '<style>a{content:"}/*"} @media screen and (min-width:40em){.a{display:none}}</style><p class="a">filler</p>',
        '<style>.a{display:none}</style><p class="a">filler</p>',
        '<style>div > #b{font-size:0!important}</style><div><p id="b" style="font-size:9pt">filler</p></div>',
        '<style>body div > p ~ p b[title="a b"]{display:none}</style><div><p><p><b title="a b">filler</b></div>',
        "<script>filler</script><!-- filler --><title>filler</title>",
    ],
)
def test_hidden_text_is_not_read(hidden):
    assert body_of(html_mail(f"<p>Shown.</p>{hidden}")) == "Shown."


@pytest.mark.parametrize(
    "shown",
    [
        '<div style="font-size:0"><div style="font-size:14px">Shown.</div></div>',
        '<div style="visibility:hidden"><b style="visibility:visible">Shown.</b></div>',
        '<p style="background:#036;color:white">Shown.</p>',
        '<p style="background:url(x.png);color:white">Shown.</p>',
        '<p style="color:white"><a href="https://a.example">Shown.</a></p>',
        "<style>@media (max-width:480px){p{display:none}}</style><p>Shown.</p>",
        '<style>p{display:none} .a{display:block} p:bad({color:red}</style><p class="a">Shown.</p>',
        "<style>b " + "div " * 20 + "i{display:none}</style>" + "<div>" * 60 + "<i>Shown.",
        '<style>p{display:none}</style><p style="display:block">Shown.</p>',
        '<style media="print">p{display:none}</style><p>Shown.</p>',
        '<span style="height:0;overflow:hidden">Shown.</span>',
        "<p style=\"font-family:'a;display:none;'\">Shown.</p>",
        '<p style="a:(;display:none;)">Shown.</p>',
        "<svg><tr>Shown.</tr></svg>",  # a program that drops the svg tag shows it
        '<bdo dir="rtl">.nwohS</bdo>',
        "\u202e.nwohS\u202c",
    ],
)
def test_text_that_only_looks_hidden_is_read(shown):
    assert body_of(html_mail(shown)) == "Shown."


def test_wrapped_lines_join_and_blocks_part():
    body = "We have noticed that the card which you gave us last year is no longer\nvalid. Mr. Smith will call.\n\nBye"
    assert parse_message(mail(body, subject="Your card")).plain_sentences == [
        "Your card",
        "We have noticed that the card which you gave us last year is no longer valid.",
        "Mr. Smith will call.",
        "Bye",
    ]


@pytest.mark.parametrize(
    ("lines", "sentences"),
    [
        (["您的密码即将过期!请立即验证?谢谢"], ["您的密码即将过期!", "请立即验证?", "谢谢"]),
        (["確認しました．次です"], ["確認しました．", "次です"]),
        (["تم تعليق حسابك۔ هل أنت متأكد"], ["تم تعليق حسابك۔", "هل أنت متأكد"]),
        (["お" * 30 + "パス", "ワードです。", "見出し", "本文"], ["お" * 30 + "パスワードです。", "見出し", "本文"]),
    ],
)
def test_sentences_of_other_scripts(lines, sentences):
    message = parse_text("\n".join(lines))
    assert [message.text[start:end] for start, end in message.spans] == sentences


@pytest.mark.parametrize(
    ("pasted", "subject", "text"),
    [
        ("Warning: your account is locked", "", "Warning: your account is locked"),
        ("Sign-in: confirm it now\nBye", "", "Sign-in: confirm it now\nBye"),
        ("To: keep your mailbox, reply", "", "To: keep your mailbox, reply"),
        ("Subject: Hi\nWarning: locked\n\nBye", "Hi", "Hi\nWarning: locked\nBye"),
        ("<p>One</p><p>Two &amp; three</p>", "", "One\nTwo & three"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_pasted_text(pasted, subject, text, encoding):
    message = parse_message(pasted.encode(encoding))
    assert (message.subject, message.text) == (subject, text)


@given(st.text(st.sampled_from("ab .!?\n\r\t\"'()>é\u200b\xa0。Ａ\u2028𝐚а") | st.characters(), max_size=300))
def test_sentences_are_ordered_and_hold_every_letter(text):
    message = parse_text(text)
    bounds = [bound for span in message.spans for bound in span]
    assert bounds == sorted(bounds)
    assert len(message.spans) == len(message.plain_sentences)
    letters = "".join(message.text[start:end] for start, end in message.spans)
    assert list(filter(str.isalnum, letters)) == list(filter(str.isalnum, message.text))


CSS_PIECES = (
    "{ } ; : , ( ) /* */ ! % @media . # - 0 1e9 .5 px em fff rgb( "
    "hsla( color: background: font: font-size: display:none opacity: p"
).split()


@given(st.lists(st.sampled_from(CSS_PIECES), max_size=25).map("".join))
def test_any_stylesheet_leaves_text_either_shown_or_counted_as_hidden(css):
    message = parse_message(html_mail(f'<style>{css}</style><p style="{css}">word</p>'))
    assert ("word" in message.text) != (message.content.hidden_characters == 4)
