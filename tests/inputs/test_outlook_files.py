import gzip
import html
import json
import shutil
import struct
import subprocess
import sys
import tempfile
from contextlib import suppress

import outlook_writers as w
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from input_mail import LURE, NOTE, URL, findings, mail, unread

from lurelens import Scanner
from lurelens.errors import UnreadableError
from lurelens.mail.files import sandbox
from lurelens.mail.files.outlook import rtf
from lurelens.mail.parse import parse_message

pytest.importorskip("olefile", reason="needs the outlook extra")
compressed_rtf = pytest.importorskip("compressed_rtf", reason="needs the outlook extra")
needs_readpst = pytest.mark.skipif(not shutil.which("readpst"), reason="needs readpst (apt install pst-utils)")
both_formats = pytest.mark.parametrize("write", [w.msg, w.tnef])
quick = settings(max_examples=60, derandomize=True, deadline=None)

PHISH = {
    w.SUBJECT: "Mailbox suspended",
    w.SENDER_NAME: "Help Desk",
    w.SENDER_ADDRESS: "desk@verify-mailbox.example",
    w.HTML: f'<p>{LURE}</p><a href="{URL}">Verify</a>'.encode(),
}
REPORT = {w.SUBJECT: "Is this real?", w.BODY: NOTE, "files": [{w.DISPLAY_NAME: "suspect", w.DATA: PHISH}]}
WRAPPED_HTML = (
    rb"{\rtf1\ansi\ansicpg1252\fromhtml1{\fonttbl{\f0 Arial;}}{\*\htmltag64 <p>}\htmlrtf only in RTF\htmlrtf0 "
    rb"%b{\*\htmltag72 </p>}{\*\mhtmltag84 <a href=cid:x>}{\*\htmltag84 <a href='%b'>}"
    rb"Verify{\*\htmltag92 </a>}{\*\htmltag84 <div style='display:none'>}filler{\*\htmltag92 </div>}}"
) % (LURE.encode(), URL.encode())


def test_a_tnef_file_may_lack_its_last_checksum():
    assert parse_message(w.tnef(PHISH)[:-2]) == parse_message(w.tnef(PHISH))


@both_formats
def test_a_file_bytes_and_a_misnamed_file_give_one_report(write, scanner, tmp_path):
    (tmp_path / "mail.bin").write_bytes(write(PHISH))
    (report,) = scanner.scan_paths(tmp_path / "mail.bin")
    assert report == scanner.scan(write(PHISH), report.source)
    assert report.sender == "Help Desk <desk@verify-mailbox.example>"
    assert (report.text, report.links) == (f"Mailbox suspended\n{LURE}\nVerify", (URL,))


@pytest.mark.parametrize("write", [w.msg, pytest.param(w.pst, marks=needs_readpst)])
def test_standard_input(write):
    command = [sys.executable, "-m", "lurelens", "scan", "-", "--format", "jsonl"]
    assert LURE in json.loads(subprocess.run(command, input=write(PHISH), capture_output=True).stdout)["text"]


@both_formats
def test_html_that_exists_only_inside_compressed_rtf(write):
    message = parse_message(write({w.RTF: compressed_rtf.compress(WRAPPED_HTML), w.BODY: "a stub"}))
    assert message.text == f"{LURE}\nVerify"
    assert [link.url for link in message.content.links] == [URL]


def test_native_rtf_has_links_fonts_unicode_and_hidden_text():
    body = (
        rb"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Arial;}{\f1\fcharset204 Arial;}{\f2\fcharset128 Mincho;}}"
        rb"{\info{\author Nobody}}Caf\'e9 \{1<2\}\par{\f1\'c4\'e0}\par{\f2\'83A}\par\u8364?5 \u-10179?\u-8704?\par"
        rb'{\v filler}{\pict\bin3 }}}}{\field{\*\fldinst{HYPERLINK "%b"}}{\fldrslt{\b Sign in}}} now}' % URL.encode()
    )
    message = parse_message(w.msg({w.RTF: compressed_rtf.compress(body, compressed=False)}))
    assert message.text == "Café {1<2}\nДа\nア\n€5 😀\nSign in now"
    assert [(link.url, link.text) for link in message.content.links] == [(URL, "Sign in")]


def test_damaged_rtf_is_named_and_never_benign(scanner):
    report = scanner.scan(w.msg({w.SUBJECT: "Notes", w.RTF: compressed_rtf.compress(WRAPPED_HTML)[:-9]}))
    assert "body.rtf" in findings(report)["unread_content"]
    assert report.verdict != "benign"


