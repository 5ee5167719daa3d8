"""What a recipient's gateway does to a mail changes nothing."""

import base64
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mailing import HONEST, LURE, PHISH, mail
from signal_mail import facts, linked

from lurelens.mail.text.links import make_link

WRAPPERS = [
    lambda url: f"https://secure-web.cisco.com/1Ab2/{quote(url, safe='')}",
    lambda url: f"https://eu-west-1.protection.sophos.com/?d=x&u={base64.b64encode(url.encode()).decode()}&i=1",
    lambda url: f"https://ddec1-0-en-ctp.trendmicro.com:443/wis/clicktime/v1/query?url={quote(url, safe='')}&umid=1",
    lambda url: f"https://cas5-0-urlprotect.trendmicro.com/wis/clicktime/v1/query?url={quote(url, safe='')}",
    lambda url: f"https://link.edgepilot.com/s/1/2?u={quote(url, safe='')}",
    lambda url: f"https://chn01.safelinks.protection.partner.outlook.cn/?url={quote(url, safe='')}&data=1",
    lambda url: f"https://urldefense.us/v2/url?u={quote(url, safe='').replace('-', '%2D').replace('%', '-')}&d=1",
]
BANNERS = [
    "EXTERNAL: Someone outside Tarnwick sent this message. Take care before you open attachments or follow links.",
    "You don't often get email from a@b.example. Learn why this is important",
    "Vorsicht, externe Nachricht! Öffnen Sie keine Anhänge von Unbekannten.",
    "Ce message vient d'un expéditeur externe. Soyez prudent avec les liens.",
    "Correo externo. No abra adjuntos que no espere.",
    "このメールは外部から届きました。リンクにご注意ください。",
]


@given(st.lists(st.sampled_from(WRAPPERS), min_size=1, max_size=3), st.text("ab/?&=-", max_size=12))
def test_rewritten_links_are_unwrapped(wrappers, path):
    wrapped = url = f"https://shop.example/x{path}"
    for wrap in wrappers:
        wrapped = wrap(wrapped)
    assert make_link(wrapped).url == url


@pytest.mark.parametrize(
    "url",
    [
        "https://secure-web.cisco.com.evil.example/1/https%3A%2F%2Fwww.dhl.com",
        "https://evil.example/?u=https://link.edgepilot.com/s?u=https://www.dhl.com",
        "https://link.edgepilot.com/s?u=https://www.dhl.com&u=https://evil.example",
    ],
)
def test_a_false_wrapper_is_not(url):
    assert make_link(url).url == url


@pytest.mark.parametrize("banner", BANNERS)
@pytest.mark.parametrize("body", [HONEST, PHISH])
def test_a_banner_changes_nothing(bundled, banner, body):
    plain = bundled.scan(mail(body))
    stamped = bundled.scan(mail(f"{banner}\n\n{body}", subject="[EXTERNAL] Hello"))
    assert (stamped.verdict, stamped.score) == (plain.verdict, plain.score)
    assert stamped.subject == "[EXTERNAL] Hello"
    assert not any(item.text in banner for item in stamped.evidence)


def test_the_first_contact_tip_is_not_the_senders_link():
    raw = linked("https://aka.ms/LearnAboutSenderIdentification", "Learn why this is important", body=BANNERS[1][:43])
    assert facts(raw).links == []


def test_a_declared_banner_may_have_any_words():
    raw = mail(f"Mind how you go, says the porter.\n\n{HONEST}")
    assert not facts(raw).has_banner
    assert facts(raw, banners=["Mind how you go, says the porter!"]).message.plain_sentences[1] == "Hi Ana,"


@pytest.mark.parametrize(
    "false_banner",
    [
        f"CAUTION: external email. {LURE}",
        "CAUTION: this external email needs you to sign in at https://sign.other.example with your mailbox password.",
    ],
)
def test_a_false_banner_hides_nothing(bundled, false_banner):
    report = bundled.scan(mail(f"{false_banner}\n\nTom"))
    assert report.flagged
    assert "password" in report.evidence[0].text


def test_advice_and_markup_are_never_the_lure(bundled):
    advice = "Never click links or give your password in an email that asks you to verify your account."
    debris = ".verify-your-account { password: expired; color: red }"
    assert bundled.scan(mail(f"{debris}\n\n{PHISH}\n\n{advice}")).evidence[0].text == LURE
    assert bundled.scan(mail(f"{debris}\n\nSee you at noon.\n\n{advice}")).evidence[0].text not in (advice, debris)
