import base64
import shutil
import struct
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from input_mail import LURE, NOTE, URL, findings, mail, pdf, pdf_stream, pdf_text, qr_image, saved, unread

from lurelens import Scanner
from lurelens.mail.files import attachments, sandbox
from lurelens.mail.files.calendar import read_calendar
from lurelens.mail.mime import carried
from lurelens.mail.parse import parse_message

needs_extra = pytest.mark.skipif(
    not all(map(find_spec, ("PIL", "zxingcpp", "pypdfium2", "asn1crypto"))), reason="needs the attachments extra"
)
OCTETS = "application/octet-stream"


def test_attached_text_follows_the_body_even_when_it_comes_first():
    raw = (
        "Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/plain; charset=koi8-r\n"
        f"Content-Disposition: attachment\n\nСчёт {URL}\n--b\n\n{NOTE}\n--b--\n"
    )
    message = parse_message(raw.encode("koi8-r"))
    assert message.text == f"{NOTE}\nСчёт {URL}"
    assert ([link.url for link in message.content.links], message.content.unread) == ([URL], [])


@pytest.mark.parametrize(("name", "media_type"), [("a.HTM", OCTETS), ("a", "text/html"), ("a.svg", OCTETS)])
def test_an_attached_login_page(name, media_type, scanner):
    page = f'<meta charset=windows-1252><p>{LURE} Café</p><form action="{URL}"><input type=password></form>'
    report = scanner.scan(mail((name, media_type, page.encode("cp1252"))))
    assert (report.text, report.links) == (f"Notes\n{NOTE}\n{LURE} Café", (URL,))
    assert "password_form" in findings(report)
    assert "unread_content" not in findings(report)


@pytest.mark.parametrize(
    "page",
    [
        f'<meta http-equiv=refresh content="0; URL={URL}">',
        f"<script>location.href = '{URL}'</script>",
        f"<iframe src={URL}>",
    ],
)
def test_a_page_that_only_redirects_is_never_benign(page, scanner):
    report = scanner.scan(mail(("a.html", "text/html", page.encode()), body=""))
    assert report.links == (URL,)
    assert "a.html" in findings(report)["unread_content"]
    assert report.flagged


def test_an_invitation_is_read_without_repeating_the_body():
    event = (
        f"BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\nSUMMARY;LANGUAGE=en:Payroll\\, urgent\r\n"
        f'DESCRIPTION;ALTREP="cid:x":{NOTE}\\n\\n{LURE[:20]}\r\n {LURE[20:]}\r\nURL:{URL}\r\n'
        'X-ALT-DESC;FMTTYPE=text/html:<a href="https://b.example/">Join</a>\r\n'
        "ATTACH;ENCODING=BASE64;VALUE=BINARY:AAAA\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n"
    )
    message = parse_message(mail(("invite.ics", OCTETS, event.encode())))
    assert message.text == f"Notes\n{NOTE}\nPayroll, urgent\n{LURE}\nJoin"
    assert {link.url for link in message.content.links} == {URL, "https://b.example/"}
    assert unread(message) == ["attachment invite.ics (the files inside it)"]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text("aé€語,;\\\n", min_size=1), st.integers(1, 9))
def test_calendar_text_survives_any_folding(text, width):
    escaped = text.replace("\\", "\\\\").replace("\n", "\\n").replace(",", "\\,").replace(";", "\\;")
    line = f"DESCRIPTION:{escaped}".encode()
    folded = b"\r\n ".join(line[start : start + width] for start in range(0, len(line), width))
    assert read_calendar(folded + b"\r\n", None).texts == [text]


@pytest.mark.parametrize("name", ["a.txt", "a.html", "a.ics", "a.pdf", "a.png", "a.eml", "a.msg", "winmail.dat"])
def test_an_empty_attachment_stays_unread(name):
    assert unread(parse_message(mail((name, OCTETS, b"")))) == [f"attachment {name}"]


def test_reported_finds_a_mail_attached_under_no_name():
    report = Scanner(reported=True).scan(mail(("file", OCTETS, mail(body=LURE, subject="Suspended"))))
    assert report.text == f"Suspended\n{LURE}"