@both_formats
@pytest.mark.parametrize(
    ("text", "codec", "codepages"),
    [
        ("Проверьте счёт", "cp1251", {w.MESSAGE_CODEPAGE: 1251, w.INTERNET_CODEPAGE: 65001}),
        ("Проверьте счёт", "cp1251", {w.INTERNET_CODEPAGE: 20866}),
        ("请验证您的账户", "gbk", {w.INTERNET_CODEPAGE: 936}),
        ("口座を確認", "cp932", {w.INTERNET_CODEPAGE: 50220}),
        ("Prüfen Sie 5 €", "cp1252", {}),
    ],
)
def test_code_pages(write, text, codec, codepages):
    value = w.Ansi(text.encode(codec) + b"\0")
    message = parse_message(write({w.SUBJECT: value, w.BODY: value, "files": [{w.NAME: value}], **codepages}))
    assert (message.text, message.content.attachments[0].name) == (f"{text}\n{text}", text)


def test_html_is_in_the_internet_code_page():
    stated = {w.MESSAGE_CODEPAGE: 1251, w.INTERNET_CODEPAGE: 20866}
    assert parse_message(w.msg({w.HTML: "<p>Счёт</p>".encode("koi8-r"), **stated})).text == "Счёт"


def test_transport_headers_are_kept_but_not_their_mime_structure():
    headers = (
        "Microsoft Mail Internet Headers Version 2.0\r\nFrom: Bank\r\n <a@bank.example>\r\n"
        "Reply-To: b@other.example\r\n"
        "Content-Type: application/ms-tnef;\r\n name=winmail.dat\r\nContent-Transfer-Encoding: base64\r\n\r\n"
    )
    message = parse_message(w.msg({**PHISH, w.HEADERS: headers}))
    assert (message.sender, message.header("reply-to")) == ("Bank <a@bank.example>", "b@other.example")
    assert LURE in message.text


def test_a_property_cannot_write_headers():
    message = parse_message(w.msg({**PHISH, w.SUBJECT: "Hi\r\nContent-Type: image/png\r\n\r\nrest"}))
    assert LURE in message.text


@pytest.mark.parametrize("write", [w.msg, pytest.param(w.pst, marks=needs_readpst)])
def test_an_exchange_sender_is_not_called_invalid(write, scanner, tmp_path):
    sender = {w.SENDER_NAME: "Reed, Sam", 0x0042: "Reed, Sam", w.SENDER_ADDRESS: "/O=CORP/CN=SREED"}
    (tmp_path / "mail").write_bytes(write({w.BODY: NOTE, **sender}))
    (report,) = scanner.scan_paths(tmp_path / "mail")
    assert (report.sender, report.findings) == ("Reed, Sam", ())


@pytest.mark.parametrize("write", [w.msg, w.tnef, pytest.param(w.pst, marks=needs_readpst)])
def test_reported_judges_the_nested_message(write, tmp_path):
    (tmp_path / "report").write_bytes(write(REPORT))
    (report,) = Scanner(reported=True).scan_paths(tmp_path / "report")
    assert report.text == f"Mailbox suspended\n{LURE}\nVerify"
    assert "attached message 1" in findings(report)["attached_message"]


@pytest.mark.parametrize(
    "media_type",
    ["application/vnd.ms-outlook", "application/octet-stream", "text/plain", "image/png", "text/rfc822-headers"],
)
def test_an_attached_msg_of_any_type_is_a_message_apart(media_type):
    outer = parse_message(mail(("file", media_type, w.msg(PHISH))))
    assert LURE in outer.content.attached[0].text
    assert LURE not in outer.text
    assert not outer.content.unread


def test_winmail_dat_is_part_of_its_mail():
    files = [{w.NAME: "tool.exe", w.DATA: b"MZ\0\0"}, {w.DISPLAY_NAME: "suspect", w.DATA: PHISH}]
    winmail = w.tnef({w.RTF: compressed_rtf.compress(WRAPPED_HTML), "files": files})
    message = parse_message(mail(("winmail.dat", "application/ms-tnef", winmail), body=""))
    assert message.text == f"Notes\n{LURE}\nVerify"
    assert [file.name for file in message.content.attachments] == ["winmail.dat", "tool.exe", "suspect"]
    assert unread(message) == ["attachment tool.exe"]
    assert message.content.attached[0].subject == "Mailbox suspended"


