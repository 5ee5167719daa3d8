"""What earns a sender credit, and each way in which a forger would try for it."""

import pytest
from mailing import html_mail, mail, multipart, part
from signal_mail import CREDITS, codes, facts, linked, results

from lurelens.signals.sites import site_of

DHL = "DHL <noreply@dhl.com>"
HOME = "https://www.dhl.com/track"
ALARM = "We detected an unusual sign-in. Verify your account within 24 hours, or it will be suspended."


def with_second(url):
    return linked(HOME, f'track</a> <a href="{url}">more', sender=DHL)


@pytest.mark.parametrize(
    ("host", "name", "standing", "kind"),
    [
        ("mail.dhl.de", "dhl.de", "listed", ""),
        ("x.firebaseapp.com", "x.firebaseapp.com", "unknown", "free hosting"),
        ("a.b.weebly.com", "b.weebly.com", "unknown", "free hosting"),
        ("docs.google.com", "google.com", "listed", "shared files"),
        ("us5.list-manage.com", "list-manage.com", "visited", "bulk mailer"),
        ("bit.ly", "bit.ly", "visited", "shortener"),
        ("mail.tarnwick.gov.pt", "tarnwick.gov.pt", "visited", ""),
        ("shop.quillboard.example", "quillboard.example", "unknown", ""),
        ("192.0.2.1", "", "unknown", "ip address"),
    ],
)
def test_sites(host, name, standing, kind):
    site = site_of(host)
    assert (site.name, site.standing, site.kind) == (name, standing, kind)


def test_ownership_is_listed_and_never_guessed():
    assert site_of("amazon.de").has_same_owner(site_of("www.amazon.co.jp"))
    assert not site_of("norvane.com").has_same_owner(site_of("norvane.ru"))
    assert not site_of("amazon.com").has_same_owner(site_of("ec2-1-2-3-4.compute-1.amazonaws.com"))


@pytest.mark.parametrize(
    "raw",
    [
        linked(HOME, sender=DHL),
        with_second("https://www.facebook.com/dhl"),
        mail(sender=DHL),
        linked(
            "https://www.docusign.net/s/1",
            sender="Kim Roe via Docusign <dse@docusign.net>",
            headers="Reply-To: a@dhl.com\n",
        ),
        mail(sender="PayPal <service@mail.paypal.co.uk>"),
        mail(sender="Mail Delivery Subsystem <mailer-daemon@yahoo.com>"),
        linked("https://www.dropbox.com/forgot_finish?k=1", sender="Dropbox <no-reply@dropbox.com>"),
    ],
)
def test_a_known_sender_with_closed_exits_earns_credit(raw):
    assert "sender_agrees" in codes(raw)


@pytest.mark.parametrize(
    "raw",
    [
        linked("https://quillboard.example/"),  # agreeing on a domain of one's own
        with_second("https://evil.example/"),
        with_second("https://bit.ly/x"),
        with_second("https://sites.google.com/view/x"),
        with_second("https://www.google.com/url?q=https://evil.example/"),
        with_second("https://www.dhl.com/out?to=https://evil.example/"),
        with_second("https://microsoft.com/devicelogin"),
        with_second("https://protect-eu.mimecast.com/s/x?domain=evil.example"),
        with_second("mailto:claims.desk@gmail.com"),
        linked("https://www.dropbox.com/scl/fi/x/login.html", sender="Dropbox <no-reply@dropbox.com>"),
        linked("https://www.dropbox.com/help/../s/x", sender="Dropbox <no-reply@dropbox.com>"),
        mail(sender=DHL, headers="Reply-To: someone@ibm.com\n"),
        linked(HOME, sender=DHL, headers="Reply-To: desk@evil.example\n"),
        linked(HOME, sender=DHL, headers=results("mx.example; dmarc=fail (p=none)")),
        linked(HOME, sender="PayPal <news@dhl.com>"),  # a stolen account
        linked(HOME, sender=DHL, body="We charged $499. To cancel, call +1 888 555 0142."),
        linked("https://www.google.com/", sender="Tom <tom@gmail.com>"),
        linked("https://x.firebaseapp.com/", sender="X <noreply@x.firebaseapp.com>"),
        linked("https://www.paypal.com/invoice/1", sender="service@paypal.com", body="Billing sent you an invoice."),
        html_mail('<form action="https://evil.example/"><input name=card></form> Hello', sender=DHL),
        f"From: {DHL}\n".encode() + multipart("mixed", part("text/plain", "Hi"), part('a/b; name="a.exe"', "MZ")),
    ],
)
def test_a_forger_earns_none(raw):
    assert codes(raw).isdisjoint(CREDITS)


def test_mimecasts_stated_host_is_believed_only_when_it_is_our_gateway():
    raw = linked("https://protect-eu.mimecast.com/s/x?domain=dhl.com", sender=DHL)
    assert [facts(raw, gateways=named).exits[0].standing for named in ([], ["mimecast"])] == ["neutral", "own"]


def test_the_same_words_are_a_notice_or_its_copy(bundled):
    notice = bundled.scan(linked(HOME, sender=DHL, body=ALARM, subject="Unusual sign-in"))
    copy = bundled.scan(linked("https://track.other.example/", sender=DHL, body=ALARM, subject="Unusual sign-in"))
    assert (notice.verdict, copy.verdict) == ("benign", "phishing")
    assert "from dhl.com, widely known; every link is its own" in [reason.detail for reason in notice.reasons]
    assert [(exit.standing, exit.is_lure) for exit in copy.exits if exit.kind == "link"] == [("unknown", True)]
