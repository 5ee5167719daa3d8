"""Request bodies as messages. A large body waits in an unnamed file, not in memory."""

import tempfile
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import ExitStack, asynccontextmanager
from dataclasses import replace
from typing import IO

from fastapi import HTTPException, Request

from lurelens.mail.sources import kinds
from lurelens.mail.sources.item import Item
from lurelens.mail.sources.reader import read_stream
from lurelens.mail.sources.streams import CHUNK_BYTES

SMALL_BYTES = 256_000
MOST_FILES = 1_000
MOST_MESSAGES = 10_000
UNPACKED_RATIO = 5  # how far a compressed upload may exceed the limit on a request

Upload = tuple[str, IO[bytes]]


async def take_body(request: Request) -> tuple[IO[bytes], int]:
    """The body, which the caller closes, and its size."""
    with ExitStack() as on_failure:
        body = on_failure.enter_context(tempfile.SpooledTemporaryFile(SMALL_BYTES))
        async for chunk in request.stream():
            body.write(chunk)
        on_failure.pop_all()
    size = body.tell()
    body.seek(0)
    return body, size


@asynccontextmanager
async def uploads(request: Request, source: str) -> AsyncIterator[list[Upload]]:
    with ExitStack() as closing:
        yield [(name, closing.enter_context(stream)) for name, stream in await take_uploads(request, source)]


async def take_uploads(request: Request, source: str) -> list[Upload]:
    """The files of a multipart form, or else the body as one file named `source`. The caller closes them."""
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        return [(source, (await take_body(request))[0])]
    form = await request.form(max_files=MOST_FILES)
    files: list[Upload] = [
        (part.filename or "", part.file) for _, part in form.multi_items() if not isinstance(part, str)
    ]
    if not files or len(files) < len(form.multi_items()):
        await form.close()
        raise HTTPException(400, "send each part of the form as a file: curl -F file=@mail.eml")
    return files


def is_clutter(name: str, stream: IO[bytes], size: int) -> bool:
    """Whether it is a file that `scan` would skip in a folder, such as an index. Only a folder's files have a path."""
    if "/" not in name or not kinds.why_no_mail(name, size):
        return False
    head = stream.read(CHUNK_BYTES)
    stream.seek(0)
    return not kinds.holds_mail(name, head)


def read_uploads(files: Iterable[Upload], max_bytes: int) -> list[Item]:
    """Every message in the files. A batch past a limit is refused before any of it is scanned or stored."""
    items = []
    room = UNPACKED_RATIO * max_bytes
    for item in read_files(files):
        items.append(item)
        room -= len(item.raw)
        if len(items) > MOST_MESSAGES:
            raise HTTPException(413, f"over the limit of {MOST_MESSAGES:,} messages in a request")
        if room < 0:
            raise HTTPException(413, f"over the limit of {UNPACKED_RATIO * max_bytes:,} unpacked bytes in a request")
    return items


def read_files(files: Iterable[Upload]) -> Iterator[Item]:
    """Straight from the request's unnamed files, which even `kill -9` cannot leave behind."""
    for name, stream in files:
        # The end of a long name tells a table from a mailbox. Notes would put a client's names in the log.
        for item in read_stream(stream, name[-500:], note=lambda _: None):
            yield replace(item, columns={})
