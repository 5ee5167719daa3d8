"""Common input is read without the slow libraries. It must come out as they would give it."""

import unicodedata

import ada_url
from bs4.dammit import UnicodeDammit
from hypothesis import example, given, settings
from hypothesis import strategies as st
from tinycss2.color4 import parse_color

from lurelens.mail.text import css
from lurelens.mail.text.colours import parse_colour
from lurelens.mail.text.declarations import cascade, read_style, understood
from lurelens.mail.text.decoding import decode_text
from lurelens.mail.text.disguise import ligature_letters
from lurelens.mail.text.links import host_of
from lurelens.mail.text.novelty import Known
from lurelens.mail.text.sentences import to_blocks


def joined(pieces, most=12):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


DECLARATIONS = [";display:none;", "; DISPLAY :block", ";color:red;", ";color:no;", " !important", "!x", ";a:"]


@settings(max_examples=300)
@given(joined([*DECLARATIONS, *"; ( ) [ ] { } ' \" /* */ \\".split()]))
@example("a:'x;display:none;'")
@example("display:none!important;display:block")
def test_a_style_hides_what_a_full_parse_of_it_hides(style):
    in_full = cascade(tuple(filter(None, (understood(*one) for one in css.parse_declarations(style.lower())))))
    quick = cascade(read_style(style))
    assert (quick.get("display") == "none") == (in_full.get("display") == "none")
    assert (quick.get("color") == "red") == (in_full.get("color") == "red")


@given(st.from_regex(r"#[0-9a-f]{3}|#[0-9a-f]{6}|rgb\([0-9]{1,3}, ?[0-9]{1,3},[0-9]{1,3}\)", fullmatch=True))
def test_colours(value):
    channels = [round(255 * min(1, channel)) for channel in parse_color(value).coordinates]
    assert parse_colour(value) == (tuple(channels), 1)


@settings(max_examples=300)
@given(joined(["a", "com", ".", "-", "0", "0x7f", "xn--", "xn--bcher-kva", "B", "ü", "%41", "@", ":80"], 6))
@example("xn--a.com")
@example("0x7f.1")
def test_a_host_is_the_one_that_a_browser_looks_up(authority):
    try:
        expected = ada_url.URL(f"http://{authority}/").hostname.rstrip(".")
    except ValueError:
        expected = ""
    assert host_of(f"http://{authority}/") == expected


@given(st.sampled_from(["", "\ufeff"]), st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
def test_utf_8(mark, text):
    data = (mark + text).encode()
    assert decode_text(data) == UnicodeDammit(data, user_encodings=["utf-8"]).unicode_markup == text


@given(joined(["word", " ", "  ", "\t", "\xa0", "\u2003", "\u3000", "\x1f", "\u200d"]))
def test_a_line_has_one_plain_space_between_words(line):
    assert to_blocks(line, wrapped=False) == " ".join(line.split())


@given(joined([*"aZ9 ,'ÉéЖж’", "https://a.example/B", " http://"]))
def test_words_ignore_letter_case(text):
    words = Known.words_of(text)
    assert words == Known.words_of(text.lower())
    assert all(word.isalnum() and "example" not in word for word in words)


@given(joined("a é\u0301…\ufdfa\ufb01㌖"))
def test_spelling_out_adds_no_more_than_is_counted(text):
    assert len(unicodedata.normalize("NFKC", text)) <= len(text) + ligature_letters(text)
