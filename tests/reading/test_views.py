"""Whatever some mail program would show is judged, and honest repeats cost nothing."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mailing import HONEST, LURE, PHISH, html_mail, mail, multipart, part, prose
from wrappings import CHARSETS, ENCODINGS, FILLER, INNOCENT, STYLINGS, WRAPPINGS

from lurelens.mail.parse import parse_message
from lurelens.mail.text.charsets import OTHER_CHARSET

WHOLE_LURE = " ".join(PHISH.split("\n")[1:4])
LINK = '<a href="https://mail-portal.example.net/login">Open</a>'
LONG = prose(60)


def everything_in(message):
    yield from (message, *message.views)
    for inner in message.content.attached:
        yield from everything_in(inner)


def twins(plain, html):
    return parse_message(multipart("alternative", part("text/plain", plain), part("text/html", html)))


@settings(max_examples=300)
@given(
    st.sampled_from(sorted(STYLINGS)),
    st.sampled_from(CHARSETS),
    st.sampled_from(ENCODINGS),
    st.lists(st.sampled_from(WRAPPINGS), max_size=3),
    st.sampled_from([b"\n", b"\r\n"]),
)
def test_however_a_lure_is_wrapped_encoded_or_styled_it_is_read_and_flagged(
    bundled, styling, charset, encoding, wrappings, line_end
):
    page = f"<body>{STYLINGS[styling](WHOLE_LURE)}<p>{LINK}</p><p>{INNOCENT}</p>"
    head = f"Content-Type: text/html; charset={charset[0]}\nContent-Transfer-Encoding: {encoding[0]}\n\n"
    raw = head.encode() + encoding[1](page.encode(charset[1]))
    for wrap in wrappings:
        raw = wrap(raw)
    raw = (b"From: Dana Reed <dana@reedworks.example>\nSubject: Note\n" + raw).replace(b"\n", line_end)
    assert any(LURE in one.plain_sentences for one in everything_in(parse_message(raw)))
    assert bundled.scan(raw).verdict != "benign"


@pytest.mark.parametrize("styling", STYLINGS)
def test_hidden_filler_does_not_dilute_a_lure(styling):
    message = parse_message(html_mail(f"{STYLINGS[styling](LURE)}<p>{INNOCENT}</p><p hidden>{FILLER}</p>"))
    is_never_shown = styling == "hidden"  # so it is read with the rest of what is hidden
    assert any(LURE in one.text and (is_never_shown or len(one.text) < 300) for one in everything_in(message))


@pytest.mark.parametrize(
    ("raw", "where"),
    [
        (mail(HONEST, subject=LURE, headers="Subject: Hello\n"), "a second Subject"),
        (mail(HONEST, sender=f'"{LURE}" <a@b.example>'), "the sender's name"),
        (multipart("mixed", part("text/plain", HONEST)) + LURE.encode(), "lines outside the mail's parts"),
        (mail(LURE, headers="Content-Transfer-Encoding: base64\n"), "text that is not encoded as it claims"),
        (f"Subject: Hi\nTo: {LURE}\n\nBye".encode(), "the first lines"),
        (part("text/plain; charset=cp037", b"\0" * 99 + LURE.encode() + b"@" * 99), OTHER_CHARSET),
        (part("text/plain; charset=utf-8", b"\xff\xfe" + b" \0" * 99 + LURE.encode() + b"."), OTHER_CHARSET),
        (
            multipart("alternative", part("text/x-amp-html", f"<p>{LURE}</p>"), part("text/html", HONEST)),
            "another alternative",
        ),
        (html_mail(STYLINGS["outlook"](LURE) + INNOCENT), "what Outlook shows"),
        (html_mail(STYLINGS["phone among filler"](LURE) + f"<p>{INNOCENT}"), "what a phone shows"),
    ],
)
def test_a_view_says_where_its_text_is(raw, where):
    assert next(view.where for view in parse_message(raw).views if LURE in view.text) == where


def test_a_short_lure_in_a_long_twin_is_a_view_by_itself():
    [view] = twins("\n".join((*LONG[:30], LURE, *LONG[30:])), "<p>".join(LONG)).views
    assert (view.text, view.where) == (f"Hello\n{LURE}", "the plain-text alternative")


def test_a_lure_made_of_known_words_is_new():
    assert twins(LURE, "<p>".join(sorted(LURE.split()))).views


def test_a_twin_with_another_link_is_a_view_with_all_its_words():
    [view] = twins(f"{LURE} https://evil.example/", f'<a href="https://bank.example/">{LURE}</a>').views
    assert LURE in view.text
    assert [link.host for link in view.content.links] == ["evil.example"]


def test_a_link_for_outlook_alone_is_a_view():
    [view] = parse_message(html_mail(f"<p>{LURE}</p><!--[if mso]>{LINK}<![endif]-->")).views
    assert (LURE in view.text, view.content.links[0].host) == (True, "mail-portal.example.net")


def test_the_real_targets_of_a_tracked_newsletter_are_kept_without_a_view():
    page = "".join(f'<p><a href="https://click.list.example/{n}">{line}</a>' for n, line in enumerate(LONG))
    message = twins("\n".join(LONG) + "\nhttps://shop.example/", page)
    assert (message.views, [link.host for link in message.content.twin_links]) == ([], ["shop.example"])


@pytest.mark.parametrize("style", ["display:none", "font-size:0"])
def test_a_hidden_link_belongs_to_a_view(style):
    message = parse_message(html_mail(f'<p>{HONEST}</p><p style="{style}">{LINK}</p>'))
    assert message.content.links == []
    assert [link.host for link in message.views[0].content.links] == ["mail-portal.example.net"]


def test_a_picture_beside_a_plain_part_is_a_body_that_says_little():
    message = twins(INNOCENT, '<a href="https://a.example/"><img src="cid:1"></a>')
    [view] = message.views
    assert (INNOCENT in message.text, view.text, view.content.images, len(view.content.links)) == (True, "Hello", 1, 1)


def test_a_preview_line_with_a_number_to_call_is_a_view():
    preview = '<div style="display:none">Your card was charged today, so call 555 010 0199 to cancel</div>'
    assert parse_message(html_mail(preview + FILLER)).views


@pytest.mark.parametrize(
    "extra",
    [
        '<div style="display:none">Nine quiet walks for a winter weekend, and where to eat afterwards</div>',
        f"<style>.m{{display:none}}@media (max-width:600px){{.m{{display:block}}}}</style><p class=m>{LONG[0]}</p>",
        "".join(f'<img alt="{name} logo">' for name in "Fernleaf Facebook Twitter Instagram YouTube TikTok".split()),
        f'<!--[if mso]><xml><o:PixelsPerInch>96</o:PixelsPerInch></xml><a href="https://a.example/">{LONG[1]}<![endif]-->',
    ],
)
def test_an_ordinary_newsletter_has_no_views(extra):
    plain = "\n".join(LONG).upper() + "\n<https://a.example/more>\nUnsubscribe from this mailing list"
    assert twins(plain, f'{extra}<p>{"<p>".join(LONG)}<a href="https://www.a.example/">More</a>').views == []
