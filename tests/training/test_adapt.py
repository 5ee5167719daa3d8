import hashlib
import re

import pytest
from mailing import EXAMPLES, HONEST, PHISH, html_mail, lurelens, mail, multipart, part

from lurelens import Scanner
from lurelens.data.examples import Example
from lurelens.mail.parse import parse_text
from lurelens.model.folder import BUNDLED, open_folder
from lurelens.train.adapt.adapter import Adapter, rule

IT = "Tarnwick IT <it@tarnwick.example>"


def notice(number, sender=IT, url="https://portal.tarnwick-sso.example/", headers=""):
    name, days = ("Ana", "Ben", "Cleo", "Dev", "Eli")[number % 5], ("two", "three", "five", "ten")[number % 4]
    body = (
        f"<p>Dear {name},<p>Your Tarnwick campus password expires in {days} days."
        f'<p><a href="{url}{number}">Verify your account</a> to keep access to your mailbox.<p>Tarnwick IT Helpdesk'
    )
    return html_mail(body, subject="Password expiry", sender=sender, headers=headers)


def digests():
    return [hashlib.sha256(path.read_bytes()).digest() for path in sorted(BUNDLED.iterdir())]


@pytest.fixture(scope="module")
def adapted(tmp_path_factory):
    root = tmp_path_factory.mktemp("adapt")
    program = f"From: {IT}\n".encode() + multipart("mixed", part("text/plain", HONEST), part('a/b; name="a.exe"', "MZ"))
    missed = mail("Here are the slides: https://slides.tulip-ledger.example/a", sender="Kit <kit@tulip-ledger.example>")
    for label, raws in (("benign", [*map(notice, range(6)), program]), ("phishing", [missed])):
        (root / "mail" / label).mkdir(parents=True)
        for number, raw in enumerate(raws):
            (root / "mail" / label / f"{number}.eml").write_bytes(raw)
    before = digests()
    done = lurelens("adapt", root / "mail", "--out", root / "ours")
    assert digests() == before
    return Scanner(root / "ours"), done.stdout.decode()


def test_a_senders_false_warnings_end(bundled, adapted):
    scanner, summary = adapted
    assert summary.splitlines()[1].split() == ["your", "honest", "mail", "7", "7", "1"]
    assert (bundled.scan(notice(7)).flagged, scanner.scan(notice(7)).flagged) == (True, False)
    assert [r.verdict for r in scanner.scan_paths(EXAMPLES)] == [r.verdict for r in bundled.scan_paths(EXAMPLES)]
    assert scanner.scan(PHISH).verdict == "phishing"


@pytest.mark.parametrize(
    "copy",
    [
        notice(1, sender="Tarnwick IT <it@other.example>"),
        notice(1, url="https://other.example/"),
        notice(1, headers="Reply-To: it@other.example\n"),
        notice(1, headers="Authentication-Results: mx.example; dmarc=fail\n"),
    ],
)
def test_copies_are_still_caught(bundled, adapted, copy):
    assert adapted[0].scan(copy).verdict == bundled.scan(copy).verdict != "benign"


def test_a_mail_that_stays_wrong_is_named_with_the_cause(adapted):
    assert "1 of your mails are still judged wrongly" in adapted[1]
    assert re.search(r"6\.eml is (suspicious|phishing): .*a\.exe", adapted[1])


def test_the_places_of_phishing_are_remembered(bundled, adapted):
    raw = mail(f"{HONEST} https://www.tulip-ledger.example/b")
    assert "reported_before" in [finding.code for finding in adapted[0].scan(raw).findings]
    assert adapted[0].scan(raw).score > bundled.scan(raw).score


@pytest.mark.parametrize(
    "marked", ["The tulip ledger wants your countersign by noon.", "Bring the spare kettle along too."]
)
def test_missed_phishing_and_its_marked_sentence_are_learnt(marked):
    message = parse_text("Hi there. The tulip ledger wants your countersign by noon. Bring the spare kettle along too.")
    example = Example(message.plain_sentences, "phishing", {"lures": [marked]}, message)
    adapter = Adapter(open_folder())
    ruling = rule(adapter.adapt([example]), example)
    assert (rule(adapter.base, example).decision.verdict, ruling.decision.verdict) == ("benign", "phishing")
    assert example.sentences[ruling.lures.argmax()] == marked
