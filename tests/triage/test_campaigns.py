import base64
import csv
import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mailing import EXAMPLES, LURE, PHISH, json_lines, lurelens, mail, mbox, multipart, part, prose
from triage_mail import EXIT, phishing, report_of

from lurelens import Ask, Evidence, Exit, Report
from lurelens.render import stix
from lurelens.render.campaigns import indicator_csv, ticket
from lurelens.triage import Indicator, are_alike, campaigns, indicators_of, keys_of, signature, summarise

SENDER = ("email", "a@desk.example")


def found(report):
    return {(indicator.kind, indicator.value) for indicator in indicators_of(report)}


def grouped(*reports):
    return sorted(campaign.members for campaign in campaigns(reports))


def made(text, url="", verdict="phishing", lure=None, standing="unknown", sender="a@desk.example"):
    exits = (Exit("link", url, "", standing, verdict != "benign"),) if url else ()
    evidence = (Evidence(lure or text[:120], 0, 0, 1.0, ()),)
    return Report("", verdict, 0.5, sender=sender, text=text, evidence=evidence, exits=exits)


def story(seed):
    return " ".join(f"{word}{'abcdefghij'[seed]}" for word in " ".join(prose(12, seed)).replace(".", "").split())


@pytest.mark.parametrize(
    ("url", "place"),
    [
        (EXIT, ("domain", "keepsession.example")),
        ("https://kit.firebaseapp.com/a", ("domain", "kit.firebaseapp.com")),
        ("https://kit.s3.us-east-2.amazonaws.com/a.html", ("domain", "kit.s3.us-east-2.amazonaws.com")),
        ("http://203.0.113.9/a", ("ip", "203.0.113.9")),
        ("http://[2001:db8::9]/a", ("ip", "2001:db8::9")),
        ("https://s3.us-east-2.amazonaws.com/kit/a.html", None),
        ("https://firebasestorage.googleapis.com/v0/b/kit/o/a.html", None),
        ("https://sites.google.com/view/kit", None),
        ("https://docs.google.com/forms/d/kit", None),
        ("https://ipfs.io/ipfs/bafkit", None),
        ("https://pinning.example/ipfs/bafkit", None),
        ("https://bit.ly/kit", None),
        ("https://u1.ct.sendgrid.net/ls/click?upn=kit", None),
    ],
)
def test_a_whole_place_is_named_only_if_it_is_the_attackers_alone(bundled, url, place):
    report = bundled.scan(phishing(url, more="Thank you"))
    assert found(report) == {("url", url), SENDER, place} - {None}


@pytest.mark.parametrize(
    "link",
    [
        '<a href="https://privacy.microsoft.com/statement">Read more</a>',
        '<a href="https://www.facebook.com/Microsoft"><img src=x></a>',
        '<a href="https://docs.google.com/document/d/a">Our terms</a>',
        '<a href="https://www.smallbank.example/"><img src=x></a>',
        '<a href="https://www.smallbank.example/p/7">Privacy policy</a>',
        '<a href="https://intranet.norvane.example/home">Norvane</a>',
        '<a href="https://protect-eu.mimecast.com/s/a?domain=microsoft.com">Microsoft</a>',
        "Write to help@microsoft.com or call us on +1 800 555 0100.",
    ],
)
def test_what_a_copied_footer_has_is_no_indicator(bundled, link):
    report = bundled.scan(phishing(more=f"<p>Regards.</p><p>The team.</p><p>Footer.</p>{link}"))
    assert found(report) == {("domain", "keepsession.example"), ("url", EXIT), SENDER}


def test_an_attackers_own_domain_is_the_lures(bundled):
    report = bundled.scan(phishing(sender="Mail desk <it@keepsession.example>"))
    assert indicators_of(report)[0] == Indicator("domain", "keepsession.example", "lure")
    assert not any("facebook" in value for _, value in found(report))


@pytest.mark.parametrize(
    ("sender", "headers", "mailboxes"),
    [
        ("PayPal <service@paypal.com>", "Reply-To: claims@gmail.com\n", {"claims@gmail.com"}),
        ("IT <it@norvane.example>", "", set()),
        ("Firm <a@firm.example>", "Authentication-Results: mx.norvane.example; dmarc=fail\n", set()),
        ("IT <it.desk@gmail.com>", "Reply-To: dana@norvane.example\n", {"it.desk@gmail.com"}),
    ],
)
def test_no_forged_sender_and_no_recipient_is_an_indicator(bundled, sender, headers, mailboxes):
    report = bundled.scan(phishing(sender=sender, headers=headers))
    assert {value for kind, value in found(report) if kind == "email"} == mailboxes


