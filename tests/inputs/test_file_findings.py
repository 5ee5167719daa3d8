"""Which files, and which mail with next to no text, are held to at least `suspicious`."""

import base64
import gzip
import sys

import pytest
from input_mail import NOTE, URL, carrying, findings, mail, pdf, pdf_stream, pdf_text, saved, zipped
from PIL import Image
from test_archives import OLD_LOCK, PROGRAM

from lurelens.mail.parse import parse_message
from lurelens.signals.codes import CODES, Rule
from lurelens.signals.findings import examine
from lurelens.signals.profile import Profile

KNOWN = "DHL <news@dhl.com>"
UNKNOWN_KIND = b"\x07\x01\0\x99" * 20
INVOICE = f"<h1>Invoice 2041</h1><p>{NOTE}<table><tr><td>Oak shelves, two, fitted and oiled<td>420.00</table>"
LONG = "We met the builders on Tuesday and went over the plans for the yard once more. " * 3
PHOTO = saved(Image.linear_gradient("L").resize((800, 600)), "JPEG")
SCAN = pdf(pdf_stream(b"40 700 300 2 re f"))
COLLEAGUES = Profile(domains=frozenset(["corp.example"]), trust_auth=frozenset(["mx.corp.example"]))


def floors(raw, *profile):
    found = examine(parse_message(raw), *profile).findings
    return {finding.code for finding in found if CODES[finding.code].rule is Rule.FLOOR}


def results(dmarc, domain="corp.example"):
    return [("Authentication-Results", f"mx.corp.example; dmarc={dmarc} header.from={domain}")]


def saved_page(page):
    head = 'MIME-Version: 1.0\nContent-Type: multipart/related; boundary="m"\n\n--m\nContent-Type: text/html\n'
    return f"{head}Content-Transfer-Encoding: base64\n\n{base64.b64encode(page.encode()).decode()}\n--m--\n".encode()


