import re
from pathlib import Path

import findings_page
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mailing import HONEST, html_mail, mail, multipart, part

import lurelens
from lurelens.mail.parse import parse_message
from lurelens.signals.authentication import split_clauses
from lurelens.signals.codes import CODES
from lurelens.signals.findings import find_all


def codes(raw, trusted=()):
    return {finding.code for finding in find_all(parse_message(raw), trusted)}


def linked(url, text="here", sender="Quillboard <no-reply@quillboard.example>", **fields):
    return html_mail(f'{HONEST} <a href="{url}">{text}</a>', sender=sender, **fields)


def attached(name):
    return multipart("mixed", part("text/plain", HONEST), part(f'application/octet-stream; name="{name}"', "x"))


@pytest.mark.parametrize(
    ("code", "raw"),
    [
        ("sender_invalid", mail(sender="Bank <alerts@bank>")),
        ("sender_malformed", mail(sender="Prize Team, <a@shop.example>")),
        ("sender_random", mail(sender="Deals <x7k2p9q4z@shop.example>")),
        ("brand_mismatch", mail(sender="PayPal Service <a@shop.example>")),
        ("brand_mismatch", mail(sender="Microsoft <help.desk@outlook.com>")),
        ("brand_mismatch", mail(sender="РayРal <a@shop.example>")),
        ("brand_claim", mail(subject="DHL: your parcel", sender="Post <a@shop.example>")),
        ("display_name_mismatch", mail(sender='"help@bank.example" <a@shop.example>')),
        ("display_name_mismatch", mail(sender="=?utf-8?q?=3Chelp=40bank.example=3E?= <a@shop.example>")),
        ("free_mail_organisation", mail(sender="Billing Department <kx@gmail.com>")),
        ("lookalike_domain", mail(sender="A <a@paypa1.com>")),
        ("lookalike_domain", linked("https://netflix-billing.example/")),
        ("lookalike_domain", linked("https://paypal.com.evil.example/")),
        ("lookalike_domain", linked("https://xn--pypal-4ve.com/")),
        ("punycode_domain", linked("https://xn--bcher-kva.example/")),
        ("reply_to_elsewhere", mail(headers="Reply-To: a@other.example\n")),
        ("reply_to_free_mail", mail(headers="Reply-To: a@gmail.com\n")),
        ("sender_agrees", linked("https://app.quillboard.example/reset")),
        ("brand_agrees", linked("https://account.live.com/", sender="Microsoft account team <a@microsoft.com>")),
        ("links_leave_sender", linked("https://other.example/")),
        ("sender_unrelated", linked("https://other.example/", sender="Norhaven <a@shop.example>")),
        ("name_unrelated", linked("https://shop.example/", sender="Norhaven <a@shop.example>")),
        ("link_text_mismatch", linked("https://evil.example/", "www.bank.example")),
        ("link_text_tracked", linked("https://us1.list-manage.com/track", "www.bank.example")),
        ("link_obscured", linked("https://bank.example@evil.example/")),
        ("link_obscured", linked("javascript:go()")),
        ("link_ip_address", linked("http://0xc0.0.2.1/")),
        ("link_shortener", linked("https://bit.ly/x")),
        ("link_free_hosting", linked("https://login.pages.dev/")),
        ("cheap_domain", linked("https://offers.icu/")),
        ("link_names_recipient", linked("https://other.example/#ann@x.example")),
        ("link_names_recipient", linked("https://other.example/#YW5uQHguZXhhbXBsZQ==")),
        ("link_redirect", linked("https://ad.doubleclick.net/clk?u=x")),
        ("brand_unbacked", mail(subject="Your Netflix plan has ended")),
        ("recipients_hidden", mail(headers="To: undisclosed-recipients:;\n")),
        ("form", html_mail("<form><input name=q></form>")),
        ("password_form", html_mail("<form><input type=PASSWORD></form>")),
        ("risky_attachment", attached("../scan.pdf.exe ")),
        ("risky_attachment", attached("scan\u202efdp.bin")),
        ("unread_content", attached("notes?.bin")),
        ("hidden_text", html_mail(f"{HONEST}<p hidden>{HONEST * 5}</p>")),
        ("disguised_text", mail("Vеrify yоur aссount")),
        ("recipient_in_subject", mail(subject="ann@x.example, act now", headers="To: ann@x.example\n")),
        ("no_readable_body", html_mail("<img src=cid:1>")),
    ],
)
def test_finding(code, raw):
    assert code in codes(raw)


