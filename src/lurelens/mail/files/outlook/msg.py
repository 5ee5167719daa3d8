"""Outlook's .msg files ([MS-OXMSG]). Runs in the sandbox."""

import io
import re
import struct

import olefile

from lurelens.errors import UnreadableError
from lurelens.mail import limits
from lurelens.mail.files.outlook.mapi import INTEGER, MapiObject, Tag, write_mime

_STREAM_NAME = re.compile(r"__substg1\.0_([\dA-F]{4})([\dA-F]{4})", re.I)
_FIXED_PROPERTIES = "__properties_version1.0"
_FIXED_PROPERTY = struct.Struct("<HH4x8s")
_WANTED = frozenset(Tag)
# The bytes before the first fixed-size property.
_TOP_HEADER, _EMBEDDED_HEADER, _ATTACHMENT_HEADER = 32, 24, 8


def to_mime(data: bytes) -> bytes:
    with olefile.OleFileIO(io.BytesIO(data)) as file:
        if not file.exists(_FIXED_PROPERTIES):
            raise UnreadableError("not an Outlook message")
        return write_mime(_Reader(file, len(data)).read(file.root, [], _TOP_HEADER))


class _Reader:
    def __init__(self, file: olefile.OleFileIO, size: int) -> None:
        self.file = file
        self.bytes_left = size

    def read(self, storage: "olefile.olefile.OleDirectoryEntry", path: list[str], header_size: int) -> MapiObject:
        limits.enforce(len(path) // 2, limits.NESTING, "levels of nested parts")
        found = MapiObject()
        for entry in storage.kids:
            place = [*path, entry.name]
            name = _STREAM_NAME.fullmatch(entry.name)
            if entry.entry_type == olefile.STGTY_STORAGE:
                if entry.name.lower().startswith("__attach_version1.0_"):
                    found.attachments.append(self.read(entry, place, _ATTACHMENT_HEADER))
                    limits.enforce(len(found.attachments), limits.PARTS, "attachments")
                elif name and int(name[1], 16) == Tag.ATTACH_DATA and _FIXED_PROPERTIES in entry.kids_dict:
                    found.embedded = self.read(entry, place, _EMBEDDED_HEADER)
            elif entry.name.lower() == _FIXED_PROPERTIES:
                table = self._stream(place, entry.size)[header_size:]
                for kind, tag, value in _FIXED_PROPERTY.iter_unpack(table[: len(table) // 16 * 16]):
                    if kind == INTEGER:
                        found.set(tag, kind, value)
            elif name and int(name[1], 16) in _WANTED:
                found.set(int(name[1], 16), int(name[2], 16), self._stream(place, entry.size))
        return found

    def _stream(self, place: list[str], size: int) -> bytes:
        """Streams that loop or overlap would unpack to more than the file holds; a cut one would lose text unseen."""
        self.bytes_left -= size
        if self.bytes_left < 0 or len(data := self.file.openstream(place).read()) < size:
            raise UnreadableError("it is damaged: it holds less than it declares")
        return data
