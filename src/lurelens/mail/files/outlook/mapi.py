"""A message as Outlook holds it, a set of numbered properties, and the MIME message that says the same."""

import base64
import mimetypes
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from email.utils import quote as quote_name
from enum import IntEnum
from urllib.parse import quote

from lurelens.errors import UnreadableError
from lurelens.mail.files.outlook import codepages, rtf

INTEGER, OBJECT, TEXT_8_BIT, TEXT_UTF_16, BINARY = 0x0003, 0x000D, 0x001E, 0x001F, 0x0102

_HEADER = re.compile(r"^([!-9;-~]+):.*(?:\n[ \t].*)*", re.M)
_MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+", re.A)
_KNOWN_TYPES = mimetypes.MimeTypes()  # Python's own table, the same on every machine


class Tag(IntEnum):
    MESSAGE_CLASS = 0x001A
    SUBJECT = 0x0037
    AUTHOR_NAME = 0x0042
    AUTHOR_ADDRESS = 0x0065
    TRANSPORT_HEADERS = 0x007D
    SENDER_NAME = 0x0C1A
    SENDER_ADDRESS = 0x0C1F
    DISPLAY_TO = 0x0E04
    BODY = 0x1000
    RTF = 0x1009
    HTML = 0x1013
    IN_REPLY_TO = 0x1042
    DISPLAY_NAME = 0x3001
    ATTACH_DATA = 0x3701
    ATTACH_SHORT_NAME = 0x3704
    ATTACH_NAME = 0x3707
    ATTACH_MEDIA_TYPE = 0x370E
    INTERNET_CODEPAGE = 0x3FDE
    MESSAGE_CODEPAGE = 0x3FFD
    SENDER_SMTP_ADDRESS = 0x5D01
    AUTHOR_SMTP_ADDRESS = 0x5D02


# Where only the Internet code page is stated, 8-bit properties are in the Windows page for the same script.
_WINDOWS_CODEPAGE = {
    20866: 1251, 21866: 1251, 28595: 1251, 28592: 1250, 28594: 1257, 28596: 1256, 28597: 1253, 28598: 1255,
    38598: 1255, 50220: 932, 50221: 932, 50222: 932, 51932: 932,
}  # fmt: skip


@dataclass
class MapiObject:
    """A message or an attachment. A `bytes` property is binary, or text in the message's code page."""

    properties: dict[int, str | bytes | int] = field(default_factory=dict)
    attachments: list["MapiObject"] = field(default_factory=list)
    embedded: "MapiObject | None" = None  # the message that this attachment is

    def set(self, tag: int, kind: int, value: bytes) -> None:
        if kind == TEXT_UTF_16:
            self.properties[tag] = value.decode("utf-16-le", "replace")
        elif kind == INTEGER:
            self.properties[tag] = int.from_bytes(value[:4], "little")
        elif kind in (TEXT_8_BIT, BINARY, OBJECT):
            self.properties[tag] = value

    def text(self, codepage: int, *tags: int) -> str:
        """The first of these properties that is filled."""
        for tag in tags:
            value = self.properties.get(tag)
            text = codepages.decode(value, codepage) if isinstance(value, bytes) else value
            if isinstance(text, str) and (text := text.replace("\0", "")):
                return text
        return ""

    def number(self, tag: int) -> int:
        return value if isinstance(value := self.properties.get(tag), int) else 0

    def binary(self, tag: int) -> bytes:
        return value if isinstance(value := self.properties.get(tag), bytes) else b""


def write_mime(message: MapiObject) -> bytes:
    internet = message.number(Tag.INTERNET_CODEPAGE)
    codepage = message.number(Tag.MESSAGE_CODEPAGE) or _WINDOWS_CODEPAGE.get(internet, internet)
    head = "".join(f"{header}\n" for header in _headers(message, codepage)).encode()
    if "SMIME.MULTIPARTSIGNED" in message.text(codepage, Tag.MESSAGE_CLASS).upper() and len(message.attachments) == 1:
        # The attachment is the signed message as it was sent.
        signed = message.attachments[0].binary(Tag.ATTACH_DATA)
        if signed[:13].lower().startswith((b"content-type:", b"mime-version:")):
            return head + signed
    parts = [*_body(message, codepage), *(_attachment(file, codepage) for file in message.attachments)]
    # Parts are in base64, which has no dash, so the boundary cannot occur in them.
    pieces = [head, b"MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=part\n"]
    return b"".join([*pieces, *(b"\n--part\n" + part for part in parts or [b"\n"]), b"\n--part--\n"])


