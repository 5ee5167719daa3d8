"""Telling what a file is. Its first bytes count for more than its name and type, which the sender chose."""

import re
from typing import NamedTuple

from lurelens.mail.limits import Budget

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_TNEF = b"\x78\x9f\x3e\x22"
OUTLOOK_SIGNATURES = (_COMPOUND_FILE, _TNEF)

MESSAGE_NAMES = (".eml", ".msg")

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
_ARCHIVE = re.compile(
    rb"(?P<zip>PK(?:\x03\x04|\x05\x06|\x07\x08))|(?P<rar>Rar!\x1a\x07)|(?P<sevenzip>7z\xbc\xaf\x27\x1c)"
    rb"|(?P<gzip>\x1f\x8b\x08)|(?P<bzip2>BZh\d1AY)|(?P<xz>\xfd7zXZ\0)|(?P<tar>.{257}ustar[\0 ])",
    re.S,
)
_MEDIA = re.compile(
    # Sound and film
    rb"....ftyp|ID3[\x02-\x04]|\xff[\xe3\xf2\xf3\xfa\xfb]|RIFF....(?:WAVE|AVI )|OggS|fLaC|#!AMR|\x1aE\xdf\xa3|0&\xb2u"
    # Drawings, icons and fonts
    rb"|\xd7\xcd\xc6\x9a|[\x01\x02]\0\t\0\0[\x01\x03]|\x01\0\0\0.{36} EMF|\0\0\x01\0|wOF[F2]|OTTO|\0\x01\0\0\0"
    # What macOS adds to files and folders
    rb"|\0\x05\x16[\0\x07]|\0\0\0\x01Bud1",
    re.S,
)
_DIRECTION_MARKS = re.compile("[\u200b-\u200f\u202a-\u202c\u2066-\u2069]")  # honest in Arabic and Hebrew names
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*+<")
_PAGE_TAG = re.compile(rb"<(?:!doctype html|(?:\w{1,20}:)?(?:html|svg|script)[\s>])|/1999/xhtml", re.I)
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
    "application/x-mimearchive": "mhtml",
}
_BY_SUFFIX = {
    "eml": "mail",
    "p7m": "encrypted",
    "rpmsg": "encrypted",
    **dict.fromkeys(("html", "htm", "shtml", "shtm", "xhtml", "xht", "svg"), "html"),
    **dict.fromkeys(("ics", "vcs"), "calendar"),
    **dict.fromkeys(("mht", "mhtml"), "mhtml"),
    **dict.fromkeys(("txt", "csv", "md"), "text"),
}
# Text that is meant for programs or programmers, and that nothing runs at a click.
_DATA_SUFFIXES = frozenset(
    "xml xsd json yaml yml toml ini conf cfg config log out tsv sql vcf asc pem crt cer pub patch diff c h cc cpp hpp "
    "rs go java cs css tex bib rst srt gpx kml ofx qif sta edi dxf stp step eps strings".split()
)
_LEFTOVERS = ("thumbs.db", "oledata.mso")  # of Windows and Outlook


class File(NamedTuple):
    label: str  # what to call it in a finding
    format: str
    data: bytes
    depth: int
    name: str = ""
    charset: str | None = None
    wrappings: int = 0  # the archives and documents around it
    is_shown: bool = False  # it is a picture in a page or document


def outlook_format(data: bytes) -> str:
    if data.startswith(_TNEF):
        return "tnef"
    return "msg" if data.startswith(_COMPOUND_FILE) and _MSG_PROPERTIES in data else ""


def suffix_of(name: str) -> str:
    """Windows drops dots and spaces at the end of a name, and mail programs drop brackets and quotes."""
    _, dot, suffix = _DIRECTION_MARKS.sub("", name).rpartition("/")[2].rstrip(". \t\0>\"'").rpartition(".")
    return suffix.lower() if dot else ""


def file_format(name: str, media_type: str, data: bytes) -> str:
    """Empty for a file of unknown kind."""
    if outlook := outlook_format(data):
        return outlook
    suffix, by_type = suffix_of(name), _BY_TYPE.get(media_type, "")
    declared = by_type if by_type == "mail" else _BY_SUFFIX.get(suffix, by_type)
    if _SIGNED_DATA in data[:32] and (declared == "encrypted" or not (declared or suffix)):
        return "signed" if declared else "signature"
    if declared in ("mail", "html", "mhtml"):  # opened as that, whatever they begin with
        return declared
    if suffix == "zip" and b"PK\x05\x06" in data[-66_000:]:  # a ZIP is opened from its end, whatever comes first
        return "zip"
    return _by_signature(name, data) or declared or _by_looks(suffix, media_type, data)


def _by_signature(name: str, data: bytes) -> str:
    if archive := _ARCHIVE.match(data):
        return str(archive.lastgroup)
    if _IMAGE.match(data):
        return "image"
    if name.rpartition("/")[2].lower() in _LEFTOVERS:
        return "data"
    if data.startswith(_COMPOUND_FILE):
        return "compound"
    if b"%PDF-" in data[:1024]:
        return "pdf"
    return "rtf" if data.startswith(b"{\\rt") else ""


def _by_looks(suffix: str, media_type: str, data: bytes) -> str:
    if _MAIL.match(data):
        return "mhtml" if suffix in ("doc", "xls") else "mail"
    if is_binary(data):
        return "data" if _MEDIA.match(data) else ""
    if _MARKUP.match(data) and _PAGE_TAG.search(data):
        return "html"
    return "data" if not suffix or suffix in _DATA_SUFFIXES or media_type.startswith("text/") else ""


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
