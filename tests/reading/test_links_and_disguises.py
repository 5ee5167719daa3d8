from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mailing import LURE, html_mail, mail

from lurelens.mail.parse import parse_message
from lurelens.mail.text.links import UNWRAP_DEPTH, make_link

TARGET = "https://evil.example/a?b=1#c"


def safelink(url):
    return f"https://eur01.safelinks.protection.outlook.com/?url={quote(url, safe='')}&data=05"


@pytest.mark.parametrize(
    "wrapped",
    [
        safelink(TARGET),
        safelink(safelink(TARGET)),
        "https://urldefense.proofpoint.com/v2/url?u=https-3A__evil.example_a-3Fb-3D1-23c&d=x",
        "https://urldefense.com/v3/__https://evil.example/a?b=1*c__;Iw!!abc$",
        f"https://www.google.com/url?sa=t&q={quote(TARGET, safe='')}",
    ],
)
def test_wrappers_are_removed(wrapped):
    assert make_link(wrapped).url == TARGET


def test_unwrapping_is_bounded_and_only_for_real_wrappers():
    url = TARGET
    for _ in range(UNWRAP_DEPTH + 1):
        url = safelink(url)
    assert make_link(url).host.endswith("outlook.com")
    fake = "https://a.safelinks.protection.outlook.com.evil.example/?url=https://bank.example"
    assert make_link(fake).url == fake


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("\x01\x1f http://evil。exam\xadple/", "evil.example"),
        ("http://evil" + "\xad" * 5000 + ".example/", "evil.example"),
        ("http://bücher.example/", "xn--bcher-kva.example"),
        ("http://%65vil.example/", "evil.example"),
        ("http://0xc0000201/", "192.0.2.1"),
        ("http:evil.example", "evil.example"),
        ("//evil.example/a", "evil.example"),
        ("evil.example/a", "evil.example"),
        ("evil.example:8080", "evil.example"),
        ("https://evil.example/?next=" + safelink("https://bank.example"), "evil.example"),
        ("search-ms:query=a&crumb=location:\\\\evil.example", ""),
        ("ms-word:ofe|u|https://evil.example/a.docx", ""),
        ("\\\\evil.example\\share", ""),
        ("java\nscript:go()", ""),
        ("https://bank.example@evil.example/", "evil.example"),
        ("https:\\\\evil.example\\@bank.example", "evil.example"),
        (" HTTPS://EVIL.\nexample.:8443", "evil.example"),
    ],
)
def test_hosts_are_read_as_a_browser_reads_them(url, host):
    assert make_link(url).host == host


@given(
    st.sampled_from(["", "https://urldefense.com/v3/__", "https://urldefense.com/v2/url?u=", safelink("")[:-8]]),
    st.lists(st.sampled_from(["https://", "a.example", "*", "**B", "__;", "Iw", "%", "-3A", "_", "@", "[", "\\", "&"])),
)
def test_any_url_gives_a_link_with_a_host_or_none(prefix, pieces):
    link = make_link(prefix + "".join(pieces))
    assert (link.host or link.url.startswith("\\\\")) if link else not prefix


@pytest.mark.parametrize(
    "target", ["#top", "index.html", "cid:1", "http://[broken/path", "https://", "mailto:a@b.example"]
)
def test_what_opens_nothing_is_no_link(target):
    assert make_link(target) is None


def test_bases_forms_and_contacts():
    content = parse_message(
        html_mail(
            '<BASE HREF="https://evil.example/a/"><a href="b">B</a><form action="/send"></form>'
            '<a href="tel:+15550100">Call</a><a href="mailto:a@b.example">Write</a>'
        )
    ).content
    assert [(link.url, link.kind) for link in content.links] == [
        ("https://evil.example/a/b", "link"),
        ("https://evil.example/send", "form"),
    ]
    assert [link[:3] for link in content.contacts] == [
        ("tel:+15550100", "", "Call"),
        ("mailto:a@b.example", "", "Write"),
    ]


@pytest.mark.parametrize(
    "text", ["<https://a.example|here>", "（https://a.example）を", "https://a.example,then", "WWW.A.EXAMPLE"]
)
def test_a_written_url_ends_where_its_host_does(text):
    assert [link.host.removeprefix("www.") for link in parse_message(mail(text)).content.links] == ["a.example"]


def test_a_label_is_not_a_link():
    raw = html_mail('<a href="https://evil.example/">https://bank.example/</a> or www.shop.example.')
    assert [link.url for link in parse_message(raw).content.links] == [
        "https://evil.example/",
        "http://www.shop.example",
    ]


BOLD = {ord("a") + number: 0x1D41A + number for number in range(26)}


@pytest.mark.parametrize(
    "disguised",
    [
        "\u200b".join(LURE),
        "\xad".join(LURE),
        LURE.translate(BOLD),
        LURE.translate(str.maketrans("aeopy", "аеору")),
        "   ".join(" ".join(word) for word in LURE[:-1].split()) + ".",
        " ".join(f"{word[:1]}<i></i>{word[1:]}" for word in LURE.split()),
        " ".join(f'{word[:1]}<span style="font-size:0">zq</span>{word[1:]}' for word in LURE.split()),
    ],
)
def test_disguises_are_undone_and_named(disguised):
    message = parse_message(html_mail(f"<p>{disguised}</p>"))
    assert message.plain_sentences[1].split() == LURE.split()
    assert message.disguises


@pytest.mark.parametrize("text", ["Привет, я оставил Windows у соседа.", "Καλημέρα, το email σου ήρθε.", "Yarın ışık"])
def test_real_russian_greek_and_turkish_stay_as_they_are(text):
    message = parse_message(mail(text))
    assert (message.plain_sentences[1], message.disguises) == (text, [])
