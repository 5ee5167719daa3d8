import io
import shutil
import subprocess
import sys

import pytest
from input_mail import NOTE, URL, carrying, findings, saved, zipped
from mailing import multipart, part
from PIL import Image, ImageDraw, ImageFont

from lurelens import Scanner
from lurelens.mail.files import ocr, sandbox
from lurelens.mail.limits import Budget
from lurelens.signals.profile import Profile

THREAT = ("Your mailbox will be suspended today unless", "you verify your password now.", "", "Mail Administrator Team")
FRIENDLY = ("Thanks again for the lovely lunch on Tuesday.", "The minutes will follow early next week.")


def picture(lines, size=(640, 200)):
    image = Image.new("RGB", size, "white")
    ImageDraw.Draw(image).multiline_text((20, 20), "\n".join(lines), "black", ImageFont.load_default(22), spacing=8)
    return image


def scanned(lines):
    file = io.BytesIO()
    picture(lines).save(file, "PDF")
    return file.getvalue()


@pytest.fixture
def readers(monkeypatch):
    """The name of each reader that was run."""
    names, run = [], sandbox.run
    monkeypatch.setattr(sandbox, "run", lambda name, *rest: names.append(name) or run(name, *rest))
    return names


@pytest.mark.parametrize(
    ("data", "body"),
    [
        (saved(picture(THREAT)), ""),
        (saved(picture(THREAT), "JPEG"), NOTE),
        (scanned(THREAT), NOTE * 20),
        (zipped({"[Content_Types].xml": "<Types/>", "word/media/a.png": saved(picture(THREAT))}), ""),
    ],
    ids=["picture", "beside a note", "scanned page", "in a document"],
)
def test_a_sentence_in_a_picture_can_be_the_lure(data, body, scanner):
    report = scanner.scan(carrying("a", data, body=body))
    lure = report.evidence[0]
    assert lure.text == report.text[lure.start : lure.end] == " ".join(THREAT[:2])
    assert "unread_content" not in findings(report)


@pytest.mark.parametrize(("angle", "lines"), [(-90, 1), (-6, 2), (0, 2), (3, 2), (12, 2)])
def test_lines_are_read_in_order_however_the_page_lay(angle, lines):
    turned = picture(THREAT[:lines]).rotate(angle, Image.BICUBIC, True, fillcolor="white")
    assert sandbox.run("ocr", b"\n" + saved(turned), Budget()).decode() == " ".join(THREAT[:lines])


def test_pieces_of_one_row_are_read_from_left_to_right():
    image = picture(["Amount due"])
    ImageDraw.Draw(image).text((480, 17), "499 dollars", "black", ImageFont.load_default(22))
    assert sandbox.run("ocr", b"\n" + saved(image), Budget()) == b"Amount due 499 dollars"


def test_reading_stops_when_there_are_enough_words(monkeypatch):
    lines, read_line = [], ocr._read_line
    monkeypatch.setattr(ocr, "_read_line", lambda *line: lines.append(line) or read_line(*line))
    monkeypatch.setattr(ocr, "PICTURE_CHARACTERS", 14)
    assert (ocr.read_words(b"\n" + saved(picture(THREAT))), len(lines)) == (b"Your mailbox", 1)


@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (2, 3000), (640, 480)])
def test_a_picture_without_words_gives_none(size):
    assert sandbox.run("ocr", b"\n" + saved(Image.new("L", size, 200)), Budget()) == b""


def test_a_number_to_call_in_a_picture_changes_the_verdict(scanner):
    bill = ("We have charged your card $499.99 for the renewal.", "To cancel this charge, call +1 202 555 0143 now.")
    assert scanner.scan(carrying("a.png", saved(picture(FRIENDLY)), body="")).verdict == "benign"
    report = scanner.scan(carrying("a.png", saved(picture(bill)), body=""))
    assert (report.flagged, "ask_callback" in findings(report)) == (True, True)


def test_friendly_words_in_a_picture_do_not_lift_the_floor(scanner):
    body = '<a href="https://gallery.example/"><img src=cid:1></a>'
    report = scanner.scan(carrying("a.png", saved(picture(FRIENDLY)), body=body, subject="Lunch"))
    assert (FRIENDLY[0] in report.text, report.flagged, "no_readable_body" in findings(report)) == (True, True, True)


@pytest.mark.parametrize(
    ("image", "body"),
    [
        (picture(["Reed Joinery"], (180, 60)), "Thanks"),
        (picture(["Reed Joinery, fine furniture since 1982"]), NOTE),
        (Image.effect_noise((640, 480), 80), NOTE),
        (picture(THREAT), NOTE * 20),
        (picture(THREAT), f"{' '.join(THREAT)} Click here to sign in: {URL} http://203.0.113.9/login"),
    ],
    ids=["logo", "banner", "photo", "long mail", "phishing already"],
)
def test_pictures_that_could_change_nothing_are_not_read(image, body, scanner, readers):
    scanner.scan(carrying("a.png", saved(image), body=body))
    assert "ocr" not in readers


def test_a_colleagues_screenshot_is_not_read(readers):
    scanner = Scanner(profile=Profile(domains=frozenset(["corp.example"])), trust_auth="mx.corp.example")
    passed = [("Authentication-Results", "mx.corp.example; dmarc=pass header.from=corp.example")]
    scanner.scan(carrying("a.png", saved(picture(THREAT)), body="", headers=passed))
    assert readers == ["image"]


def test_attached_mails_share_the_time_for_their_pictures(scanner, monkeypatch):
    readings, run = [], sandbox.run

    def slowly(name, data, budget):
        reply = run(name, data, budget)
        if name == "ocr":
            readings.append(reply)
            budget.seconds += sandbox.SECONDS
        return reply

    monkeypatch.setattr(sandbox, "run", slowly)
    attached = part("message/rfc822", carrying("a.png", saved(picture(FRIENDLY)), body=""))
    scanner.scan(multipart("mixed", *[attached] * 3))
    assert len(readings) == 1


def test_without_the_extra_the_report_says_so(scanner, monkeypatch):
    monkeypatch.setitem(sys.modules, "rapidocr", None)
    report = scanner.scan(carrying("a.pdf", scanned(FRIENDLY)))
    assert (report.verdict, 'pip install ".[ocr]"' in findings(report)["missing_extra"]) == ("benign", True)


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_reading_a_picture_connects_to_nothing(tmp_path):
    (tmp_path / "a.eml").write_bytes(carrying("a.png", saved(picture(THREAT)), body=""))
    trace = ["strace", "-f", "-e", "trace=socket,connect", "-o", tmp_path / "calls"]
    scan = [sys.executable, "-m", "lurelens", "scan", "--format", "jsonl", tmp_path / "a.eml"]
    assert THREAT[0] in subprocess.run([*trace, *scan], capture_output=True, text=True).stdout
    assert "AF_INET" not in (tmp_path / "calls").read_text()
