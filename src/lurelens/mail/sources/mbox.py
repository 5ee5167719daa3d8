"""Splitting an mbox into messages, a chunk at a time."""

import re
from collections.abc import Iterator
from typing import IO

from lurelens.mail import limits

CHUNK_BYTES = 1 << 20
_LONGEST_SEPARATOR = 1024

# "From " starts a message only when it looks like an envelope line and a header follows:
# many writers leave that word unescaped in bodies.
_SEPARATOR = re.compile(
    rb"\nFrom (?:[^\n]{0,300}?\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)\b[^\n]{0,30}?\d:\d\d[^\n]{0,40}"
    rb"|(?:-|MAILER-DAEMON|\S{1,200}@\S{1,200})? *\r?)"
    rb"\n(?=>?[!-9;-~]{1,80}:)"
)
_ESCAPED_FROM = re.compile(rb"\n>(?=>*From )")


def is_mbox(head: bytes) -> bool:
    return _SEPARATOR.match(b"\n" + head.lstrip()) is not None


def split_mbox(stream: IO[bytes], chunk_bytes: int = CHUNK_BYTES) -> Iterator[tuple[bytes, int]]:
    """Each message, and the offset where it ends. One past the size limit is cut just beyond it, to be refused."""
    pieces: list[bytes] = []
    size = 0
    pending = b"\n"
    offset = -1  # of `pending` in the stream
    while True:
        chunk = stream.read(chunk_bytes)
        pending += chunk
        start = 0
        for separator in _SEPARATOR.finditer(pending):
            yield from _message([*pieces, pending[start : separator.start()]], offset + separator.start())
            pieces, size, start = [], 0, separator.end()
        if not chunk:
            yield from _message([*pieces, pending[start:]], offset + len(pending))
            return
        settled = max(start, len(pending) - _LONGEST_SEPARATOR)
        if size <= limits.MESSAGE_BYTES:
            pieces.append(pending[start:settled])
            size += settled - start
        pending = pending[settled:]
        offset += settled


def _message(pieces: list[bytes], end: int) -> Iterator[tuple[bytes, int]]:
    raw = b"".join(pieces)
    if raw and not raw.isspace():
        yield (_ESCAPED_FROM.sub(b"\n", raw) if len(raw) <= limits.MESSAGE_BYTES else raw), end
