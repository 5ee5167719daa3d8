"""One file's bytes to its messages, whatever kind of file it is and however it is packed."""

import codecs
import io
import json
import os
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import IO, TYPE_CHECKING

from lurelens.errors import LurelensError, UnreadableError
from lurelens.mail import limits
from lurelens.mail.sources import kinds
from lurelens.mail.sources.item import Item
from lurelens.mail.sources.mbox import is_mbox, is_one_message, split_mbox
from lurelens.mail.sources.streams import CHUNK_BYTES, Allowance, chunks_of, seekable, stream_of

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo

PACKING_DEPTH = 4  # archives inside one another
_MEMBER_COST = 5_000  # in bytes, so that countless empty members are a bomb too
_EMLX_TRAILER = b'<?xml version="1.0"'

Note = Callable[[str], None]  # is told what was passed over


def read_stream(stream: IO[bytes], source: str, note: Note) -> Iterator[Item]:
    """What cannot be read becomes an item with an error, after those that could."""
    return _read(stream, _File(source, source, note))


@dataclass(frozen=True)
class _File:
    source: str
    name: str  # without the suffixes of the packing that has been undone
    note: Note
    depth: int = 0
    allowance: Allowance = field(default_factory=Allowance)


def _read(stream: IO[bytes], file: _File) -> Iterator[Item]:
    try:
        yield from _read_by_kind(stream, file)
    except OSError as error:
        yield Item(file.source, error=f"cannot be read: {error.strerror or error}")
    except LurelensError as error:
        yield Item(file.source, error=str(error))


def _read_by_kind(stream: IO[bytes], file: _File) -> Iterator[Item]:
    head, stream = _peek(stream)
    is_as_stored = file.depth == 0
    for rewrite in (_as_utf8, _with_line_feeds):
        if chunks := rewrite(head, stream):
            head, stream = _peek(stream_of(chunks))
            is_as_stored = False
    kind = kinds.kind_of(file.name, head)
    if kind == "message":
        yield Item(file.source, head if len(head) < CHUNK_BYTES else _read_message(stream))
    elif kind == "emlx":
        yield Item(file.source, _from_emlx(_read_message(stream)))
    elif kind == "mbox":
        yield from _read_mbox(stream, file, is_as_stored)
    elif kind == "gzip":
        yield from _read_gzip(stream, file)
    elif kind == "zip":
        yield from _read_zip(stream, file)
    elif kind == "pst":
        from lurelens.mail.sources.pst import read_pst

        yield from read_pst(stream, file.source)
    elif kind == "unknown":
        raise _unknown(file)
    else:
        yield from _read_table(stream, kind, file)


def _peek(stream: IO[bytes]) -> tuple[bytes, IO[bytes]]:
    """The first bytes, and a stream that starts with them again."""
    head = stream.read(CHUNK_BYTES)
    if len(head) < CHUNK_BYTES:
        return head, io.BytesIO(head)
    if stream.seekable():
        stream.seek(-len(head), os.SEEK_CUR)
        return head, stream
    return head, stream_of(chain([head], chunks_of(stream)))


def _as_utf8(head: bytes, stream: IO[bytes]) -> Iterator[bytes] | None:
    """Lines and separators are looked for as ASCII, which UTF-16 would hide."""
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        return map(str.encode, codecs.iterdecode(chunks_of(stream), json.detect_encoding(head), "replace"))
    return None


def _with_line_feeds(head: bytes, stream: IO[bytes]) -> Iterator[bytes] | None:
    """A mailbox from an old Mac ends its lines with carriage returns."""
    if b"\n" not in head and is_mbox(head.replace(b"\r", b"\n")):
        return (chunk.replace(b"\r", b"\n") for chunk in chunks_of(stream))
    return None


def _unknown(file: _File) -> UnreadableError:
    name = os.path.basename(file.source) or "this"
    return UnreadableError(
        f"{name} is not a kind of file that is read: give mail, a mailbox, a table, a ZIP of those, a PDF, "
        "a picture, or pasted text as .txt or .html"
    )


def _read_message(stream: IO[bytes]) -> bytes:
    raw = _read_past_limit(stream)
    limits.enforce(len(raw), limits.MESSAGE_BYTES, "bytes in a message")
    return raw


def _read_past_limit(stream: IO[bytes]) -> bytes:
    raw = stream.read(1 << 20)  # most mail fits, and a read reserves all that it asks for
    return raw + stream.read(limits.MESSAGE_BYTES) if len(raw) == 1 << 20 else raw


