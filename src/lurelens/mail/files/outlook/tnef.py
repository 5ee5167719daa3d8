"""winmail.dat ([MS-OXTNEF]). Runs in the sandbox.

The one library for it trims zero bytes off binary values, and drops all properties after a string it cannot decode.
"""

from lurelens.errors import UnreadableError
from lurelens.mail import limits
from lurelens.mail.files.outlook.mapi import (
    BINARY,
    INTEGER,
    OBJECT,
    TEXT_8_BIT,
    TEXT_UTF_16,
    MapiObject,
    Tag,
    write_mime,
)

_ATTACHMENT_LEVEL = 2
_NEW_ATTACHMENT = 0x9002
_PROPERTY_LISTS = (0x9003, 0x9005)
# Older attributes that stand for a property.
_ATTRIBUTES = {
    0x8004: (Tag.SUBJECT, TEXT_8_BIT),
    0x800C: (Tag.BODY, TEXT_8_BIT),
    0x800F: (Tag.ATTACH_DATA, BINARY),
    0x8010: (Tag.ATTACH_SHORT_NAME, TEXT_8_BIT),
    0x9007: (Tag.MESSAGE_CODEPAGE, INTEGER),
}
_VALUE_BYTES = {0x05: 8, 0x06: 8, 0x07: 8, 0x14: 8, 0x40: 8, 0x48: 16}  # the other fixed-size kinds take 4
_MULTIPLE = 0x1000
_FIRST_NAMED_TAG = 0x8000
_MESSAGE_INTERFACE = bytes.fromhex("0703020000000000c000000000000046")
_SMALLEST_ATTRIBUTE = 10


def to_mime(data: bytes) -> bytes:
    return write_mime(_read_message(data, 0))


class _Cursor:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.offset = 0

    def take(self, size: int) -> bytes:
        self.offset += size
        if self.offset > len(self.data):
            raise UnreadableError("it is damaged: it is cut short")
        return self.data[self.offset - size : self.offset]

    def number(self, size: int = 4) -> int:
        return int.from_bytes(self.take(size), "little")

    def counted(self) -> bytes:
        value = self.take(self.number())
        self.offset += -len(value) % 4
        return value


def _read_message(data: bytes, depth: int) -> MapiObject:
    limits.enforce(depth, limits.NESTING, "levels of nested parts")
    message = MapiObject()
    cursor = _Cursor(data)
    cursor.take(6)  # the signature and a key
    while cursor.offset + _SMALLEST_ATTRIBUTE <= len(data):
        level, attribute = cursor.number(1), cursor.number() & 0xFFFF
        value = cursor.take(cursor.number())
        cursor.offset += 2  # a checksum, which some writers leave off the last attribute
        if attribute == _NEW_ATTACHMENT or (level == _ATTACHMENT_LEVEL and not message.attachments):
            message.attachments.append(MapiObject())
            limits.enforce(len(message.attachments), limits.PARTS, "attachments")
        owner = message.attachments[-1] if level == _ATTACHMENT_LEVEL else message
        if attribute in _PROPERTY_LISTS:
            _read_properties(_Cursor(value), owner, depth)
        elif attribute in _ATTRIBUTES:
            owner.set(*_ATTRIBUTES[attribute], value)
    return message


def _read_properties(cursor: _Cursor, owner: MapiObject, depth: int) -> None:
    for _ in range(cursor.number()):
        kind, tag = cursor.number(2), cursor.number(2)
        if tag >= _FIRST_NAMED_TAG:  # skip its GUID, and its name or number
            cursor.take(16)
            if cursor.number():
                cursor.counted()
            else:
                cursor.take(4)
        single = kind & ~_MULTIPLE
        is_counted = single in (TEXT_8_BIT, TEXT_UTF_16, BINARY, OBJECT)
        for _ in range(cursor.number() if is_counted or kind & _MULTIPLE else 1):
            value = cursor.counted() if is_counted else cursor.take(_VALUE_BYTES.get(single, 4))
            if kind == OBJECT and value.startswith(_MESSAGE_INTERFACE):
                owner.embedded = _read_message(value[16:], depth + 1)
            else:
                owner.set(tag, kind, value[16:] if kind == OBJECT else value)
