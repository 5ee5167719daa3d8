import csv
import io
import json
import zipfile
from base64 import encodebytes

import pytest
from hypothesis import given
from hypothesis import strategies as st
from inline_forwards import CLIENTS, LANGUAGES, forward
from mailing import HONEST, LURE, PHISH, html_mail, json_lines, lurelens, mail, multipart, part
from triage_mail import DANA, EXIT, STRANGER, codes, phishing, quoting, report_of

from lurelens import Reporter, Scanner
from lurelens.mail.forward import split_forward
from lurelens.mail.parse import parse_message
from lurelens.mail.sources.item import Item
from lurelens.render import ecs, headers, text
from lurelens.signals.profile import Profile

SIGNED = "Is this real?\nDana Whitlock\nhttps://www.norvane.example/"
SCAM = (
    "Dear beloved, I am a dying widow and I want to transfer my late husband's $10,500,000 to your bank account.\n"
    "Reply urgently with your full name, address and bank details to claim this inheritance fund."
)


def scan(scanner, raw):
    return scanner.scan_each([Item("box#1", raw)])[0]


def split(body, subject="FW: Lunch", kind="plain"):
    return split_forward(parse_message(mail(body, subject, DANA, kind)))


@pytest.mark.parametrize("is_html", [True, False])
@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("client", CLIENTS)
def test_a_forward_is_judged_under_its_own_sender_and_subject(reported, client, language, is_html):
    (report,) = scan(reported, forward(phishing(), client, language, is_html, SIGNED))
    assert (report.verdict, report.subject, report.envelope.from_address) == (
        "phishing",
        "Mailbox suspended",
        "a@desk.example",
    )
    assert report.text.startswith(f"Mailbox suspended\nWe could not validate your account.\n{LURE}\nVerify now")
    assert EXIT in report.links and not any("norvane" in link for link in report.links)
    assert (report.envelope.to, report.envelope.message_id) == (("dana@norvane.example",), "<1@desk.example>")
    assert report.envelope.is_quoted and not report.envelope.authentication
    assert report.reporter == Reporter(
        "dana@norvane.example", "Dana Whitlock", SIGNED, "2027-01-04T09:30:00+00:00", "quoted"
    )


@pytest.mark.parametrize("is_html", [True, False])
@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize("subject", ["", "A subject so long that it looks like a wrapped line of text", "件名" * 15])
def test_long_and_empty_fields(client, is_html, subject):
    sender = "Accounts Payable Department of Reed and Sons <accounts.payable@reed.example>"
    raw = forward(mail(subject=subject, sender=sender), client, "ja" if "件" in subject else "en", is_html)
    quoted = split_forward(parse_message(raw)).quoted
    assert (quoted.subject, quoted.sender) == (subject, sender)
    assert quoted.text.removeprefix(subject).lstrip().startswith("Hi Ana,")


@pytest.mark.parametrize(
    "lines",
    [
        "-----Original Message-----\nFrom: Tom [mailto:tom@reed.example]\nSent: Monday\nTo: Dana\nSubject: Lunch",
        "*From:* Tom <tom@reed.example <mailto:tom@reed.example>>\n*Date:* Monday\n*Subject:* Lunch\nImportance: High",
        "From: l@list.example <l@list.example> On Behalf Of Tom <tom@reed.example>\nSent: Monday\nSubject: Lunch",
        "From: Tom <\ntom@reed.example>\nTo: Al <al@a.example>,\nBo <bo@a.example>\nSubject: Lunch",
        'Am 04/01/2027, 09:15 schrieb "Tom" <tom@reed.example>:',
        "DE : Tom <mailto:tom@reed.example>\nOBJET : Lunch",
    ],
)
def test_other_layouts(lines):
    note, quoted = split(f"Look at this.\n\n{lines}\n\nSee you at noon.")
    assert (note.text, quoted.text) == ("Look at this.", "Lunch\nSee you at noon.")
    assert quoted.sender == "Tom <tom@reed.example>"


def test_a_timetable_is_no_forward():
    assert split("Your train:\nFrom: Leeds\nTo: York\nEnjoy the trip.") is None


def test_a_first_line_that_looks_like_a_field_stays():
    assert LURE in split(quoting(f"Importance: {LURE}")).quoted.text


def test_a_colleagues_forward_is_followed_to_the_original(reported):
    (report,) = scan(reported, forward(forward(phishing(), note="Odd?"), "Gmail", reporter="Al <al@norvane.example>"))
    assert (report.subject, report.reporter.address) == ("Mailbox suspended", "al@norvane.example")
    assert report.envelope.message_id == ""


