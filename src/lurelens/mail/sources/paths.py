"""Paths to a stream of messages."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from types import SimpleNamespace
from typing import Any

from lurelens.errors import UnreadableError
from lurelens.mail import limits
from lurelens.mail.sources.item import Item
from lurelens.mail.sources.mbox import is_mbox, split_mbox
from lurelens.mail.sources.tables import TABLE_SUFFIXES, read_table

STDIN = "-"
PST_SIGNATURE = b"!BDN"
GZIP_RATIO = 500  # mail compresses about five-fold; only a bomb comes near this

AnyPath = str | os.PathLike[str]


def read_paths(paths: Iterable[AnyPath]) -> Iterator[Item]:
    """Every message under `paths`, in order. What cannot be read becomes an item with an error."""
    for path in paths:
        for file in list_files(os.fspath(path)):
            yield from read_file(file)


def list_files(path: str, ancestors: tuple[str, ...] = ()) -> Iterator[str]:
    """The path itself, or the files below it by name. A Maildir's bookkeeping and hidden files are left out."""
    if path == STDIN or not os.path.isdir(path):
        yield path
        return
    real_path = os.path.realpath(path)
    if real_path in ancestors:  # a link back to a folder above
        return
    try:
        names = sorted(os.listdir(path))
    except OSError:
        yield path  # opening it names the cause
        return
    is_maildir = "cur" in names and "new" in names
    for name in names:
        child = os.path.join(path, name)
        if os.path.isdir(child):
            # Maildir++ keeps its subfolders under dotted names.
            if name != "tmp" if is_maildir else name[0] != ".":
                yield from list_files(child, (*ancestors, real_path))
        elif name[0] != "." and not is_maildir and (os.path.isfile(child) or not os.path.exists(child)):
            yield child


def read_file(path: str, directory: str = "") -> Iterator[Item]:
    """The messages of one file, or of the IMAP folder that `path` is the URL of."""
    if path[:8].lower().startswith(("imaps://", "imap://")):
        from lurelens.mail.imap import read_folder

        yield from read_folder(path)
        return
    source = os.fsencode(path).decode(errors="replace")
    try:
        target = sys.stdin.fileno() if path == STDIN else os.path.join(directory, path)
        with open(target, "rb", closefd=path != STDIN) as stream:
            yield from _read_stream(stream, source)
    except OSError as error:
        yield Item(source, error=f"cannot be read: {error.strerror or error}")
    except (EOFError, zlib.error) as error:
        yield Item(source, error=f"damaged gzip data: {error}")
    except UnreadableError as error:
        yield Item(source, error=str(error))


def _read_stream(stream: io.BufferedReader, source: str) -> Iterator[Item]:
    name = source.lower()
    if is_packed := stream.peek(2)[:2] == b"\x1f\x8b":
        stream, name = io.BufferedReader(_Gunzip(stream)), name.removesuffix(".gz")
    suffix = os.path.splitext(name)[1]
    if suffix in TABLE_SUFFIXES:
        yield from read_table(stream, suffix, source)
    elif stream.peek(4)[:4] == PST_SIGNATURE:
        from lurelens.mail.sources.pst import read_pst

        yield from read_pst(stream, source)
    elif suffix != ".eml" and is_mbox(stream.peek(1024)):
        for number, (raw, end) in enumerate(split_mbox(stream), 1):
            yield Item(f"{source}#{number}", raw, end=None if is_packed else end)
    else:
        yield Item(source, _read_message(stream))


def _read_message(stream: io.BufferedReader) -> bytes:
    raw = stream.read(1 << 16)  # most mail fits, and a read reserves all that it asks for
    if len(raw) == 1 << 16:
        raw += stream.read(limits.MESSAGE_BYTES)
    limits.enforce(len(raw), limits.MESSAGE_BYTES, "bytes in a message")
    return raw


class _Gunzip(io.RawIOBase):
    """Decompresses, and refuses a bomb without unpacking all of it."""

    def __init__(self, packed: io.BufferedReader) -> None:
        self._packed = packed
        self._packed_bytes = 0
        self._unpacked = gzip.GzipFile(fileobj=SimpleNamespace(read=self._read_packed), mode="rb")
        self._unpacked_bytes = 0

    def _read_packed(self, size: int) -> bytes:
        data = self._packed.read(size)
        self._packed_bytes += len(data)
        return data

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._unpacked.readinto1(buffer)
        self._unpacked_bytes += size
        if self._unpacked_bytes > limits.MESSAGE_BYTES:
            limits.enforce(self._unpacked_bytes // self._packed_bytes, GZIP_RATIO, "times compression in a gzip file")
        return size
