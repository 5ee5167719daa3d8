"""A message's tree of parts, split as leniently as mail programs split it.

The standard library goes line by line, which takes most of a scan, and ends the headers at the first odd line.
"""

import binascii
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from lurelens.mail import limits
from lurelens.mail.limits import Budget
from lurelens.mail.mime.fields import Fields, file_name, media_type, parameter, read_fields
from lurelens.mail.text.decoding import decode_base64

_DELIMITER_END = re.compile(rb"(--)?[ \t\r]*+(?:\n|\Z)")
_LOOSE_DELIMITER_END = re.compile(rb"(--)?[^\n]*+\n?")
_ANY_DELIMITER = re.compile(rb"\n--([^\r\n]{1,200})\r?\n(?i:content-)")
_FIRST_LINE_ENDS_IN_CR = re.compile(rb"[^\r\n]*+\r++(?!\n)")
_ENCODING = re.compile(r"base64|quoted-printable|uue")
_SLOPPY_SOFT_BREAK = re.compile(rb"=[ \t\r](?:(?<!\r)[ \t]*+(?:\r\n?|\n)|(?<=\r)(?!\n))")
_UUENCODED_LINE = re.compile(rb"^[!-M][ -`]{2,61}(?=\r?$)", re.M)
_LIST_FOOTER = re.compile(rb"\n(?:-- ?|[-_]{5,100})\r?\n(?=[^\n]* )")
_DECIDING = ("content-type", "content-transfer-encoding")


@dataclass(slots=True, eq=False)
class Part:
    headers: Fields
    type: str
    source: bytes  # the whole message, so that nesting copies nothing
    start: int  # of the body
    end: int
    children: list["Part"] = field(default_factory=list)
    stray: list[bytes] = field(default_factory=list)  # text among the headers, or after the last part
    twin: "Part | None" = None  # the same part as read by the last of its repeated Content- headers

    def header(self, name: str) -> str:
        return self.headers[name][0] if name in self.headers else ""

    @property
    def body(self) -> bytes:
        return self.source[self.start : self.end]

    @property
    def charset(self) -> str | None:
        return parameter(self.header("content-type"), "charset") or None

    @property
    def encoding(self) -> str:
        named = _ENCODING.search(self.header("content-transfer-encoding").lower())
        return named[0] if named else ""

    def is_multipart(self) -> bool:
        return bool(self.children)

    def get_content_maintype(self) -> str:
        return self.type.partition("/")[0]

    def get_filename(self) -> str:
        return file_name(self.headers)

    def walk(self) -> Iterator["Part"]:
        yield self
        for child in self.children:
            yield from child.walk()


def parse_mime(raw: bytes, budget: Budget, depth: int) -> Part:
    if _FIRST_LINE_ENDS_IN_CR.match(raw):
        raw = raw.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return _read_part(raw, 0, len(raw), budget, depth, "text/plain")


def _read_part(source: bytes, start: int, end: int, budget: Budget, depth: int, default_type: str) -> Part:
    headers, stray, start = read_fields(source, start, end, budget)
    part = _split(Part(headers, media_type(headers, default_type), source, start, end), budget, depth)
    if stray:
        part.stray.append(stray)
    last = {name: values[-1:] for name in _DECIDING if (values := headers.get(name)) and values[0] != values[-1]}
    if last:
        headers = headers | last
        part.twin = _split(Part(headers, media_type(headers, default_type), source, start, end), budget, depth)
    return part


def _split(part: Part, budget: Budget, depth: int) -> Part:
    limits.enforce(depth, limits.NESTING, "levels of nested parts")
    budget.spend("MIME parts", 1, limits.PARTS)
    budget.spend("bytes times levels of nesting", part.end - part.start, limits.BYTES_TIMES_NESTING)
    if not part.type.startswith("multipart/"):
        return part
    boundary = parameter(part.header("content-type"), "boundary").encode("latin-1")
    found = _delimiters(part, boundary, _DELIMITER_END, budget)
    if not found and part.encoding:  # forbidden on a multipart, but some programs undo it
        part.source = b"\n" + part_bytes(part)
        part.start, part.end = 1, len(part.source)
    found = found or _delimiters(part, boundary, _LOOSE_DELIMITER_END, budget)
    if not found and (guess := _ANY_DELIMITER.search(part.source, part.start - 1, part.end)):
        found = _delimiters(part, guess[1].rstrip(), _DELIMITER_END, budget)
    default_type = "message/rfc822" if part.type == "multipart/digest" else "text/plain"
    if (
        found
        and found[0][0] > part.start
        and b"MIME" not in (preamble := part.source[part.start : found[0][0]]).upper()
    ):
        part.stray.append(preamble)  # the usual one tells old programs that this is MIME
    for number, (_, start, is_last) in enumerate(found, 1):
        end = max(start, found[number][0]) if number < len(found) else part.end
        if is_last:
            part.stray.append(part.source[start:end])
        elif end > start:
            part.children.append(_read_part(part.source, start, end, budget, depth + 1, default_type))
    return part


def _delimiters(part: Part, boundary: bytes, ending: re.Pattern[bytes], budget: Budget) -> list[tuple[int, int, bool]]:
    """Where each delimiter line starts and ends, and whether it closes the multipart."""
    found = []
    source, marker = part.source, b"\n--" + boundary
    place = source.find(marker, part.start - 1, part.end) if boundary else -1
    while place >= 0:
        budget.spend("lines like a MIME boundary", 1, limits.BOUNDARY_LINES)
        if rest := ending.match(source, place + len(marker), part.end):
            found.append((place - (source[place - 1 : place] == b"\r"), rest.end(), bool(rest[1])))
        place = source.find(marker, place + 1, part.end)
    return found


def part_bytes(part: Part) -> bytes:
    """The body, with its transfer encoding undone."""
    body = part.body
    match part.encoding:
        case "base64":
            if b"=" in body[:-8]:
                limits.enforce(body.count(b"="), limits.BASE64_PADDING, "padding characters in base64")
            return decode_base64(_LIST_FOOTER.split(body, maxsplit=1)[0] if b" " in body else body)
        case "quoted-printable":
            return binascii.a2b_qp(_SLOPPY_SOFT_BREAK.sub(b"", body))
        case "uue" if lines := _UUENCODED_LINE.findall(body):
            return b"".join(binascii.a2b_uu(line[: ((line[0] - 32) * 4 + 5) // 3]) for line in lines)
    return body


def other_bytes(part: Part) -> list[bytes]:
    """What else a program may make of encoded text that has plain words in it: those words, or all of it decoded."""
    if part.encoding not in ("base64", "uue") or b" " not in (body := part.body):
        return []
    words = b"\n".join(line for line in body.split(b"\n") if b" " in line.strip())
    return [words, decode_base64(body)] if part.encoding == "base64" else [_UUENCODED_LINE.sub(b"", words)]
