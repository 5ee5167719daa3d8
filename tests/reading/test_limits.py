import base64
import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mailing import PHISH, html_mail, mail, mbox, multipart, part

from lurelens.mail import limits
from lurelens.mail.parse import parse_message


def nested(levels):
    return b"".join(b"Content-Type: multipart/mixed; boundary=b%d\n\n--b%d\n" % (n, n) for n in range(levels))


def in_many_views(urls):
    views = [part("text/plain", f"https://view{number}.example") for number in range(30)]
    return multipart("alternative", *views, part("text/html", "".join(f'<a href="{url}">x</a>' for url in urls)))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: nested(5000), "nested parts"),
        (lambda: multipart("mixed", *[part("text/plain", "a")] * 5000), "MIME parts"),
        (lambda: html_mail("<div>" * 100_000), "deeply nested HTML"),
        (lambda: html_mail("<br>" * 400_000), "HTML tags"),
        (lambda: html_mail("<p " + " ".join(f'a{n}=">"' for n in range(50_000)) + ">"), "attributes"),
        (lambda: nested(39) + b"a" * 30_000_000, "bytes times levels"),
        (lambda: nested(1) + b"--b0x\n" * 200_000, "MIME boundary"),
        (lambda: mail(headers="a:\n" * 200_000), "header lines"),
        (lambda: mail("QQ==" * 300_000, headers="Content-Transfer-Encoding: base64\n"), "padding"),
        (lambda: html_mail(f'<p><a href="http://a.example/{"a" * 500_000}">' + "<p>x" * 1500), "nested HTML"),
        (lambda: html_mail("<p>" + "".join(f"<b a={n}>" for n in range(1500)) + "<p>x" * 1500), "nested HTML"),
        (lambda: mail(headers="".join(f"Subject: {n}\n" for n in range(100))), "different ways"),
        (lambda: mail(headers=f"X-A: {'a' * 100_000}\n" * 60), "bytes of headers"),
        (lambda: mail("\ufdfa" * 30_000), "ligatures spelt out"),
        (lambda: in_many_views(f"https://a.example/{n}" for n in range(4000)), "100,000 links in all views"),
        (lambda: in_many_views(f"https://a.example/{n:5000}" for n in range(200)), "characters of links in all views"),
        (lambda: in_many_views(f"https://h{n:060}.example" for n in range(1000)), "characters of hosts"),
        (lambda: multipart("mixed", *[part("message/rfc822", in_many_views(["a.example"]))] * 20), "500 views"),
        (lambda: b"PK\x03\x04 words in an archive", "binary"),
        (lambda: bytes(range(1, 256)) * 3, "binary"),
        (lambda: mail("word " * 1_100_000), "characters of text"),
        (lambda: html_mail("<style>" + "b i{color:red}" * 20_000 + "</style>" + "<b>x</b>" * 5000), "style rules"),
        (lambda: html_mail(f'<p style="{"color:x;" * 30_000}">Hi'), "characters in a style"),
        (lambda: b"a" * (limits.MESSAGE_BYTES + 1), "bytes in a message"),
        (lambda: b"\x89XYZ\0\0binary", "binary"),
        (lambda: b"", "no text"),
    ],
)
def test_what_is_past_a_limit_is_refused_with_the_cause(bundled, make, cause):
    report = bundled.scan(make())
    assert (report.verdict, report.score) == ("unreadable", None)
    assert cause in report.error


def test_a_50_mb_mail_is_judged(bundled):
    archive = part("application/zip", base64.encodebytes(bytes(37_000_000)), "Content-Transfer-Encoding: base64\n")
    assert bundled.scan(multipart("mixed", part("text/plain", PHISH), archive)).verdict == "phishing"


def test_html_deeper_than_the_stack_is_judged(bundled):
    assert bundled.scan(html_mail("<div>" * 3000 + PHISH)).flagged


@pytest.mark.parametrize(
    "body",
    [
        f'<base href="http://e.example/{"a" * 50_000}/">' + "".join(f"<a href={n}>x</a>" for n in range(5000)),
        f"<style>p{{color:{'a' * 100_000}}}</style>" + "<p>x" * 10_000,
        f'<a href="http://{"a." * 40_000}com/@x">x</a>',
    ],
    ids=["base", "style", "host"],
)
def test_a_long_value_is_not_multiplied(body):
    message = parse_message(html_mail(body))
    assert sum(len(link.url) for link in message.content.links) < 20 * len(body)
    assert all(len(link.host) <= 253 for link in message.content.links)


@pytest.mark.parametrize("value", ["(" * 5000, "/**/" + "3" * 5000, "rgb()", "hsl(1e999 0% 0%)"], ids=range(4))
def test_a_style_that_trips_the_css_library_hides_nothing(value):
    assert parse_message(html_mail(f'<p style="color:{value}">Shown')).text == "Hello\nShown"


def test_a_gzip_bomb_is_refused(bundled, tmp_path):
    (tmp_path / "bomb.gz").write_bytes(gzip.compress(mbox([mail()])) + gzip.compress(bytes(10_000_000)) * 1000)
    assert "compression" in list(bundled.scan_paths(tmp_path / "bomb.gz"))[-1].error


SEED_MAIL = multipart(
    "mixed",
    mail('<a href="http://a.example">b.com</a>', kind="html", headers="Reply-To: =?utf-8?q?x?= <a@b.com>\n"),
    part("application/pdf; name*=utf-8''a%20b.pdf", "", 'Content-Disposition: attachment; filename="=?x?b?YQ==?="\n'),
    part("message/rfc822", mail(PHISH)),
)


@given(st.lists(st.tuples(st.integers(0, len(SEED_MAIL)), st.integers(0, 8), st.binary(max_size=4)), max_size=8))
def test_damaged_mail_never_trips_the_parser(bundled, edits):
    raw = SEED_MAIL
    for place, removed, added in edits:
        raw = raw[:place] + added + raw[place + removed :]
    report = bundled.scan(raw)
    assert "cannot be parsed" not in (report.error or "")
    assert all(item.text == report.text[item.start : item.end] for item in report.evidence)
    assert report.from_dict(report.to_dict()) == report
