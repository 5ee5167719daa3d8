import bz2
import gzip
import hashlib
import io
import lzma
import struct
import sys
import tarfile
import zipfile
import zlib

import py7zr
import pytest
import pyzipper
from hypothesis import given, settings
from hypothesis import strategies as st
from input_mail import LURE, NOTE, URL, carrying, findings, mail, pdf, pdf_text, unread, zipped

from lurelens import Scanner
from lurelens.mail.files.opened import INNER_FILES, UNPACKED_BYTES, Inner, Opened
from lurelens.mail.files.passwords import likely_passwords
from lurelens.mail.limits import Budget
from lurelens.mail.mime.carried import WRAPPINGS
from lurelens.mail.parse import parse_message
from lurelens.mail.unread import Cause

PROGRAM = b"MZ\x90\0" + bytes(100)  # only the first bytes of one
# Info-ZIP: zip -P Rain42 a.zip note.txt
OLD_LOCK = bytes.fromhex(
    "504b03040a00090000004f6e245eb5339b641b0000000f000000080000006e6f74652e747874fda04b405ce6d2d47e738e96fa6e3d5ad971"
    "4a649823411d76be6a504b0708b5339b641b0000000f000000504b01021e030a00090000004f6e245eb5339b641b0000000f000000080000"
    "000000000001000000a481000000006e6f74652e747874504b0506000000000100010036000000510000000000"
)


def tar(files):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return file.getvalue()


def seven(files, **options):
    file = io.BytesIO()
    with py7zr.SevenZipFile(file, "w", **options) as archive:
        for name, data in files.items():
            archive.writestr(data, name)
    return file.getvalue()


def aes(files, password):
    file = io.BytesIO()
    with pyzipper.AESZipFile(file, "w", pyzipper.ZIP_DEFLATED, encryption=pyzipper.WZ_AES) as archive:
        archive.setpassword(password.encode())
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def rar(files, method=0x30, flags=0):
    """RAR 4. Method 0x30 only stores."""

    def block(kind, flags, fields):
        header = struct.pack("<BHH", kind, flags, 7 + len(fields)) + fields
        return struct.pack("<H", zlib.crc32(header) & 0xFFFF) + header

    archive = b"Rar!\x1a\x07\0" + block(0x73, 0, bytes(6))
    for name, data in files.items():
        fields = struct.pack("<IIBIIBBHI", len(data), len(data), 2, zlib.crc32(data), 0, 29, method, len(name), 32)
        archive += block(0x74, 0x8000 | flags, fields + name.encode()) + data
    return archive + block(0x7B, 0, b"")


PACKERS = {
    "zip": zipped,
    "tar": tar,
    "tar.gz": lambda files: gzip.compress(tar(files)),
    "tar.bz2": lambda files: bz2.compress(tar(files)),
    "tar.xz": lambda files: lzma.compress(tar(files)),
    "7z": seven,
    "rar": rar,
    "zip.zip": lambda files: zipped({"inner.zip": zipped(files)}),
}


@pytest.mark.parametrize("suffix", PACKERS)
def test_the_files_in_an_archive_are_read_and_listed(suffix):
    files = {"docs/a.txt": f"{LURE} {URL}".encode(), "b.pdf": pdf(pdf_text("Second file"))}
    message = parse_message(carrying(f"a.{suffix}", PACKERS[suffix](files)))
    assert message.text == f"Notes\n{NOTE}\n{LURE} {URL}\nSecond file"
    assert ([link.url for link in message.content.links], unread(message)) == ([URL], [])
    listed = {file.name: file.sha256 for file in message.content.attachments}
    assert listed["docs/a.txt"] == hashlib.sha256(files["docs/a.txt"]).hexdigest()


@pytest.mark.parametrize("suffix", PACKERS)
@pytest.mark.parametrize(("name", "data"), [("notes.pdf.exe", b"inert"), ("notes.pdf", PROGRAM)])
def test_a_program_in_an_archive_is_found_whatever_the_archive_is_called(suffix, name, data, scanner):
    report = scanner.scan(carrying("notes.dat", PACKERS[suffix]({name: data})))
    assert findings(report)["risky_attachment"].startswith(f"{name} in ")
    assert report.flagged


@pytest.mark.parametrize(
    "archive",
    [
        rar({"a.lnk": b"x"}, method=0x33),
        rar({"a.lnk": b"x"}, flags=4),
        aes({"a.lnk": b"x"}, "not in the mail"),
        zipped({"a.lnk": b"x"}, zipfile.ZIP_BZIP2),
        b"\x89PNG" + zipped({"a.lnk": b"x"}),
        zipped({"[Content_Types].xml": b"<Types/>", "a.lnk": b"x"}),
        b"\x1f\x8b\x08\x08" + bytes(6) + b"a.lnk\0" + gzip.compress(b"x")[10:],
    ],
    ids=["packed rar", "locked rar", "locked zip", "bzip2 zip", "after a picture", "posing as a document", "gzip"],
)
def test_the_name_of_a_file_is_enough(archive):
    hazards = parse_message(carrying("a.zip", archive)).content.carried.hazards
    assert hazards == ["a.lnk in attachment a.zip is a shortcut"]


def test_mail_in_an_archive_is_attached_mail():
    archive = zipped({"one.eml": mail(subject="One"), "two.EML": mail(subject="Two"), "cut.msg": b"\0\1"})
    content = parse_message(carrying("reports.zip", archive)).content
    assert [message.subject for message in content.attached] == ["One", "Two"]
    assert content.unread_messages == ["cut.msg in attachment reports.zip"]
    assert Scanner(reported=True).scan(carrying("a.zip", zipped({"a.eml": mail(subject="One")}))).subject == "One"