def test_the_reporters_site_is_never_one(reported):
    report = reported.scan(report_of(phishing("https://www.norvane.example/a", to="undisclosed-recipients:;")))
    assert not any("norvane" in value for _, value in found(report))


def test_the_sender_of_a_doubtful_report_is_not_one(reported):
    outer = reported.scan(report_of(mail(), note=f"{PHISH} {EXIT}", sender="sam@gmail.com"))
    assert ("email", "sam@gmail.com") in found(outer) - found(replace(outer, verdict="suspicious"))


@pytest.mark.parametrize(
    ("tail", "kept"),
    [
        ("#dana@norvane.example", ""),
        ("?id=7&e=dana%40norvane.example", "?id=7"),
        (f"/{base64.b64encode(b'dana@norvane.example').decode()}/x", "/"),
        ("/logo@2x.png?id=7#top", "/logo@2x.png?id=7#top"),
    ],
)
def test_a_victims_address_is_taken_out_of_the_url(bundled, tail, kept):
    assert [value for kind, value in found(bundled.scan(phishing(EXIT + tail))) if kind == "url"] == [EXIT + kept]


@pytest.mark.parametrize(
    "url",
    [
        "https://www.microsoft.com/out?to=https%3A%2F%2Flogin.keepsession.example%2Fo",
        "https://protect-eu.mimecast.com/s/a?domain=login.keepsession.example",
    ],
)
def test_of_a_redirect_only_the_target_is_named(bundled, url):
    assert found(bundled.scan(phishing(url, more="Thanks"))) == {("domain", "keepsession.example"), SENDER}


def test_numbers_and_files_are_indicators_but_logos_are_not(bundled):
    files = part('application/octet-stream; name="a.exe"', "MZ"), part('image/png; name="logo.png"', "x")
    report = bundled.scan(
        multipart("mixed", part("text/plain", "Use our new bank account GB33BUKB20201555555555."), *files)
    )
    assert found(report) == {("iban", "GB33BUKB20201555555555"), ("sha256", report.attachments[0].sha256)}
    phone = Exit("phone", "+18005550100", "+1 800 555 0100", "unknown", True)
    assert found(Report("", "phishing", ask=Ask("call", "", 0, 0), exits=(phone,))) == {("phone", "+18005550100")}


def test_rotating_senders_and_sites_are_one_campaign(reported):
    copies = [
        phishing(f"https://a.site{n}.example/{n}", f"IT <a@d{n}.example>", f"u{n}@norvane.example", n) for n in "123"
    ]
    reports = [reported.scan(report_of(raw), f"box#{n}") for n, raw in enumerate([mail(), *copies])]
    bad, honest = campaigns(reports)
    assert (bad.verdict, bad.lure, bad.sources) == ("phishing", LURE, ("box#1", "box#2", "box#3"))
    assert bad.recipients == ("u1@norvane.example", "u2@norvane.example", "u3@norvane.example")
    assert bad.message_ids == ("<1@desk.example>", "<2@desk.example>", "<3@desk.example>")
    assert (bad.reporters, bad.notes) == (("dana@norvane.example",), ("dana@norvane.example: Is this real?",))
    assert [one.value for one in bad.indicators[:3]] == ["site1.example", "site2.example", "site3.example"]
    assert (honest.verdict, honest.indicators, honest.first_seen) == ("benign", (), "2027-01-04T09:30:00+00:00")


def test_other_words_to_one_site_are_one_campaign_but_not_to_one_shared_host():
    assert grouped(made(story(1), "https://a.kit.example/1"), made(story(2), "https://b.kit.example/2")) == [(0, 1)]
    for one, other in (("bit.ly/a", "bit.ly/b"), ("a.web.app/", "b.web.app/")):
        pair = (made(story(n), f"https://{url}", standing="open") for n, url in enumerate((one, other)))
        assert grouped(*pair) == [(0,), (1,)]


def test_a_long_disclaimer_does_not_join_short_mails():
    one, other = (made(f"{story(n)[:100]} {story(0)}", lure=story(n)[:100]) for n in (1, 2))
    assert grouped(one, other) == [(0,), (1,)]