def test_a_thread_inside_the_phishing_is_part_of_it():
    quoted = split(quoting(LURE + "\n\n" + quoting(), "a@desk.example", "FW: Lunch")).quoted
    assert quoted.sender == "a@desk.example" and LURE in quoted.text


@pytest.mark.parametrize(
    "link",
    [
        f'<a href="{EXIT}"><img src=x></a><a href="https://www.norvane.example/"><img src=y></a>',
        f'<a href="{EXIT}">this</a>',
        f'<a href="{EXIT}"><p>Is</p><p>this</p></a>',
        f"{EXIT} &lt;https://www.microsoft.com/&gt;",
    ],
)
def test_the_quoted_mail_keeps_its_link_whatever_the_note_has(link):
    note = '<a href="https://social.example/n"><img src=z></a>Is this real? <a href="https://card.example/d">Dana W</a>'
    note, quoted = split(note + "<hr>" + quoting(link, "tom@reed.example").replace("\n", "<br>"), kind="html")
    assert EXIT in [link.url for link in quoted.content.links]
    assert {"social.example", "card.example"} <= {link.host for link in note.content.links}
    assert not {"social.example", "card.example"} & {link.host for link in quoted.content.links}


def test_a_signature_below_the_quoted_mail_is_the_reporters():
    note, quoted = split(f"{quoting()}\n\n-- \nDana Whitlock\nhttps://www.norvane.example")
    assert quoted.text.endswith("Tom") and not quoted.content.links and "Dana Whitlock" in note.text


def test_a_lure_that_only_some_programs_show_survives_forwarding(reported):
    hidden = html_mail(f'<p>{HONEST}</p><!--[if mso]><p>{PHISH}</p><a href="{EXIT}">Verify</a><![endif]-->')
    report = reported.scan(forward(hidden))
    assert report.flagged and "other_view" in codes(report) and report.envelope.from_address == "tom@reed.example"


@given(st.lists(st.sampled_from(["From:", "To: ", "Subject:", "a@b.example", "<", ">", " ", "\n", "--", "Word."])))
def test_sentences_lie_in_the_text_of_any_forward(pieces):
    for message in split(quoting("".join(pieces))) + tuple(split("".join(pieces)) or ()):
        assert message.text.startswith(message.subject) and len(message.spans) == len(message.plain_sentences)
        assert all(message.text[start:end].strip() for start, end in message.spans)


def test_each_attached_mail_gets_a_report_and_one_answer_is_the_worst(reported):
    raw = report_of(mail(), phishing(id="a"), phishing(id="b"))
    reports = list(reported.scan_items([Item("box#1", raw)]))
    assert [(one.verdict, one.reporter.place) for one in reports] == [
        ("benign", "1"),
        ("phishing", "2"),
        ("phishing", "3"),
    ]
    assert {(one.source, one.reporter.note) for one in reports} == {("box#1", "Is this real?")}
    assert reported.scan(raw).envelope.message_id == "<a@desk.example>"


def test_mail_in_a_zip_is_reported_mail(reported):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("a.eml", phishing())
        archive.writestr("b.eml", mail())
    zipped = part(
        'application/zip; name="mail.zip"', encodebytes(packed.getvalue()), "Content-Transfer-Encoding: base64\n"
    )
    raw = f"From: {DANA}\n".encode() + multipart("mixed", part("text/plain", "Zipped, as you asked."), zipped)
    assert [report.verdict for report in scan(reported, raw)] == ["phishing", "benign"]


def test_an_attached_mail_that_cannot_be_read_has_its_own_report(reported):
    reports = scan(reported, report_of(mail(), b"\0\1\2" * 50))
    assert [report.verdict for report in reports] == ["benign", "unreadable"]
    assert reports[1].reporter.address == "dana@norvane.example"


def test_a_report_with_no_mail_says_so(reported, bundled):
    (report,) = scan(reported, report_of())
    assert "nothing_reported" in codes(report) and report.reporter is None and b"carries no mail" in text.brief(report)
    assert "nothing_reported" not in codes(bundled.scan(report_of()))


def test_attached_headers_do_not_speak_for_the_mail_around_them(bundled):
    headers_only = b"From: Shop <x8f3k2q9z1@fernleaf.example>\nMessage-ID: <1@a.example>\nContent-Type: text/plain\n\n"
    report = bundled.scan(report_of(headers_only, note=HONEST))
    assert report.verdict == "benign" and "meeting" in report.text