@pytest.mark.parametrize(
    ("name", "data", "hazard"),
    [
        ("a.pdf.EXE . ", b"inert", "is a program"),
        ("a.pdf", PROGRAM, "is a program"),
        ("a", b"\x7fELF\2\1", "is a program"),
        ("a.zip", zipped({"META-INF/MANIFEST.MF": b"Main-Class: A"}), "is a program"),
        ("a.doc", b"L\0\0\0\x01\x14\x02\0\0\0", "is a shortcut"),
        ("a.txt", b"[InternetShortcut]\r\nURL=file://files.example/a", "is a shortcut"),
        ("a.library-ms", b"<libraryDescription/>", "is a shortcut"),
        ("a.dat", bytes(32768) + b"\1CD001", "is a disk image"),
        ("a.dat", bytes(1024) + b"conectix".ljust(512, b"\0"), "is a disk image"),
        ("a\u202efdp.bin", b"inert", "written backwards"),
        ("a.mht", saved_page(f"{INVOICE}<input type=password>"), "is a login page"),
        ("a.doc", saved_page(f"{INVOICE}<input type=password>"), "is a login page"),
        ("a.mhtml", b"<input type=password>", "is a login page"),
        ("a", b"<html><input type=password>", "is a login page"),
        ("a.zip", zipped({"a.htm": "<input type=password>".encode("utf-16")}), "is a login page"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_risky_file_is_known_by_name_or_by_content(name, data, hazard, scanner):
    report = scanner.scan(carrying(name, data, sender=KNOWN))
    assert hazard in findings(report)["risky_attachment"]
    assert report.flagged


@pytest.mark.parametrize(
    ("page", "hazard"),
    [
        (f'{INVOICE}<div style="display:none"><input type="password"></div>', "is a login page"),
        (f'{INVOICE}<input type=text name="user_passwd">', "is a login page"),
        (f"{INVOICE}<script>save(URL.createObjectURL(new Blob([atob(d)])))</script>", "builds a file"),
        (f"{INVOICE}<script>document.write(unescape('%3Cp%3E'))</script>", "builds a page"),
        (f"{INVOICE}<img src=x onerror=\"location.href=atob('aGk=')\">", "builds a page"),
        (f"{INVOICE}<script>a='{'%41' * 40}';b.innerHTML=c(a)</script>", "builds a page"),
        (f"{INVOICE}<script>{'[+!![]]' * 40}</script>", "builds a page"),
        (f"{INVOICE}<script>var _0x4f2a=[1]</script>", "builds a page"),
        (f'{INVOICE}<a download="a.zip" href="data:application/zip;base64,UEs=">Open</a>', "file hidden inside"),
        (f'{INVOICE}<iframe src="data:text/html;base64,PHA+"></iframe>', "page hidden inside"),
        ('Loading<script src="https://kit.example/a.js"></script>', "what its script builds"),
        (f'<?xml version="1.0"?><svg><text>{LONG}</text><script>go()</script></svg>', "runs a script"),
        (f'<meta http-equiv=refresh content="0;url={URL}">', "sends the browser on"),
    ],
)
def test_a_page_that_asks_for_a_password_or_builds_something(page, hazard):
    assert hazard in parse_message(carrying("a.html", page.encode())).content.carried.hazards[0]


@pytest.mark.parametrize(("media_type", "name"), [("text/html", "a.html"), ("text/plain", "a.bat")])
def test_a_named_file_that_is_shown_inline_is_a_file_too(media_type, name):
    part = f'Content-Type: {media_type}; name="{name}"\n\n<script>eval(atob("aGk="))</script>'
    assert "risky_attachment" in floors(
        f"Content-Type: multipart/mixed; boundary=b\n\n--b\n\n{NOTE}\n--b\n{part}".encode()
    )


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.html", INVOICE),
        ("a.html", f"{INVOICE}<button onclick='window.print()'>Print</button><script>window.focus()</script>"),
        ("a.html", f"{INVOICE}<script>link.href = URL.createObjectURL(new Blob([rows.join()]))</script>"),
        ("a.html", f'{INVOICE}<a download="a.csv" href="data:text/csv,1">Save</a><p>We never ask for your password.'),
        ("a.svg", '<svg><a xlink:href="https://corp.example/"><path d="M0 0"/></a></svg>'),
        ("a.mht", saved_page(INVOICE).decode()),
        ("a.txt", "MZ Holdings, minutes"),
        ("a.patch", "diff --git a/a.html b/a.html\n+<script>eval(atob(a))</script>"),
        ("\u202b\u062a\u0642\u0631\u064a\u0631.txt\u202c", "A report"),
        ("Your order at shop.com", mail().decode()),
        ("voicemail.wav", "RIFF\0\0\0\0WAVEfmt "),
        ("IMG_1.heic", "\0\0\0\x18ftypheic"),
        ("ATT00001.bin", ""),
    ],
)
def test_an_everyday_file_sets_no_floor(name, data):
    assert floors(carrying(name, data.encode(), body=f"{NOTE} It is attached.")) == set()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.zip", OLD_LOCK),
        ("a.zip", b"PK\3\4cut"),
        ("a.pdf", b"%PDF-1.4\n"),
        ("a.xyz", UNKNOWN_KIND),
        ("a.xyz", b"text"),
    ],
    ids=["locked", "damaged zip", "damaged pdf", "unknown", "unknown text"],
)
@pytest.mark.parametrize(
    "body", ["", NOTE, f"{LONG} Die Rechnung finden Sie im Anhang."], ids=["none", "short", "long"]
)
def test_what_cannot_be_read_weighs_by_who_sent_it(name, data, body):
    def sent(**options):
        return carrying(name, data, body=body, **options)

    assert floors(sent()) == {"unread_attachment"}
    assert floors(sent(sender="Sam Reed <sam.reed@gmail.com>")) == {"unread_attachment"}
    assert floors(sent(sender=KNOWN)) == set()
    assert floors(sent(headers=results("pass")), COLLEAGUES) == set()
    assert floors(sent(), COLLEAGUES) == {"unread_attachment"}
    assert "unread_attachment" in floors(sent(sender=KNOWN, headers=results("fail", "dhl.com")))


