"""Splitting an mbox into messages, a chunk at a time."""

import codecs
import re
from collections.abc import Iterator
from typing import IO

from lurelens.mail import limits

CHUNK_BYTES = 1 << 20
_LONGEST_SEPARATOR = 2048

# Many writers leave "From " unescaped in bodies, so it starts a message in three cases only.
# A sender and a date as a program writes it, whatever follows: a message may have no headers.
_WHOLE_ENVELOPE = (
    rb'(?:"[^"\n]{0,200}"\S{0,200}|\S{1,300}+(?: at \S{1,200}+)?) {1,20}'
    rb"(?:\S{2,9} \S{3,9} [ \d]?\d \d\d:\d\d(?::\d\d)?(?: \S{1,6}){0,2} \d{4}"
    rb"|(?:\w{3}, )?[ \d]?\d \w{3} \d{4} \d\d:\d\d:\d\d|\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.:+Z-]{0,16})"
    rb"(?: [A-Z\d(+-]\S{0,6}){0,2}(?: remote from \S{1,100})? {0,20}\r?\n"
)
# Something like an envelope, before headers with a familiar one among the first.
_LOOSE_ENVELOPE = (
    rb"(?:(?=[^\n]{0,300}?(?:\d:\d\d|\d{4}))[^\n]{0,400}+|\S{0,300}+ {0,20}\r?)\n"
    rb"(?=(?:>?From [^\n]{0,400}+\n)?(?:[!-9;-~]{1,60}+:[^\n]{0,200}+\n){0,3}>?"
    rb"(?i:from|to|cc|subject|date|received|status|sender|references|path|[a-z]{1,40}-[\w-]{1,60}) ?:)"
)
# Any line, before a header that only a mail system writes.
_BEFORE_TRANSPORT = rb"[^\n]{0,400}+\n(?=Received: from |(?i:return-path|delivered-to|x-mozilla-status|message-id):)"
_SEPARATOR = re.compile(
    rb"\n(?:\xef\xbb\xbf)?From (?! *:)(?:%s|%s|%s)" % (_WHOLE_ENVELOPE, _LOOSE_ENVELOPE, _BEFORE_TRANSPORT)
)
_ESCAPED_FROM = re.compile(rb"\n>(?=>*+From )")
_MMDF_MARK = b"\x01\x01\x01\x01\n"  # that format is an mbox with this line around each message
_BOUNDARY = re.compile(rb"""boundary\s{0,9}=\s{0,9}(?:"([^"\n]{1,200})"|([^\s;"]{1,200}))""", re.I)


def is_mbox(head: bytes) -> bool:
    start = head[: 2 * _LONGEST_SEPARATOR].removeprefix(codecs.BOM_UTF8).removeprefix(_MMDF_MARK).lstrip()
    return _SEPARATOR.match(b"\n" + start) is not None


def is_one_message(raw: bytes) -> bool:
    """For a file that is named as one message and starts like an mbox.

    Nobody escaped its body, so a sender could write an envelope line to cut the parts off from their headers.
    """
    separators = _SEPARATOR.finditer(b"\n" + raw)
    next(separators, None)
    if not (second := next(separators, None)):
        return True
    if not (declared := _BOUNDARY.search(raw, 0, second.start())):
        return False
    boundary = b"\n--" + (declared[1] or declared[2])
    return raw.find(boundary + b"--", 0, second.start()) < 0 <= raw.find(boundary, second.start())


def split_mbox(stream: IO[bytes], chunk_bytes: int = CHUNK_BYTES) -> Iterator[tuple[bytes, int]]:
    """Each message, and the offset where it ends. One past the size limit is cut just beyond it, to be refused."""
    pieces: list[bytes] = []
    size = 0
    pending = b"\n"
    offset = -1  # of `pending` in the stream
    has_envelope = False
    read = getattr(stream, "read1", stream.read)
    while True:
        chunk = read(chunk_bytes)
        pending += chunk
        start = 0
        for separator in _SEPARATOR.finditer(pending):
            raw = b"".join([*pieces, pending[start : separator.start()]])
            yield from _message(raw, has_envelope, offset + separator.start())
            pieces, size, start, has_envelope = [], 0, separator.end(), True
        if not chunk:
            yield from _message(b"".join([*pieces, pending[start:]]), has_envelope, offset + len(pending))
            return
        settled = max(start, len(pending) - _LONGEST_SEPARATOR)
        if size <= limits.MESSAGE_BYTES:
            pieces.append(pending[start:settled])
            size += settled - start
        pending = pending[settled:]
        offset += settled


def _message(raw: bytes, has_envelope: bool, end: int) -> Iterator[tuple[bytes, int]]:
    """An empty message is still a message; nothing before the first envelope is none."""
    if len(raw) > limits.MESSAGE_BYTES:
        yield raw, end
    elif has_envelope or raw.strip(b" \t\r\n\x01" + codecs.BOM_UTF8):
        if raw.startswith((b">From ", b"From ")):  # the envelope of an earlier mailbox
            unescaped = raw.removeprefix(b">")
            older = _SEPARATOR.match(b"\n" + unescaped[:_LONGEST_SEPARATOR])
            raw = unescaped[older.end() - 1 :] if older else unescaped
        if raw.endswith((b"\x01", _MMDF_MARK)):
            raw = raw.rstrip(_MMDF_MARK)
        yield _ESCAPED_FROM.sub(b"\n", raw), end