def test_attachments_past_a_limit_leave_the_mail_judged(scanner):
    log = ("log.txt", "text/plain", b"The job ran well.\n" * attachments.CHARACTERS)
    report = scanner.scan(mail(("deep.html", "text/html", b"<div>" * 100_000), log, body=LURE))
    assert LURE in report.text
    assert len(report.text) < attachments.CHARACTERS + 200
    assert "deep.html (over the limit" in findings(report)["unread_content"]
    assert "log.txt (text past the limit" in findings(report)["unread_content"]


@needs_extra
@pytest.mark.parametrize("format", ["PNG", "JPEG", "GIF", "BMP", "WEBP", "TIFF"])
def test_a_qr_code_in_an_image(format, scanner):
    report = scanner.scan(mail(("scan", OCTETS, saved(qr_image(), format)), body=""))
    assert report.links == (URL,)
    assert "login.verify-mailbox.example" in findings(report)["qr_code"]
    assert report.flagged


@needs_extra
@pytest.mark.parametrize("trick", ["transparent", "inverted", "tiny", "tilted on a page", "second frame"])
def test_awkward_qr_codes(trick):
    from PIL import Image, ImageOps

    code = qr_image()
    page = Image.new("L", (2480, 3508), 255)
    page.paste(qr_image(scale=6).rotate(20, expand=True, fillcolor=255), (900, 2000))
    data = {
        "transparent": lambda: saved(Image.merge("LA", (Image.new("L", code.size), ImageOps.invert(code)))),
        "inverted": lambda: saved(ImageOps.invert(code)),
        "tiny": lambda: saved(qr_image(scale=1)),
        "tilted on a page": lambda: saved(page, "JPEG"),
        "second frame": lambda: saved(Image.new("L", code.size), "GIF", save_all=True, append_images=[code]),
    }[trick]()
    assert [link.url for link in parse_message(mail(("a", OCTETS, data))).content.links if link.kind == "qr"] == [URL]


@needs_extra
def test_a_qr_code_written_into_the_html():
    page = (
        f'<html><p>{NOTE}</p><img src="data:image/png;base64,{base64.b64encode(saved(qr_image())).decode()}">'.encode()
    )
    for raw in (page, mail(("a.html", "text/html", page))):
        assert [link.url for link in parse_message(raw).content.links if link.kind == "qr"] == [URL]


@needs_extra
def test_images_written_into_html_are_bounded(monkeypatch):
    monkeypatch.setattr(carried, "EMBEDDED_IMAGES", 2)
    images = [base64.b64encode(saved(qr_image(f"{URL}/{number}"))).decode() for number in range(4)]
    content = parse_message("".join(f'<img src="data:image/png;base64,{image}">' for image in images).encode()).content
    assert (len(content.links), list(map(str, content.unread))) == (2, ["images inside HTML, past the limit of 2"])


@needs_extra
def test_a_qr_code_that_is_no_link_is_no_finding(scanner):
    assert "qr_code" not in findings(scanner.scan(mail(("a.png", "image/png", saved(qr_image("SEAT 14C"))))))


@needs_extra
def test_a_pdf_or_picture_by_itself_is_a_mail_with_that_attachment():
    document, picture = parse_message(pdf(pdf_text(LURE), link=URL)), parse_message(saved(qr_image()))
    assert LURE in document.text
    for message, kind in ((document, "link"), (picture, "qr")):
        assert [(link.url, link.kind) for link in message.content.links] == [(URL, kind)]
        assert len(message.content.attachments) == 1


@needs_extra
def test_the_text_and_links_of_a_pdf(scanner):
    report = scanner.scan(mail(("invoice", OCTETS, pdf(pdf_text("Invoice"), pdf_text(LURE), link=URL))))
    assert (report.text, report.links) == (f"Notes\n{NOTE}\nInvoice\n{LURE}", (URL,))
    assert "unread_content" not in findings(report)


@needs_extra
def test_a_qr_code_drawn_in_a_pdf(scanner):
    code = qr_image(scale=1)
    dark = [(x, y) for x in range(code.width) for y in range(code.height) if not code.getpixel((x, y))]
    squares = "".join(f"{200 + 2 * x} {500 - 2 * y} 2 2 re\n" for x, y in dark) + "f"
    report = scanner.scan(mail(("a.pdf", "application/pdf", pdf(pdf_stream(squares.encode()))), body=""))
    assert report.links == (URL,)
    assert {"qr_code", "no_readable_body"} <= set(findings(report))


