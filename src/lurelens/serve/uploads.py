"""Request bodies as messages. A large body waits in an unnamed file, not in memory."""

import tempfile
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import IO

from fastapi import HTTPException, Request

from lurelens.mail.sources.item import Item
from lurelens.mail.sources.reader import read_stream

SMALL_BYTES = 256_000
MOST_FILES = 1_000
MOST_MESSAGES = 10_000
UNPACKED_RATIO = 5  # how far a compressed upload may exceed the limit on a request

Upload = tuple[str, IO[bytes]]


@asynccontextmanager
async def spooled_body(request: Request) -> AsyncIterator[tuple[IO[bytes], int]]:
    """The body and its size."""
    with tempfile.SpooledTemporaryFile(SMALL_BYTES) as body:
        async for chunk in request.stream():
            body.write(chunk)
        size = body.tell()
        body.seek(0)
        yield body, size


@asynccontextmanager
async def uploads(request: Request, source: str) -> AsyncIterator[Iterable[Upload]]:
    """The files of a multipart form, or else the body as one file named `source`."""
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        async with spooled_body(request) as (body, _):
            yield [(source, body)]
        return
    async with request.form(max_files=MOST_FILES) as form:
        files = [(part.filename or "", part.file) for _, part in form.multi_items() if not isinstance(part, str)]
        if not files or len(files) < len(form.multi_items()):
            raise HTTPException(400, "send each part of the form as a file: curl -F file=@mail.eml")
        yield files


def read_uploads(files: Iterable[Upload], max_bytes: int) -> list[Item]:
    """Every message in the files. A batch past a limit is refused before any of it is scanned or stored."""
    items = []
    room = UNPACKED_RATIO * max_bytes
    for item in _read(files):
        items.append(item)
        room -= len(item.raw)
        if len(items) > MOST_MESSAGES:
            raise HTTPException(413, f"over the limit of {MOST_MESSAGES:,} messages in a request")
        if room < 0:
            raise HTTPException(413, f"over the limit of {UNPACKED_RATIO * max_bytes:,} unpacked bytes in a request")
    return items


def _read(files: Iterable[Upload]) -> Iterator[Item]:
    """Straight from the request's unnamed files, which even `kill -9` cannot leave behind."""
    for name, stream in files:
        # The end of a long name tells a table from a mailbox. Notes would put a client's names in the log.
        for item in read_stream(stream, name[-500:], note=lambda _: None):
            yield replace(item, columns={})