def test_a_notice_is_apart_from_its_copies_which_still_find_each_other():
    real = made(story(1), "https://bank.example/", "benign", standing="own", sender="a@bank.example")
    copies = [made(story(1), f"https://{name}.example/", lure=story(1)[:20]) for name in ("x", "y")]
    missed = made(story(1), "https://x.example/2", "benign", sender="b@other.example")
    by_reply = made(story(1), "https://bank.example/", standing="known")
    assert grouped(real, *copies, missed, by_reply, real) == [(0, 5), (1, 2, 3, 4)]
    assert not any(are_alike(signature(real), signature(copy)) for copy in (*copies, by_reply))


def test_mail_with_no_words_is_not_all_alike():
    unread = Report("", "unreadable", error="binary")
    assert grouped(unread, unread, made(""), made("", sender="b@b.example")) == [(0,), (1,), (2,), (3,)]


@given(st.lists(st.tuples(st.integers(0, 4), st.text("ab", min_size=1, max_size=3)), max_size=12))
def test_campaigns_are_the_stories_in_any_order(drawn):
    reports = [made(f"{story(seed)} {word}") for seed, word in drawn]
    stories = {tuple(place for place, one in enumerate(drawn) if one[0] == seed) for seed, _ in drawn}
    assert grouped(*reports) == sorted(stories)


def test_stored_signatures_stay_comparable():
    stored = signature(made("Verify your password today or lose all your mail", EXIT))
    assert are_alike(stored, stored) and all(0 <= key < 2**63 for key in keys_of(stored))
    assert keys_of(stored)[0] == 305711551343521  # if this changes, so must SIGNATURE_VERSION


def test_stix_is_valid_whatever_the_values():
    stix2 = pytest.importorskip("stix2", reason="needs the stix2 library")
    values = {"domain": "a.example", "url": "https://a.example/'] OR [url:value = '\\", "email": "o'a@a.example"}
    values |= {"sha256": "0" * 64, "phone": "+1800", "iban": "GB33", "wallet": "bc1q", "ip": "2001:db8::1"}
    indicators = tuple(Indicator(kind, value, "lure") for kind, value in values.items())
    campaign = replace(summarise([made("Pay")]), indicators=indicators, first_seen="2027-01-04T09:30:00+00:00")
    objects = stix2.parse(stix.bundle([campaign]).decode(), version="2.1").objects
    assert [one.type for one in objects] == ["campaign", *["indicator", "relationship"] * len(values)]
    assert objects[3].pattern == r"[url:value = 'https://a.example/\'] OR [url:value = \'\\']"
    assert objects[-2].pattern == "[ipv6-addr:value = '2001:db8::1']"
    assert stix2.parse(stix.bundle([]).decode(), version="2.1").type == "bundle"


def test_mail_stays_text_in_a_ticket_and_a_spreadsheet(bundled):
    report = replace(bundled.scan(phishing()), subject="=cmd|\x1b[2J https://a.example")
    summary = ticket(summarise([report]))
    assert "\x1b" not in summary and "://" not in summary and "keepsession[.]example" in summary
    assert "<1@desk.example>" in summary
    row = next(csv.DictReader(indicator_csv([summarise([report])]).decode().splitlines()))
    assert (row["kind"], row["value"], row["subject"][:5]) == ("domain", "keepsession.example", "'=cmd")


def test_the_command(tmp_path):
    (box := tmp_path / "abuse.mbox").write_bytes(mbox([report_of(phishing(), phishing(id="2")), report_of(mail())]))
    result = lurelens("campaigns", "--reported", box, "--format", "jsonl")
    assert result.returncode == 1
    assert [line["sources"] for line in json_lines(result.stdout)] == [[f"{box}#1"] * 2, [f"{box}#2"]]
    assert lurelens("campaigns", "--reported", box).stdout.endswith(b"3 mails in 2 campaigns: 1 phishing, 1 benign\n")
    lurelens("campaigns", "--reported", box, "--format", "stix", "--output", tmp_path / "out")
    shared = (tmp_path / "out").read_text()
    assert json.loads(shared)["type"] == "bundle" and "keepsession.example" in shared and "norvane" not in shared
    assert lurelens("campaigns", box, "--output", box).returncode == 2 and box.stat().st_size
    assert lurelens("campaigns", EXAMPLES / "honest-receipt.eml").returncode == 0
