"""The standard library's MIME parser, with limits, and the decoding of bodies and headers."""

import binascii
import re
from email.errors import HeaderParseError
from email.feedparser import BytesFeedParser
from email.header import decode_header
from email.message import Message as Part

import webencodings

from lurelens.mail import limits
from lurelens.mail.disguise import strip_invisible

_BLANK_LINE = re.compile(rb"\n\r?\n")
_LIST_FOOTER = re.compile(rb"\n(?:-- ?|[-_]{5,100})\r?\n(?=[^\n]* )")
_ENCODED_WORDS = re.compile(r"=\?[^?\s]{1,40}\?[bBqQ]\?[^?]*\?=(?:\s*=\?[^?\s]{1,40}\?[bBqQ]\?[^?]*\?=){0,500}", re.A)


class Budget:
    """What one message has used up, its attached messages included."""

    def __init__(self) -> None:
        self.parts = 0
        self.seconds = 0.0  # spent on reading files
        self.attached_characters = 0


class _BoundedPart(Part):
    """Refuses while the parser is still at work, before nesting makes it slow."""

    def __init__(self, budget: Budget, depth: int, lines: int) -> None:
        super().__init__()
        self.depth = depth
        self.lines = lines
        budget.parts += 1
        limits.enforce(budget.parts, limits.PARTS, "MIME parts")

    def attach(self, payload: "_BoundedPart") -> None:  # type: ignore[override]
        payload.depth = self.depth + 1
        limits.enforce(payload.depth, limits.NESTING, "levels of nested parts")
        limits.enforce(payload.depth * self.lines, limits.LINES_TIMES_NESTING, "lines times levels of nesting")
        super().attach(payload)

    def set_raw(self, name: str, value: str) -> None:
        if name[:8].lower() == "content-":  # the parser's reading of parameters is quadratic
            limits.enforce(len(value), limits.CONTENT_HEADER_CHARACTERS, f"characters in a {name[:40]} header")
        super().set_raw(name, value)

    def get_content_maintype(self) -> str:
        # The parser would take an attached message apart before its transfer encoding is undone.
        maintype = super().get_content_maintype()
        return "application" if maintype == "message" else maintype


def parse_mime(raw: bytes, budget: Budget, depth: int) -> Part:
    limits.enforce(depth, limits.NESTING, "levels of nested parts")
    lines = raw.count(b"\n") if len(raw) > limits.LINES_TIMES_NESTING // limits.NESTING else 0
    parser = BytesFeedParser(lambda **_: _BoundedPart(budget, depth, lines))
    # The parser goes line by line, which only a multipart needs: any other body is attached in one piece.
    blank_line = _BLANK_LINE.search(raw)
    is_single = blank_line and b"multipart" not in raw[: blank_line.end()].lower()
    end = blank_line.end() if blank_line and is_single else len(raw)
    for start in range(0, end, 1 << 20):
        parser.feed(raw[start : min(end, start + (1 << 20))])
    root = parser.close()
    if end < len(raw):
        root._payload += raw[end:].decode("ascii", "surrogateescape")  # type: ignore[attr-defined]
    return root


def part_bytes(part: Part) -> bytes:
    if str(part.get("content-transfer-encoding", "")).strip().lower() != "base64":
        return part.get_payload(decode=True) or b""  # type: ignore[return-value]
    del part["content-transfer-encoding"]
    return decode_base64(_LIST_FOOTER.split(part.get_payload(decode=True), maxsplit=1)[0])  # type: ignore[arg-type]


def decode_base64(encoded: bytes) -> bytes:
    # The library gives up on a length one past a multiple of four, which a sender can arrange.
    try:
        return binascii.a2b_base64(encoded + b"==")
    except binascii.Error:
        return binascii.a2b_base64(encoded + b"A==")


def decode_text(data: bytes, charset: str | None = None) -> str:
    return webencodings.decode(data, webencodings.lookup(charset or "") or webencodings.UTF8)[0]


def header_text(value: str, disguises: list[str] | None = None) -> str:
    """A header as a mail client shows it."""
    limits.enforce(len(value), limits.HEADER_CHARACTERS, "characters in a header")
    return " ".join(strip_invisible(decode_words(value), disguises).split())


def decode_words(value: str) -> str:
    if not value.isascii():
        value = decode_text(value.encode(errors="surrogateescape"))
    return _ENCODED_WORDS.sub(_decode_encoded_words, value) if "=?" in value else value


def _decode_encoded_words(words: re.Match[str]) -> str:
    try:
        pieces = decode_header(words[0])
    except HeaderParseError:
        return words[0]
    return "".join(decode_text(data, charset) if isinstance(data, bytes) else data for data, charset in pieces)


def file_name(part: Part) -> str:
    """Direction overrides stay in, since they are a finding; renderers make them visible."""
    for header, parameter in (("content-disposition", "filename"), ("content-type", "name")):
        value = next((value for name, value in part.raw_items() if name.lower() == header), "")
        holder = Part()
        holder[header] = value if value.isascii() else decode_words(value)
        name = holder.get_param(parameter, header=header)
        if isinstance(name, tuple):
            return decode_text(name[2].encode("latin-1", "replace"), name[0])
        if name:
            return " ".join(decode_words(name).split())
    return ""
