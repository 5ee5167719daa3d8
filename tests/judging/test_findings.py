import re
from pathlib import Path

import findings_page
import pytest
from mailing import HONEST, html_mail, mail, multipart, part
from signal_mail import codes, linked

import lurelens
from lurelens.signals.codes import CODES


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
        ("sender_agrees", linked("https://account.dhl.com/reset", sender="DHL <noreply@dhl.de>")),
        ("sender_known", linked("https://u1.ct.sendgrid.net/ls/click", sender="DHL <noreply@dhl.de>")),
        ("sender_without_site", mail()),
        ("sender_consistent", linked("https://app.quillboard.example/reset")),
        ("links_leave_sender", linked("https://other.example/", sender="")),
        ("sender_free_mail", mail(sender="Tom <tom@gmail.com>")),
        ("brand_mismatch", mail(sender="【三井住友カード】 <a@shop.example>")),
        ("brand_mismatch", mail(sender="Microsoft <a@microsoftbilling.example>")),
        ("brand_mismatch", mail(sender="PayPal <postmaster@shop.example>", headers="In-Reply-To: <a@b.example>\n")),
        ("name_of_another", mail(sender="Applebee's <a@shop.example>")),
        ("poses_as_recipient", mail(sender="Tarnwick via Shop <a@shop.example>", headers="To: ann@tarnwick.example\n")),
        ("poses_as_recipient", mail(sender="Tarnwick IT <a@shop.example>", headers="To: ann@tarnwick.example\n")),
        ("free_mail_in_text", mail("Write to my agent at agent.k@gmail.com for the papers.")),
        ("lookalike_domain", mail(sender="A <a@microsoftbilling.example>")),
        ("lookalike_domain", linked("https://dhl-parcel.pages.dev/")),
        ("random_domain", linked("https://wvtvbrhgmco.example/")),
        ("link_elsewhere", linked("https://other.example/", 'a</a> <a href="https://quillboard.example">b')),
        ("brand_links_elsewhere", linked("https://x.example/", 'a</a> <a href="https://dhl.com">b', "DHL <a@dhl.com>")),
        ("link_shared_file", linked("https://docs.google.com/forms/d/1")),
        ("link_free_hosting", linked("https://ec2-203-0-113-9.compute-1.amazonaws.com/", sender="<a@amazon.com>")),
        ("link_consent", linked("https://microsoft.com/devicelogin")),
        ("link_consent", linked("https://login.microsoftonline.com/common/oauth2/v2.0/authorize?client_id=1")),
        ("link_redirect", linked("https://click.dhl.com/r?u=https%3A%2F%2Fevil.example%2F")),
        ("link_names_recipient", linked("https://other.example/?u=ann%40x.example", headers="To: ann@x.example\n")),
        ("reply_to_free_mail", mail(headers="Reply-To: a@gmail.com\nList-Post: <mailto:l@l.example>\n")),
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
        linked("https://app.quillboard.example/reset"),
        linked("https://shop.example/", sender="Цветочная лавка <a@shop.example>"),
        linked("https://shop.example/", sender="さくら書店 <a@shop.example>"),
        linked("https://www.wikipedia.org/"),
        mail("Your address was changed to ann.new@gmail.com."),
        linked("https://url.uk.m.mimecastprotect.com/s/abc"),
        mail(sender="Reed, Tom <tom@reed.example>"),
        mail(sender="Chase Miller <chase@miller.example>"),
        mail(headers="To: l@l.example\nReply-To: l@l.example\n"),
        mail(sender="Sparkasse Lindau <info@sparkasse-lindau.de>"),
        html_mail(f'<div style="display:none">A preview line for the inbox</div>{HONEST}'),
        HONEST.encode(),
    ],
)
def test_ordinary_mail_has_no_finding(raw):
    assert codes(raw) <= {"sender_without_site", "sender_consistent"}


def test_every_code_that_is_raised_is_declared():
    source = "".join(path.read_text() for path in Path(lurelens.__file__).parent.rglob("*.py"))
    raised = set(re.findall(r'Finding\(\s*"(\w+)"', source))
    assert len(raised) > 25
    assert raised <= set(CODES)


def test_the_manual_lists_the_declared_codes():
    page = findings_page.PAGE.read_text()
    assert findings_page.with_tables(page) == page, "run tools/findings_page.py"
    assert set(re.findall(r"^\| `(\w+)` \|", page, re.M)) >= set(CODES)


@pytest.mark.parametrize(("links", "is_found"), [(1000, False), (1001, True)])
def test_hosts_inside_links_that_are_too_many_to_look_up_count_as_strangers(links, is_found):
    body = "".join(f'<a href="https://dhl.com/r?u=https://h{number}.dhl.com">x</a>' for number in range(links))
    assert ("link_redirect" in codes(html_mail(body, sender="a@dhl.com"))) == is_found
