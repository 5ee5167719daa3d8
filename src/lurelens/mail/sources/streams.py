"""Byte streams made from other streams, and a bound on what one file may unpack to."""

import io
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from lurelens.errors import UnreadableError
from lurelens.mail import limits

CHUNK_BYTES = 1 << 16
PACKING_RATIO = 500  # mail compresses about five-fold; only a bomb comes near this


def chunks_of(stream: IO[bytes]) -> Iterator[bytes]:
    """As they come, so that damage late in a packed file does not cost what was before it."""
    read = getattr(stream, "read1", stream.read)
    return iter(lambda: read(CHUNK_BYTES), b"")


def stream_of(chunks: Iterable[bytes]) -> IO[bytes]:
    return io.BufferedReader(_Chunks(iter(chunks)), CHUNK_BYTES)


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size


@contextmanager
def seekable(stream: IO[bytes]) -> Iterator[IO[bytes]]:
    """A pipe or an unpacked stream is copied to a file with no name."""
    if stream.seekable():
        yield stream
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
        yield copy


class Allowance:
    """Counts what a file unpacks to, the archives inside it included, and refuses a bomb before it is all out."""

    def __init__(self) -> None:
        self.packed = 0
        self._unpacked = 0

    @property
    def is_spent(self) -> bool:
        return self._unpacked > max(limits.MESSAGE_BYTES, PACKING_RATIO * self.packed)

    def charge(self, size: int) -> None:
        self._unpacked += size
        if self.is_spent:
            raise UnreadableError(f"over the limit of {PACKING_RATIO} times compression in a file")

    def unpacking(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self.charge(len(chunk))
            yield chunk

    def reading(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self.packed += len(chunk)
            yield chunk