def _from_emlx(data: bytes) -> bytes:
    """Apple Mail puts a byte count before the message and a property list after it. Copying may spoil the count."""
    count, _, raw = data.partition(b"\n")
    if not count.strip().isdigit():
        return data
    trailer = raw.rfind(_EMLX_TRAILER)
    is_property_list = trailer >= 0 and b"<plist" in raw[trailer : trailer + 300] and b"</plist>" in raw[-20:]
    return raw[:trailer] if is_property_list else raw


def _read_mbox(stream: IO[bytes], file: _File, is_as_stored: bool) -> Iterator[Item]:
    if kinds.suffix_of(file.name) == "eml" or kinds.is_maildir_name(file.name):
        raw = _read_past_limit(stream)
        if len(raw) <= limits.MESSAGE_BYTES and is_mbox(raw) and is_one_message(raw):
            yield Item(file.source, raw)
            return
        stream = stream_of(chain([raw], chunks_of(stream)))
    number = 0
    for number, (raw, end) in enumerate(split_mbox(stream), 1):
        yield Item(f"{file.source}#{number}", raw, end=end if is_as_stored else None)
    if not number:
        raise UnreadableError("the mailbox is empty")


def _read_table(stream: IO[bytes], kind: str, file: _File) -> Iterator[Item]:
    from lurelens.mail.sources.tables.read import read_table

    return read_table(stream, kind, file.source, file.note)


def _deeper(file: _File, source: str, name: str) -> _File:
    limits.enforce(file.depth + 1, PACKING_DEPTH, "archives inside one another")
    return replace(file, source=source, name=name, depth=file.depth + 1)


def _read_gzip(stream: IO[bytes], file: _File) -> Iterator[Item]:
    import gzip

    def unpacked() -> Iterator[bytes]:
        packed = stream if file.depth else stream_of(file.allowance.reading(chunks_of(stream)))
        try:
            yield from chunks_of(gzip.open(packed))  # type: ignore[arg-type]  # noqa: SIM115
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise UnreadableError(f"damaged gzip data: {error}") from error

    inner = _deeper(file, file.source, file.name.lower().removesuffix(".gz"))
    return _read_by_kind(stream_of(file.allowance.unpacking(unpacked())), inner)


def _read_zip(stream: IO[bytes], file: _File) -> Iterator[Item]:
    from lurelens.mail.sources.zips import open_zip, package_kind

    with seekable(stream) as packed, open_zip(packed) as archive:
        if not file.depth:
            file.allowance.packed = packed.seek(0, os.SEEK_END)
        package = package_kind(archive)
        if package == "document":
            raise _unknown(file)
        if package == "workbook":
            file.allowance.charge(sum(member.file_size for member in archive.infolist()))
            packed.seek(0)
            yield from _read_table(packed, package, file)
        else:
            yield from _read_members(archive, file)


def _read_members(archive: "ZipFile", file: _File) -> Iterator[Item]:
    skipped = []
    is_empty = True
    for member in archive.infolist():
        file.allowance.charge(_MEMBER_COST)
        if member.filename.endswith("/") and not member.file_size:
            continue
        inner = _deeper(file, f"{file.source}/{member.filename[-500:]}", member.filename)
        if reason := _why_skipped(archive, member, inner):
            skipped.append(f"{member.filename} ({reason})")
            continue
        is_empty = False
        yield from _read(_open_member(archive, member, inner), inner)
        if file.allowance.is_spent:
            raise UnreadableError("the rest of the ZIP was not read, since it unpacks to too much")
    if skipped:
        file.note(f"{file.source}: skipped {', '.join(skipped)}")
    if is_empty:
        raise UnreadableError("the ZIP holds no mail")


def _open_member(archive: "ZipFile", member: "ZipInfo", file: _File) -> IO[bytes]:
    from lurelens.mail.sources.zips import member_chunks

    return stream_of(file.allowance.unpacking(member_chunks(archive, member)))


def _why_skipped(archive: "ZipFile", member: "ZipInfo", file: _File) -> str:
    reason = kinds.why_no_mail(member.filename, member.file_size)
    try:
        is_mail = reason and kinds.holds_mail(member.filename, _open_member(archive, member, file).read(CHUNK_BYTES))
    except UnreadableError:
        return ""  # reading it names the cause
    return "" if is_mail else reason