def _headers(message: MapiObject, codepage: int) -> Iterator[str]:
    """Those that the mail arrived with, if it kept them. Outlook shows the subject property, so that comes first."""

    def line(*tags: int) -> str:
        return " ".join(message.text(codepage, *tags).splitlines())

    transport = re.sub(r"\r\n?", "\n", message.text(codepage, Tag.TRANSPORT_HEADERS)).strip().partition("\n\n")[0]
    kept = [header for header in _HEADER.finditer(transport) if not header[1].lower().startswith(("content-", "mime-"))]
    if subject := line(Tag.SUBJECT):
        yield f"Subject: {subject}"
    yield from (header[0] for header in kept)
    name = line(Tag.AUTHOR_NAME, Tag.SENDER_NAME)
    # Inside Exchange, an address is a directory path, which says nothing about a domain.
    addresses = map(line, (Tag.AUTHOR_SMTP_ADDRESS, Tag.AUTHOR_ADDRESS, Tag.SENDER_SMTP_ADDRESS, Tag.SENDER_ADDRESS))
    address = next((address for address in addresses if "@" in address and address[0] != "/"), "")
    shown_name = f'"{quote_name(name)}"' if re.search(r'[][()<>@,;:\\"]', name) else name
    rebuilt = {
        "From": f"{shown_name} <{address}>" if address else name,
        "To": line(Tag.DISPLAY_TO),
        "In-Reply-To": line(Tag.IN_REPLY_TO),
    }
    names = {header[1].lower() for header in kept}
    yield from (f"{name}: {value}" for name, value in rebuilt.items() if value and name.lower() not in names)


def _body(message: MapiObject, codepage: int) -> Iterator[bytes]:
    plain = message.text(codepage, Tag.BODY)
    page = message.text(message.number(Tag.INTERNET_CODEPAGE) or codepage, Tag.HTML)
    if not page and (compressed := message.binary(Tag.RTF)):
        try:
            page = rtf.to_html(rtf.decompress(compressed))
        except UnreadableError:  # listed, and so named as unread
            yield _part("application/octet-stream", compressed, "body.rtf")
    forms = [
        _part(f"text/{kind}; charset=utf-8", text.encode()) for kind, text in (("plain", plain), ("html", page)) if text
    ]
    if forms:
        head = b"Content-Type: multipart/alternative; boundary=form\n"
        yield b"".join([head, *(b"\n--form\n" + form for form in forms), b"\n--form--\n"])


def _attachment(file: MapiObject, codepage: int) -> bytes:
    name = file.text(codepage, Tag.ATTACH_NAME, Tag.ATTACH_SHORT_NAME, Tag.DISPLAY_NAME)
    if file.embedded:
        return _part("message/rfc822", write_mime(file.embedded), name)
    stated = _MEDIA_TYPE.match(file.text(codepage, Tag.ATTACH_MEDIA_TYPE)[:200])
    is_usable = stated and not stated[0].lower().startswith("multipart/")
    media_type = stated[0] if stated and is_usable else _KNOWN_TYPES.guess_type(f"x{name[-20:]}")[0]
    return _part(media_type or "application/octet-stream", file.binary(Tag.ATTACH_DATA), name)


def _part(media_type: str, data: bytes, name: str | None = None) -> bytes:
    head = f"Content-Type: {media_type}\nContent-Transfer-Encoding: base64\n"
    if name is not None:
        head += f"Content-Disposition: attachment; filename*=utf-8''{quote(name[-500:], safe='')}\n"
    return f"{head}\n".encode() + base64.encodebytes(data)
