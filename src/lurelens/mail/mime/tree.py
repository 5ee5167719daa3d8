"""The standard library's MIME parser, with limits."""

import re
from email.feedparser import BytesFeedParser
from email.message import Message as Part

from lurelens.mail import limits
from lurelens.mail.limits import Budget
from lurelens.mail.text.decoding import decode_base64

_BLANK_LINE = re.compile(rb"\n\r?\n")
_LIST_FOOTER = re.compile(rb"\n(?:-- ?|[-_]{5,100})\r?\n(?=[^\n]* )")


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
