"""`lurelens watch`."""

import os
import signal
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import click

from lurelens.cli import options
from lurelens.errors import LurelensError


@click.command(short_help="Judge each mail that reaches an IMAP folder.")
@click.argument("url", help="imaps://USER@HOST[:PORT]/FOLDER")
@options.file("--state", help="Records how far the folder was read; under ~/.local/state by default.")
@click.option(
    "--interval", type=click.FloatRange(min=0.05), default=30, metavar="SECONDS", help="Between looks for new mail."
)
@options.formats("jsonl", "csv", "ecs")
@options.file("--output", "-o", help="Append here, not to standard output.")
@options.top
@options.scanning
def watch(
    url: str,
    state: Path | None,
    interval: float,
    format: str,
    output: Path | None,
    top: int,
    model: Path | None,
    reported: bool,
    trust_auth: Sequence[str],
    profile: Path | None,
) -> None:
    """Judge each mail that reaches an IMAP folder, changing nothing there. Resumes where it stopped.

    The login comes from LURELENS_IMAP_PASSWORD or LURELENS_IMAP_TOKEN; add _FILE to either to name a file.
    """
    from lurelens.bulk.output import check_output, open_output
    from lurelens.mail import imap
    from lurelens.mail.sources.imap_account import FILE_VARIABLES
    from lurelens.render.formats import line_format
    from lurelens.scanner import Scanner

    state = state or _default_state(url)
    if output and output.resolve() == state.resolve():
        raise LurelensError("--output and --state name the same file")
    check_output(output, [state, model, profile, *(os.environ.get(name) for name in FILE_VARIABLES)])
    stop = threading.Event()
    items = imap.watch(url, state, interval=interval, stop=stop)
    scanner = Scanner(model, top=top, reported=reported, trust_auth=trust_auth, profile=profile)
    _stop_on_signals(stop)
    with open_output(output, shared=True) as stream:
        if output and output.is_file():
            _end_last_line(stream)
        form = line_format(format, stream.isatty())
        if not (stream.seekable() and os.fstat(stream.fileno()).st_size):
            stream.write(form.header)
        for item in items:  # asking for the next one records this one as done
            stream.write(b"".join(map(form.line, scanner.scan_items([item]))))
            stream.flush()
            if output and output.is_file():
                os.fsync(stream.fileno())


def _default_state(url: str) -> Path:
    from hashlib import sha256

    from lurelens.mail.sources.imap_account import parse_url
    from lurelens.user_folders import FOLDERS

    return FOLDERS.user_state_path / f"watch-{sha256(parse_url(url).url.encode()).hexdigest()[:16]}.json"


def _end_last_line(log: BinaryIO) -> None:
    """A crash may have left it unfinished."""
    if size := log.seek(0, os.SEEK_END):
        log.seek(size - 1)
        if log.read(1) != b"\n":
            log.write(b"\n")


def _stop_on_signals(stop: threading.Event) -> None:
    """The first signal lets the current report finish; a second ends the program at once."""

    def handle(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        threading.Thread(target=stop.set).start()  # the interrupted thread may hold the event's lock

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handle)