@pytest.mark.parametrize("profile", [None, Profile(domains=frozenset(["norvane.example"]))])
@pytest.mark.parametrize(
    "raw",
    [
        report_of(mail(), note=f"{PHISH} {EXIT}", sender=STRANGER),
        report_of(mail(), note=f"{PHISH} {EXIT}"),  # from a stolen account
        report_of(mail(), note=SCAM, sender=STRANGER),
        report_of(phishing("https://decoy.example/"), note=f"{PHISH} {EXIT}", sender=STRANGER),
        report_of(note=f"{PHISH} {EXIT}\n\n{quoting()}", sender=STRANGER),
        report_of(note=f"{PHISH} {EXIT}\n\n{quoting()}"),
    ],
    ids=range(6),
)
def test_a_note_that_is_phishing_is_reported_itself(profile, raw):
    note, _ = scan(Scanner(reported=True, profile=profile), raw)
    assert note.flagged and note.reporter is None and "outer message" in note.findings[0].detail


ALLOWING = Profile(allow=frozenset(["reed.example"]))


@pytest.mark.parametrize(
    ("sender", "headers"),
    [
        (STRANGER, ""),
        (DANA, "Reply-To: sam@vale-desk.example\n"),
        (DANA, "Authentication-Results: mx.norvane.example; dmarc=fail (p=none)\n"),
        (STRANGER, "Received: from a by mx.norvane.example for <abuse@norvane.example>;\nTo: all@vale-desk.example\n"),
    ],
)
def test_a_made_up_quoted_sender_clears_nothing_for_a_stranger(sender, headers):
    scanner = Scanner(reported=True, profile=ALLOWING)
    assert not scanner.scan(report_of(note=quoting(SCAM))).flagged
    raw = report_of(note=quoting(SCAM), sender=sender, headers=headers)
    assert scanner.scan(raw).flagged and Scanner(profile=ALLOWING).scan(raw).flagged


@pytest.mark.parametrize("is_reported", [True, False])
def test_a_pass_in_attached_mail_is_believed_only_from_a_colleague(is_reported):
    scanner = Scanner(reported=is_reported, trust_auth=["mx.norvane.example"])
    passed = phishing(headers="Authentication-Results: mx.norvane.example; dmarc=pass\n")
    assert "auth_pass" in codes(scanner.scan(report_of(passed)))
    for raw in (report_of(passed, sender=STRANGER), report_of(report_of(passed), sender=STRANGER)):
        report = scanner.scan(raw)
        assert report.subject == "Mailbox suspended" and "auth_pass" not in codes(report)


def test_without_the_option_a_quoted_sender_earns_nothing():
    report = Scanner(profile=ALLOWING).scan(report_of(note=quoting(SCAM)))
    assert report.flagged and report.reporter is None and report.envelope.from_address == "dana@norvane.example"


def test_a_reporter_who_quotes_the_lure_is_not_accused(reported):
    note = f"It says: {PHISH} I clicked {EXIT}"
    assert len(scan(reported, report_of(phishing(), note=note, subject="FW: Mailbox suspended"))) == 1
    ours = Scanner(reported=True, profile=Profile(domains=frozenset(["norvane.example"])))
    assert [report.verdict for report in scan(ours, report_of(mail(), note=f"I feared this: {PHISH}"))] == ["benign"]


def test_every_format_names_the_attacker_as_sender_and_the_reporter_apart(reported, tmp_path):
    (path := tmp_path / "report.eml").write_bytes(raw := report_of(phishing(), phishing(id="2"), note="=Real?"))
    assert len(json_lines(lurelens("scan", "--reported", path, "-f", "jsonl").stdout)) == 2
    row, _ = csv.DictReader(lurelens("scan", "--reported", path, "-f", "csv").stdout.decode().splitlines())
    assert (row["from_address"], row["reporter"], row["reporter_note"], row["message_id"], row["lure_exit"]) == (
        *("a@desk.example", "dana@norvane.example", "'=Real?", "<1@desk.example>", EXIT),
    )
    report = reported.scan(raw)
    event = json.loads(ecs.line(report))
    assert (event["email"]["from"], event["email"]["message_id"]) == ({"address": ["a@desk.example"]}, "1@desk.example")
    assert event["lurelens"]["reporter"]["note"] == "=Real?" and event["lurelens"]["reasons"]
    assert EXIT in str(event["threat"]) and "microsoft" not in str(event["threat"]).lower()
    assert b"X-Lurelens-Reported-From: a@desk.example\n" in headers.stamp(raw, report)
    assert b"Reporter: dana@norvane.example\nNote:     =Real?\n" in text.detailed(report)