@needs_extra
def test_what_a_pdf_keeps_back_is_named():
    lock = f"/ID[(a)(a)]/Encrypt<</Filter/Standard/V 1/R 2/P -1/O({'o' * 32})/U({'u' * 32})>>"
    files = {"locked": pdf(pdf_text(LURE), trailer=lock), "long": pdf(*[pdf_text("Page")] * 51), "cut": b"%PDF-1.4\n"}
    notes = unread(parse_message(mail(*((name, OCTETS, data) for name, data in files.items()))))
    assert notes[:2] == [
        "attachment locked (it is locked with a password)",
        "attachment long (the pages after page 50)",
    ]
    assert notes[2].startswith("attachment cut (it is damaged")


@needs_extra
def test_a_huge_image_is_refused_unopened():
    image = bytearray(saved(qr_image()))
    struct.pack_into(">II", image, 16, 60_000, 60_000)
    struct.pack_into(">I", image, 29, zlib.crc32(image[12:29]))
    assert "pixels in an image" in unread(parse_message(mail(("a.png", "image/png", bytes(image)))))[0]


@needs_extra
def test_a_slow_pdf_is_stopped_and_the_next_mail_is_read(scanner, monkeypatch):
    slow = pdf(pdf_stream(b"0 0 m 595 842 l 0 842 l 595 0 l f\n" * 200_000))
    with monkeypatch.context() as patch:
        patch.setattr(sandbox, "SECONDS", 0.4)
        report = scanner.scan(mail(*[("a.pdf", OCTETS, slow)] * 3, body=LURE))
    assert LURE in report.text
    assert findings(report)["unread_content"].count("seconds") == 3
    assert LURE in scanner.scan(mail(("a.pdf", OCTETS, pdf(pdf_text(LURE))))).text


@needs_extra
def test_threads_each_get_their_own_answer():
    urls = [f"{URL}/{number}" for number in range(24)]
    with ThreadPoolExecutor(3) as pool:
        messages = pool.map(parse_message, [mail(("a", OCTETS, saved(qr_image(url)))) for url in urls])
    assert [message.content.links[0].url for message in messages] == urls


def test_without_the_extra_the_finding_gives_the_install_command(scanner, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    report = scanner.scan(mail(("a.pdf", "application/pdf", pdf(pdf_text(LURE)))))
    assert NOTE in report.text
    assert 'pip install ".[attachments]"' in findings(report)["unread_content"]


def test_ordinary_mail_loads_no_reader():
    code = "import sys, lurelens; lurelens.Scanner().scan(b'Hello'); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {
        "lurelens.mail.files.sandbox",
        "lurelens.mail.imap",
        "lurelens.mail.files.outlook",
        "PIL",
        "olefile",
    }


def test_the_child_loads_nothing_that_parses_or_judges_mail():
    code = "import sys, lurelens.mail.files.child, lurelens.mail.files.opened; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not [name for name in loaded if name.startswith(("lurelens.mail.text", "lurelens.report", "email"))]


@pytest.fixture(scope="module")
def smime(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("needs OpenSSL")
    folder = tmp_path_factory.mktemp("smime")

    def openssl(arguments, data=b""):
        return subprocess.run(["openssl", *arguments.split()], input=data, cwd=folder, check=True, capture_output=True)

    openssl("req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key -out cert")
    return lambda arguments: openssl(f"cms {arguments}", f"Content-Type: text/plain\n\n{LURE}\n".encode()).stdout


@needs_extra
@pytest.mark.parametrize("encoding", ["", "-stream"])
def test_opaque_signed_mail_is_read(smime, encoding):
    message = parse_message(smime(f"-sign -nodetach -signer cert -inkey key -subject Signed {encoding}"))
    assert (message.text, message.content.unread) == (f"Signed\n{LURE}", [])


def test_encrypted_mail_is_never_benign(smime, scanner):
    beside_a_disclaimer = mail(("smime.p7m", OCTETS, smime("-encrypt -outform DER cert")))
    for raw in (smime("-encrypt -subject Notes cert"), beside_a_disclaimer):
        report = scanner.scan(raw)
        assert "smime.p7m (it is encrypted)" in findings(report)["unread_content"]
        assert report.verdict != "benign"