def test_a_clear_signed_msg_is_read_from_its_attachment():
    signed = f"Content-Type: multipart/signed; boundary=b\r\n\r\n--b\r\n\r\n{LURE}\r\n--b--\r\n".encode()
    message = parse_message(w.msg({w.CLASS: "IPM.Note.SMIME.MultipartSigned", "files": [{w.DATA: signed}]}))
    assert message.text == LURE


def test_a_word_file_is_not_taken_for_a_message():
    document = w.compound_file({"WordDocument": b"words"})
    assert parse_message(mail(("a.doc", "application/msword", document))).content.unread_messages == []


def test_a_looping_compound_file_is_refused(scanner):
    data = bytearray(w.msg({w.BODY: "x" * 3000}))
    struct.pack_into("<I", data, len(data) - 512, 0)  # the body's first sector follows itself
    struct.pack_into("<I", data, data.index("__substg1.0_1000".encode("utf-16-le")) + 120, 2**31 - 1)
    assert "damaged" in scanner.scan(bytes(data)).error
    outer = scanner.scan(mail(("a.msg", "application/octet-stream", bytes(data))))
    assert NOTE in outer.text
    assert "a.msg (it is damaged" in findings(outer)["unread_content"]


@both_formats
def test_nesting_is_bounded(write, scanner):
    message = PHISH
    for _ in range(45):
        message = {"files": [{w.DATA: message}]}
    assert "levels of nested parts" in scanner.scan(write(message)).error


@both_formats
def test_a_missing_extra_gives_the_install_command(write, scanner, monkeypatch):
    monkeypatch.setitem(sys.modules, "compressed_rtf", None)
    assert 'pip install ".[outlook]"' in scanner.scan(write(PHISH)).error
    outer = scanner.scan(mail(("file", "application/octet-stream", write(PHISH))))
    assert NOTE in outer.text
    assert 'pip install ".[outlook]"' in findings(outer)["unread_content"]


@needs_readpst
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_pst_in_order_leaving_nothing_behind(pack, scanner, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    notes = [{w.SUBJECT: f"Note {number}", w.BODY: NOTE} for number in range(10)]
    (path := tmp_path / "-box.pst").write_bytes(pack(w.pst(*notes, {w.RTF: compressed_rtf.compress(WRAPPED_HTML)})))
    reports = list(scanner.scan_paths(path))
    assert [report.subject for report in reports[:10]] == [f"Note {number}" for number in range(10)]
    assert (reports[10].source, reports[10].links) == (f"{path}#11", (URL,))
    assert not list(scratch.iterdir())


@needs_readpst
@pytest.mark.parametrize("length", [600, -100])
def test_a_cut_pst_is_an_error(length, scanner, tmp_path):
    (tmp_path / "box.pst").write_bytes(w.pst(PHISH, PHISH)[:length])
    assert "PST file" in list(scanner.scan_paths(tmp_path / "box.pst"))[-1].error


@needs_readpst
def test_a_damaged_item_in_a_pst_is_an_error(scanner, tmp_path):
    before, _, after = w.pst(PHISH, PHISH).rpartition(b"\xec\xbc")  # the signature of the last mail's properties
    (tmp_path / "box.pst").write_bytes(before + b"\0\0" + after)
    whole, damaged = scanner.scan_paths(tmp_path / "box.pst")
    assert LURE in whole.text
    assert "1 of its items" in damaged.error


def test_pst_without_readpst_gives_the_install_command(scanner, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "box.pst").write_bytes(w.pst(PHISH))
    assert "apt install pst-utils" in next(scanner.scan_paths(tmp_path / "box.pst")).error


@both_formats
@quick
@given(st.lists(st.tuples(st.floats(0, 1, exclude_max=True), st.integers(0, 255)), min_size=1, max_size=8))
def test_corrupt_files_are_read_or_refused(write, changes):
    data = bytearray(write(REPORT))
    for place, value in changes:
        data[int(place * len(data))] = value
    with pytest.MonkeyPatch.context() as patch, suppress(UnreadableError):
        patch.setattr(sandbox, "SECONDS", 0.5)
        assert isinstance(parse_message(bytes(data)).text, str)


@quick
@given(st.text(st.characters(categories=("L", "N", "P", "S")), min_size=1))
def test_any_text_survives_rtf_escapes(text):
    units = struct.iter_unpack("<h", text.encode("utf-16-le"))
    assert html.unescape(rtf.to_html(b"{\\rtf1 %b}" % b"".join(b"\\u%d?" % unit for unit in units))) == text