def test_a_file_that_the_mail_does_not_point_at_sets_no_floor():
    assert floors(carrying("a.xyz", UNKNOWN_KIND, body=LONG)) == set()
    assert floors(carrying("a.xyz", UNKNOWN_KIND, body=f"{LONG} Open a.xyz.")) == {"unread_attachment"}


def test_words_in_another_file_do_not_speak_for_the_body():
    raw = mail(("a.txt", "text/plain", LONG.encode()), ("a.xyz", "application/x-a", UNKNOWN_KIND), body="Hi")
    assert floors(raw) == {"unread_attachment"}


def test_only_a_colleague_may_send_a_lock_with_its_key():
    options = {"body": f"{NOTE} Password: Rain42"}
    assert floors(carrying("a.zip", OLD_LOCK, sender=KNOWN, **options)) == {"risky_attachment"}
    assert floors(carrying("a.zip", OLD_LOCK, headers=results("pass"), **options), COLLEAGUES) == set()


@pytest.mark.parametrize("body", ["", "Invoice attached."])
def test_a_missing_extra_is_said_and_sets_no_floor(body, scanner, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    raw = carrying("invoice.pdf", pdf(pdf_text("Invoice")), body=body)
    assert 'pip install ".[attachments]"' in findings(scanner.scan(raw))["missing_extra"]
    assert floors(raw) == set()


QUIET = {
    "DMARC report": carrying("a.example!b.example!1!2.xml.gz", gzip.compress(b"<feedback/>"), body=""),
    "zipped DMARC report": carrying("a.zip", zipped({"a.example!b.example!1!2.xml": b"<feedback/>"}), body=""),
    "TLS report": carrying("a.json.gz", gzip.compress(b"{}"), body="Report"),
    "scan": carrying("scan.pdf", SCAN, body="Scanned at www.corp.example"),
    "receipt": carrying("receipt.pdf", pdf(pdf_text("Receipt 12.00")), body=""),
    "photo": carrying("IMG_1.jpg", PHOTO, body="Sent from my phone"),
    "inline photo": carrying("IMG_1.jpg", PHOTO, body="<img src=cid:1>", sender="Sam Reed <sam.reed@gmail.com>"),
    "calendar reply": carrying("a.ics", b"BEGIN:VCALENDAR\nMETHOD:REPLY\nSUMMARY:Lunch\nEND:VCALENDAR\n", body=""),
    "marketing": mail(body='<a href="https://www.dhl.com/a"><img src="https://www.dhl.com/a.png"></a>', sender=KNOWN),
}
BAIT = {
    "stranger's site": mail(body=f'<a href="{URL}"><img src=cid:1></a>'),
    "under a known name": carrying("a.jpg", PHOTO, body=f'<a href="{URL}"><img src=cid:1></a>', sender=KNOWN),
    "own site of no standing": carrying("a.jpg", PHOTO, body='<a href="https://corp.example/"><img src=cid:1></a>'),
    "remote picture": mail(body='<img src="https://corp.example/a.png">'),
    "linked scan": carrying("a.pdf", pdf(pdf_stream(b"40 700 300 2 re f"), link=URL), body=""),
}


@pytest.mark.parametrize("kind", QUIET)
def test_honest_mail_with_next_to_no_text_has_no_floor(kind):
    assert floors(QUIET[kind]) == set()


@pytest.mark.parametrize("kind", BAIT)
def test_a_picture_with_a_way_out_has_one(kind):
    assert floors(BAIT[kind]) == {"no_readable_body"}


def test_a_file_by_itself_that_cannot_be_opened_is_unreadable(scanner, monkeypatch):
    assert "it is damaged" in scanner.scan(b"%PDF-1.4\n").error
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    assert 'pip install ".[attachments]"' in scanner.scan(SCAN).error