@pytest.mark.parametrize(
    "lock",
    [
        lambda files: OLD_LOCK,
        lambda files: aes(files, "Rain42"),
        lambda files: seven(files, password="Rain42"),
        lambda files: seven(files, password="Rain42", header_encryption=True),
    ],
    ids=["zip", "aes zip", "7z", "7z with locked names"],
)
def test_a_locked_archive_opens_with_the_password_in_the_mail(lock, scanner):
    archive = lock({"note.txt": b"Inside the lock"})
    opened = scanner.scan(carrying("a", archive, body=f'{NOTE} The password is "Rain42".'))
    assert opened.text.endswith("Inside the lock")
    assert "password in the mail" in findings(opened)["risky_attachment"]
    closed = parse_message(carrying("a", archive, body="Hi"))
    assert [one.cause for one in closed.content.unread] == [Cause.LOCKED]


@pytest.mark.parametrize(
    ("text", "password"),
    [
        ("Invoice 20931 of 2026. Das Kennwort lautet: sommer. Danke", "sommer"),
        ("請求書をお送りします。パスワードは8h2Kです。", "8h2K"),
        ("Пароль к архиву (1234)", "1234"),
        ("pw=Ab3$x", "Ab3$x"),
    ],
)
def test_the_password_is_among_the_first_guesses(text, password):
    assert password in likely_passwords(f"{NOTE * 30} {text} {NOTE * 30}")[:4]


def test_without_the_extra_a_locked_zip_is_still_locked(scanner, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyzipper", None)
    report = scanner.scan(carrying("a.zip", aes({"a.txt": b"x"}, "Rain42"), body=f"{NOTE} Password: Rain42"))
    assert {"missing_extra", "unread_attachment"} <= set(findings(report))


def test_one_damaged_file_does_not_hide_the_next():
    archive = zipped({"a.txt": b"first", "b.txt": LURE.encode()}, zipfile.ZIP_STORED).replace(b"first", b"f1rst")
    message = parse_message(carrying("a.zip", archive))
    assert (message.text.endswith(LURE), unread(message)) == (True, ["a.txt in attachment a.zip (it is damaged)"])


def nested(levels, width):
    archive = zipped({"a.txt": b"Deep"})
    for _ in range(levels - 1):
        archive = zipped({f"{number}.zip": archive for number in range(width)})
    return archive


def overlapping(entries):
    """Every entry of the directory names the same 10 MB."""
    archive = zipped({"a.bin": bytes(10_000_000)})
    start, end = archive.index(b"PK\1\2"), archive.index(b"PK\5\6")
    closing = struct.pack("<4s4xHHIIH", b"PK\5\6", entries, entries, (end - start) * entries, start, 0)
    return archive[:start] + archive[start:end] * entries + closing


BOMBS = {
    "deep": lambda: nested(30, 1),
    "deep and wide": lambda: nested(5, 16),
    "wide": lambda: zipped({f"{number}.txt": b"" for number in range(INNER_FILES + 1)}),
    "very wide": lambda: overlapping(60_000),
    "overlapping": lambda: overlapping(900),
    "zip": lambda: zipped({"a.txt": bytes(UNPACKED_BYTES + 1)}),
    "gzip": lambda: gzip.compress(bytes(10_000_000)) * 500,
    "bzip2": lambda: bz2.compress(bytes(10_000_000)) * 5_000,
    "xz": lambda: lzma.compress(bytes(10_000_000), preset=0) * 500,
    "7z": lambda: seven({"a.txt": bytes(UNPACKED_BYTES + 1)}, filters=[{"id": py7zr.FILTER_LZMA2, "preset": 0}]),
    "many large": lambda: zipped(dict.fromkeys(map(str, range(200)), gzip.compress(bytes(40_000_000)))),
    "document": lambda: zipped({"[Content_Types].xml": b"<a/>", "word/document.xml": b"<a>" * 5_000_000}),
}


@pytest.mark.parametrize("bomb", BOMBS)
def test_a_bomb_meets_a_limit_of_size_and_not_that_of_time(bomb):
    budget = Budget()
    message = parse_message(carrying("a", BOMBS[bomb]()), budget)
    reasons = [one.detail for one in message.content.unread if one.cause is Cause.DAMAGED]
    assert reasons
    assert [
        reason for reason in reasons if "over the limit" not in reason or "second" in reason or "memory" in reason
    ] == []
    assert NOTE in message.text


def test_nesting_up_to_the_limit_is_read():
    assert parse_message(carrying("a.zip", nested(WRAPPINGS, 1))).text.endswith("Deep")


def test_a_padded_program_is_known_by_its_start():
    archive = zipped({"a.pdf": PROGRAM + bytes(UNPACKED_BYTES)})
    assert parse_message(carrying("a.zip", archive)).content.carried.hazards == [
        "a.pdf in attachment a.zip is a program"
    ]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.sampled_from(list(PACKERS)), st.integers(0, 400), st.binary(min_size=1, max_size=4))
def test_a_changed_archive_never_stops_the_mail(suffix, place, change):
    archive = bytearray(PACKERS[suffix]({"a.txt": LURE.encode()}))
    place %= len(archive)
    archive[place : place + len(change)] = change
    assert NOTE in parse_message(carrying("a", bytes(archive))).text


@settings(max_examples=50, derandomize=True)
@given(st.text(), st.lists(st.builds(Inner, st.text(), st.binary(), st.text(), st.booleans())))
def test_what_was_opened_comes_back_whole(text, files):
    opened = Opened(text=text, files=files, left_out={"it": Cause.LOCKED})
    assert Opened.from_bytes(opened.to_bytes()) == opened
