"""`lurelens watch`."""

import os
import signal
import sys
import threading
from pathlib import Path
from typing import Annotated, BinaryIO, Literal

import typer

from lurelens.cli import options


def watch(
    url: Annotated[str, typer.Argument(help="imaps://USER@HOST[:PORT]/FOLDER")],
    state: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Records how far the folder was read; under ~/.local/state by default."),
    ] = None,
    interval: Annotated[float, typer.Option(min=0.05, metavar="SECONDS", help="Between looks for new mail.")] = 30.0,
    format: Annotated[Literal["text", "jsonl", "csv", "ecs"], typer.Option("--format", "-f")] = "text",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Append here, not to standard output.")
    ] = None,
    model: options.Model = None,
    top: Annotated[int, typer.Option(min=1, metavar="K", help="Evidence sentences per mail.")] = 3,
    reported: options.Reported = False,
    trust_auth: options.TrustAuth = None,
) -> None:
    """Judge each mail that reaches an IMAP folder, changing nothing there. Resumes where it stopped.

    The login comes from LURELENS_IMAP_PASSWORD or LURELENS_IMAP_TOKEN; add _FILE to either to name a file.
    """
    from lurelens.mail import imap
    from lurelens.render.formats import line_format
    from lurelens.scanner import Scanner

    stop = threading.Event()
    items = imap.watch(url, state or _default_state(url), interval=interval, stop=stop)
    scanner = Scanner(model, top=top, reported=reported, trust_auth=trust_auth or ())
    _stop_on_signals(stop)
    with _open_log(output) if output else sys.stdout.buffer as stream:
        form = line_format(format, stream.isatty())
        if not (stream.seekable() and os.fstat(stream.fileno()).st_size):
            stream.write(form.header)
        for item in items:  # asking for the next one records this one as done
            stream.write(form.line(scanner.scan_batch([item])[0]))
            stream.flush()
            if output and output.is_file():
                os.fsync(stream.fileno())


def _default_state(url: str) -> Path:
    from hashlib import sha256

    from lurelens.mail.sources.imap_account import parse_url
    from lurelens.user_folders import FOLDERS

    return FOLDERS.user_state_path / f"watch-{sha256(parse_url(url).url.encode()).hexdigest()[:16]}.json"


def _open_log(path: Path) -> BinaryIO:
    """Reports hold mail, so a new file is private. A line that a crash left unfinished is ended."""
    is_unfinished = False
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as earlier:
            earlier.seek(-1, os.SEEK_END)
            is_unfinished = earlier.read(1) != b"\n"
    stream = open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
    stream.write(b"\n" * is_unfinished)
    return stream


def _stop_on_signals(stop: threading.Event) -> None:
    """The first signal lets the current report finish; a second ends the program at once."""

    def handle(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        threading.Thread(target=stop.set).start()  # the interrupted thread may hold the event's lock

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handle)
