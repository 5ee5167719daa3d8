"""Telling what a file is. Its first bytes count for more than its name and type, which the sender chose."""

import re
from typing import NamedTuple

from lurelens.mail.limits import Budget

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_TNEF = b"\x78\x9f\x3e\x22"
OUTLOOK_SIGNATURES = (_COMPOUND_FILE, _TNEF)

_MSG_PROPERTIES = "__properties_version1.0".encode("utf-16-le")  # Word and Excel files are compound files too
_IMAGE = re.compile(
    rb"(?P<png>\x89PNG)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<bmp>BM.{4}\0{4})|(?P<webp>RIFF.{4}WEBP)"
    rb"|(?P<tiff>II\*\0|MM\0\*)",
    re.S,
)
_SIGNED_DATA = bytes.fromhex("06092a864886f70d010702")  # the object identifier
_MAIL = re.compile(
    rb"(?:received|return-path|delivered-to|mime-version|message-id|from): [^\n]*\n(?:[ \t]|[\w-]+:)", re.I
)
_PDF = re.compile(rb"\s*+%PDF-\d")
_CALENDAR = re.compile(rb"(?:\xef\xbb\xbf)?\s*+BEGIN:VCALENDAR", re.I)
_OTHER_FORMAT = re.compile(rb"PK\x03\x04|\x1f\x8b|Rar!\x1a|7z\xbc\xaf|BZh\d1AY|%!PS|\x7fELF")
_TEXT_BYTES = bytes((*b"\t\n\v\f\r\x0e\x0f\x1a\x1b", *range(32, 127), *range(128, 256)))

_BY_TYPE = {
    "message/rfc822": "mail",
    "message/global": "mail",
    "application/pkcs7-mime": "encrypted",
    "application/x-pkcs7-mime": "encrypted",
    "application/pgp-encrypted": "encrypted",
    "application/x-microsoft-rpmsg-message": "encrypted",
    "application/pgp-signature": "signature",
    "application/pkcs7-signature": "signature",
    "application/x-pkcs7-signature": "signature",
    "text/html": "html",
    "application/xhtml+xml": "html",
    "image/svg+xml": "html",
    "text/calendar": "calendar",
    "application/ics": "calendar",
    "text/plain": "text",
}
_BY_SUFFIX = {
    "eml": "mail",
    "p7m": "encrypted",
    "rpmsg": "encrypted",
    **dict.fromkeys(("html", "htm", "shtml", "shtm", "xhtml", "xht", "svg"), "html"),
    **dict.fromkeys(("ics", "vcs"), "calendar"),
    "txt": "text",
}


class File(NamedTuple):
    label: str  # what to call it in a finding
    format: str
    data: bytes
    depth: int
    name: str = ""
    charset: str | None = None


def outlook_format(data: bytes) -> str:
    if data.startswith(_TNEF):
        return "tnef"
    return "msg" if data.startswith(_COMPOUND_FILE) and _MSG_PROPERTIES in data else ""


def file_format(name: str, media_type: str, data: bytes) -> str:
    """Empty for a format that is not read."""
    if outlook := outlook_format(data):
        return outlook
    by_type = _BY_TYPE.get(media_type, "")
    declared = by_type if by_type == "mail" else _BY_SUFFIX.get(name.rstrip(". ").rpartition(".")[2].lower(), by_type)
    if declared == "encrypted" and _SIGNED_DATA in data[:32]:
        return "signed"
    if declared in ("mail", "html"):  # opened as that, whatever they begin with
        return declared
    if _IMAGE.match(data):
        return "image"
    if b"%PDF-" in data[:1024]:
        return "pdf"
    if data.startswith(b"{\\rt"):
        return "rtf"
    return declared or ("mail" if _MAIL.match(data) else "")


def lone_file_type(data: bytes) -> str:
    """The media type of a document or picture that was given in place of a mail; empty for anything else."""
    if _PDF.match(data):
        return "application/pdf"
    if (image := _IMAGE.match(data)) and is_binary(data):
        return f"image/{image.lastgroup}"
    if data.startswith(b"{\\rtf"):
        return "application/rtf"
    return "text/calendar" if _CALENDAR.match(data) else ""


def is_binary(data: bytes) -> bool:
    sample = data[:4096]
    controls = len(sample.translate(None, _TEXT_BYTES))
    return b"\0" in sample or controls > 2 + len(sample) // 20 or _OTHER_FORMAT.match(sample) is not None


def read_with(reader: str, data: bytes, budget: Budget) -> bytes:
    """What the reader of a binary format makes of `data`."""
    from lurelens.mail.files import sandbox  # most mail never needs it

    return sandbox.run(reader, data, budget)
