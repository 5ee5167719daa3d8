"""Cutting the inputs into units of work. Where it can, a unit names its mail and the worker reads it."""

import io
import os
import stat
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from lurelens.bulk.output import file_identity
from lurelens.mail.sources.item import Item, batched
from lurelens.mail.sources.kinds import suffix_of
from lurelens.mail.sources.mbox import split_mbox
from lurelens.mail.sources.paths import STDIN, list_files, read_file
from lurelens.progress import tell

UNIT_MAILS = 64
UNIT_BYTES = 2_000_000
SMALL_FILE_BYTES = 400_000  # a larger file may hold many mails, and is cut up
_PACKED = ("gz", "zip", "parquet", "xlsx")  # and so may a small one of these


@dataclass(frozen=True)
class Files:
    paths: list[str]
    size: int
    fingerprint: int  # changes when the content does
    directory: str  # that the paths are relative to

    def items(self) -> Iterator[Item]:
        return (item for path in self.paths for item in read_file(path, self.directory))


@dataclass(frozen=True)
class Shard:
    """Some of an mbox's messages."""

    path: str
    sources: list[str]
    start: int
    size: int
    fingerprint: int

    def items(self) -> list[Item]:
        try:
            with open(self.path, "rb") as stream:
                stream.seek(self.start)
                raws = [raw for raw, _ in split_mbox(io.BytesIO(stream.read(self.size)))]
        except OSError as error:
            return [Item(source, error=f"cannot be read: {error.strerror}") for source in self.sources]
        items = [Item(source, raw) for source, raw in zip(self.sources, raws, strict=False)]
        if _fingerprint(items) != self.fingerprint:
            return [Item(source, error="the mailbox changed during the scan") for source in self.sources]
        return items


@dataclass(frozen=True)
class Carried:
    """Messages that travel with the unit: from a pipe, a table, a compressed file or IMAP."""

    carried: list[Item]
    size: int = 0
    fingerprint: int = 0

    def items(self) -> list[Item]:
        return self.carried


Unit = Files | Shard | Carried


def plan(paths: Iterable[str]) -> Iterator[Unit]:
    small: list[str] = []
    size = fingerprint = 0
    standard_output = file_identity(1)
    for file in (file for path in paths for file in list_files(path, tell)):
        status = _regular_file(file)
        if status and (status.st_dev, status.st_ino) == standard_output:  # as in `scan . > reports.jsonl`
            tell(f"skipped {file} (the output)")
            continue
        is_small = status is not None and status.st_size <= SMALL_FILE_BYTES and suffix_of(file) not in _PACKED
        if small and (not is_small or len(small) == UNIT_MAILS or size >= UNIT_BYTES):
            yield Files(small, size, fingerprint, os.getcwd())
            small, size, fingerprint = [], 0, 0
        if status and is_small:
            small.append(file)
            size += status.st_size
            fingerprint = zlib.crc32(repr((file, status.st_size, status.st_mtime_ns)).encode(), fingerprint)
        else:
            yield from _cut(file, status.st_size if status else None)
    if small:
        yield Files(small, size, fingerprint, os.getcwd())


def total_bytes(paths: Iterable[str]) -> int | None:
    """What the units' sizes will add up to, if that can be known."""
    total = 0
    for file in (file for path in paths for file in list_files(path)):
        if not (status := _regular_file(file)):
            return None
        total += status.st_size
    return total


def _regular_file(path: str) -> os.stat_result | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status if stat.S_ISREG(status.st_mode) and path != STDIN and not path.startswith("/dev/") else None


def _cut(path: str, file_size: int | None) -> Iterator[Unit]:
    start = 0
    for batch in batched(read_file(path), UNIT_MAILS, UNIT_BYTES):
        end = batch[-1].end
        if file_size and end and end - start <= 2 * UNIT_BYTES:
            yield Shard(os.path.abspath(path), [item.source for item in batch], start, end - start, _fingerprint(batch))
        else:
            items = [Item(item.source, item.raw, item.error) for item in batch]
            # A guess at the progress through a table or a compressed file, which never passes its end.
            end = end or min(file_size or 0, start + sum(len(item.raw) for item in batch) // 3)
            yield Carried(items, end - start, _fingerprint(items))
        start = end


def _fingerprint(items: list[Item]) -> int:
    fingerprint = 0
    for item in items:
        fingerprint = zlib.crc32(item.raw, zlib.crc32(item.source.encode(), fingerprint))
    return fingerprint
