"""Two long tasks: scanning an upload, and adapting the model."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from itertools import islice, takewhile

from lurelens.data.examples import Example
from lurelens.errors import LurelensError
from lurelens.mail.parse import parse_message
from lurelens.mail.sources.item import Item
from lurelens.serve.export import corrections
from lurelens.serve.service import Service
from lurelens.serve.tasks import Task
from lurelens.serve.uploads import UNPACKED_RATIO, Upload, is_clutter, read_files

MOST_EXAMPLES = 1000


def start_upload(service: Service, files: Sequence[Upload]) -> Task:
    """The task closes the files."""
    title = files[0][0][-100:] or "the upload" if len(files) == 1 else f"{len(files):,} files"
    return service.tasks.start(Task("upload", f"Scanning {title}", progress=0), partial(_upload, service, files))


def _upload(service: Service, files: Sequence[Upload], task: Task) -> None:
    room = limit = UNPACKED_RATIO * service.max_upload_bytes

    def is_wanted(item: Item) -> bool:
        nonlocal room
        room -= len(item.raw)
        return room >= 0 and not task.is_cancelling

    with ExitStack() as closing:
        for _, stream in files:
            closing.enter_context(stream)
        for batch in service.keep(takewhile(is_wanted, _read_with_progress(files, task))):
            for _, kept in batch:
                task.mails += 1
                task.known += not kept.is_new
                task.first = task.first or kept.id
            if task.is_cancelling:
                return
    if room < 0:
        raise LurelensError(f"over the limit of {limit:,} unpacked bytes in an upload")


def _read_with_progress(files: Sequence[Upload], task: Task) -> Iterator[Item]:
    sizes = [stream.seek(0, os.SEEK_END) for _, stream in files]
    done, total = 0, sum(sizes) or 1
    for (name, stream), size in zip(files, sizes, strict=True):
        stream.seek(0)
        if is_clutter(name, stream, size):
            task.skipped += 1
        else:
            for item in read_files([(name, stream)]):
                task.progress = (done + (item.end or (size if stream.closed else stream.tell()))) / total
                yield item
        done += size


def start_adapting(service: Service) -> Task:
    return service.tasks.start(Task("adapt", "Adapting the model"), partial(_adapt, service))


def _adapt(service: Service, task: Task) -> None:
    examples = []
    for item in islice(corrections(service, service.reviews.most_telling()), MOST_EXAMPLES):
        if task.is_cancelling:
            return
        with suppress(LurelensError):  # a verdict on mail that cannot be read teaches nothing
            if (message := parse_message(item.raw)).plain_sentences:
                label, source = item.columns["label"], f"mail {item.columns['id']}"
                examples.append(Example(message.plain_sentences, label, item.columns, message, source))
                task.mails += 1
    if not examples:
        raise LurelensError("there is nothing to learn from yet: give some mail a verdict first")
    name = service.models.adapt(examples)
    if task.is_cancelling:
        service.models.remove(name)
    else:
        task.message = name
