"""Compound files: .doc, .xls and .ppt, objects embedded in documents, and every locked Office file."""

import io
import re
import struct
from collections.abc import Iterator
from itertools import islice

import olefile

from lurelens.errors import LockedError
from lurelens.mail.files.office.fields import read_fields
from lurelens.mail.files.office.package import PICTURES
from lurelens.mail.files.office.sheets import read_sheets
from lurelens.mail.files.opened import CHARACTERS, LOCKED, Inner, Opened
from lurelens.mail.unread import Cause

_INSTALLERS = ("000C1084-", "000C1086-")  # the class of an .msi and of an .msp
_WIDE_URL = re.compile(rb"h\0t\0t\0p\0(?:s\0)?:\0/\0/\0(?:[!-~]\0){4,2000}")
_PICTURE = re.compile(rb"\x89PNG\r\n\x1a\n.*?IEND....|\xff\xd8\xff[\xe0\xe1].*?\xff\xda.*?\xff\xd9", re.S)
_FIELD_INSTRUCTION = re.compile("\x13[^\x13-\x15]*+")
_WORD_MARKS = dict.fromkeys(range(32), " ") | dict.fromkeys(b"\r\x07\x0c", "\n\n")
_WORD_LOCKED, _WORD_SECOND_TABLE, _WORD_8_BIT = 0x100, 0x200, 1 << 30
_EXCEL_LOCKED = b"\x2f\0"
_SLIDE_TEXT = {4000: "utf-16-le", 4008: "latin-1"}
_SLIDE_MASTER, _SLIDE_MACROS = 1016, 1024


def read_compound(data: bytes) -> bytes:
    opened = Opened()
    with olefile.OleFileIO(io.BytesIO(data)) as file:
        if file.exists("EncryptedPackage") or file.exists("EncryptedSummary"):
            raise LockedError(LOCKED)
        for path in file.listdir():
            if path[-1].upper() == "_VBA_PROJECT":
                opened.hazards.append("has macros")
            elif path[-1].lower() == "\x01ole10native":
                opened.add_file(_packaged(file.openstream(path).read()))
            elif path[-1].lower() in ("package", "contents"):
                opened.add_file(Inner(path[-1], file.openstream(path).read()))
        if file.root.clsid.startswith(_INSTALLERS):
            opened.hazards.append("is a program")
        try:
            _read_document(file, data, opened)
        except Exception:
            if not opened.hazards:  # they say more than the damage
                raise
    return opened.to_bytes()


def _read_document(file: olefile.OleFileIO, data: bytes, opened: Opened) -> None:
    def stream(name: str) -> bytes:
        return file.openstream(name).read() if file.exists(name) else b""

    if main := stream("WordDocument"):
        flags = int.from_bytes(main[10:12], "little")
        if flags & _WORD_LOCKED:
            raise LockedError(LOCKED)
        text = "".join(_word_pieces(main, stream("1Table" if flags & _WORD_SECOND_TABLE else "0Table")))
        read_fields(text, opened)
        opened.add_text(_FIELD_INSTRUCTION.sub("", text).translate(_WORD_MARKS))
    elif main := stream("Workbook") or stream("Book"):
        if main.startswith(_EXCEL_LOCKED, 4 + int.from_bytes(main[2:4], "little")):  # the second record
            raise LockedError(LOCKED)
        read_sheets(data, opened)
    elif main := stream("PowerPoint Document"):
        _read_slides(main, opened)
    elif not (opened.files or file.exists("Equation Native")):
        opened.leave_out(Cause.UNKNOWN_KIND, "it is of an unknown kind")
    if not file.exists("WordDocument"):
        opened.urls += (url.decode("utf-16-le") for url in _WIDE_URL.findall(main))
    for number, picture in enumerate(islice(_PICTURE.finditer(stream("Data") + stream("Pictures") + main), PICTURES)):
        opened.add_file(Inner(f"picture {number + 1}", picture[0], is_shown=True))


def _word_pieces(document: bytes, table: bytes) -> Iterator[str]:
    """By the piece table of [MS-DOC] 2.4.1."""
    (place,) = struct.unpack_from("<I", document, 0x1A2)
    while table[place] == 1:  # formatting
        place += 3 + struct.unpack_from("<H", table, place + 1)[0]
    count = (struct.unpack_from("<I", table, place + 1)[0] - 4) // 12
    starts = struct.unpack_from(f"<{count + 1}I", table, place + 5)
    for number in range(count):
        (offset,) = struct.unpack_from("<I", table, place + 5 + 4 * (count + 1) + 8 * number + 2)
        length = max(0, min(starts[number + 1], 2 * CHARACTERS) - starts[number])
        if offset & _WORD_8_BIT:
            start = (offset - _WORD_8_BIT) // 2
            yield document[start : start + length].decode("cp1252", "replace")
        else:
            yield document[offset : offset + 2 * length].decode("utf-16-le", "replace")


def _read_slides(records: bytes, opened: Opened) -> None:
    """By [MS-PPT] 2.3.1. A container's records follow its header, so one pass meets them all."""
    place = 0
    while place + 8 <= len(records):
        version, kind, size = struct.unpack_from("<HHI", records, place)
        place += 8
        if version & 15 == 15 and kind != _SLIDE_MASTER:
            continue
        if kind in _SLIDE_TEXT:
            text = records[place : place + size].decode(_SLIDE_TEXT[kind], "replace")
            opened.add_text(text.translate(_WORD_MARKS) + "\n\n")
        elif kind == _SLIDE_MACROS and records.startswith(b"\1", place + 4):
            opened.hazards.append("has macros")
        place += size


def _packaged(stream: bytes) -> Inner:
    """A file that was dropped into a document: its label, its path, a temporary path, and its bytes."""
    try:
        label, path, rest = stream[6:].split(b"\0", 2)
        start = 8 + struct.unpack_from("<I", rest, 4)[0]
        (size,) = struct.unpack_from("<I", rest, start)
    except (ValueError, struct.error):  # another program's object, such as a Paint picture
        return Inner("an object", stream[4:])
    return Inner((path.rpartition(b"\\")[2] or label).decode("latin-1"), rest[start + 4 : start + 4 + size])