@pytest.mark.parametrize(
    "raw",
    [
        mail(),
        mail(sender="PayPal <service@mail.paypal.co.uk>"),
        mail(sender="Reed, Tom <tom@reed.example>"),
        mail(sender="Chase Miller <chase@miller.example>"),
        mail(sender="Mail Delivery Subsystem <mailer-daemon@googlemail.com>"),
        mail(sender="Sparkasse Lindau <info@sparkasse-lindau.de>"),
        mail(f"{HONEST} https://other.example", headers="List-Post: <mailto:l@l.example>\nReply-To: l@l.example\n"),
        html_mail(f'<div style="display:none">A preview line for the inbox</div>{HONEST}'),
        HONEST.encode(),
    ],
)
def test_ordinary_mail_has_no_finding(raw):
    assert codes(raw) == set()


def test_one_foreign_link_or_a_failed_check_ends_agreement():
    own = '<a href="https://quillboard.example/help">help</a>'
    assert "sender_agrees" in codes(linked("https://www.facebook.com/quillboard", f"us</a>{own}"))
    assert "sender_agrees" not in codes(linked("https://evil.example", f"sign in</a>{own}"))
    assert "sender_agrees" not in codes(linked("https://quillboard.top"))
    failed = linked("https://quillboard.example", headers="Authentication-Results: mx.example; dmarc=fail\n")
    assert codes(failed, {"mx.example"}) == {"auth_fail"}


@pytest.mark.parametrize(
    ("headers", "trusted", "expected"),
    [
        (["mx.example; dmarc=pass header.from=reed.example"], ["mx.example"], {"auth_pass"}),
        (["mx.example; dmarc=pass"], [], set()),
        (["evil.example; dmarc=pass"], ["mx.example"], set()),
        (["mx.example; dmarc=pass header.from=other.example"], ["mx.example"], set()),
        (["mx.example; dmarc=fail", "mx.example; dmarc=pass"], ["mx.example"], {"auth_fail"}),
        (["mx.example; spf=none (a (nested); dmarc=pass)"], ["mx.example"], set()),
        (['mx.example; spf=none reason="x; dmarc=pass"'], ["mx.example"], set()),
        (["MX.example 1; spf=fail; dkim=none"], ["mx.example"], {"auth_fail"}),
        (["spf=pass (ip); dmarc=pass action=none"], ["mx.example"], set()),
        (["spf=pass (ip); dmarc=pass action=none"], ["microsoft365"], {"auth_pass"}),
    ],
)
def test_authentication_results(headers, trusted, expected):
    assert codes(mail(headers="".join(f"Authentication-Results: {line}\n" for line in headers)), trusted) == expected


@given(st.lists(st.sampled_from([";", " ", '"', "dmarc=pass", "\\)", "\\(", "(;)", "x"])).map("".join))
def test_nothing_in_a_comment_is_a_result(comment):
    assert [clause.split() for clause in split_clauses(f"id; spf=none ({comment}); dkim=none")] == [
        ["id"],
        ["spf=none"],
        ["dkim=none"],
    ]


def test_every_code_that_is_raised_is_declared():
    source = "".join(path.read_text() for path in Path(lurelens.__file__).parent.rglob("*.py"))
    raised = set(re.findall(r'Finding\(\s*"(\w+)"', source))
    assert len(raised) > 25
    assert raised <= set(CODES)


def test_the_manual_lists_the_declared_codes():
    page = findings_page.PAGE.read_text()
    assert findings_page.with_tables(page) == page, "run tools/findings_page.py"
    assert set(re.findall(r"^\| `(\w+)` \|", page, re.M)) >= set(CODES)
