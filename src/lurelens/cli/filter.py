"""`lurelens filter`."""

import os
import sys
from multiprocessing.connection import Connection
from typing import Any

import click

from lurelens.bulk.children import CHILDREN
from lurelens.cli import options
from lurelens.progress import warn
from lurelens.render.headers import stamp
from lurelens.report import Report


@click.command(short_help="Add X-Lurelens-* headers to one mail, in a pipe.")
@options.scanning
@click.option(
    "--timeout",
    type=click.FloatRange(0, 3600),
    default=8,
    metavar="SECONDS",
    help="Pass the mail on unjudged after this long.",
)
def filter(timeout: float, **settings: Any) -> None:
    """Copy one mail from standard input to standard output, with X-Lurelens-* headers. Exits 0 if it was written."""
    raw = sys.stdin.buffer.read()
    try:
        report = _scan_apart(raw, settings, timeout)
    except Exception as error:
        report = _unjudged(error)
    with open(sys.stdout.fileno(), "wb", closefd=False) as output:
        output.write(stamp(raw, report))
    if report.error:
        warn(f"the mail was passed on unjudged: {report.error}")


def _scan_apart(raw: bytes, settings: dict[str, Any], timeout: float) -> Report:
    """Scan in a child process, so that not even a crash or a hang in native code takes the mail with it."""
    receiver, sender = CHILDREN.Pipe(duplex=False)
    child = CHILDREN.Process(target=_scan, args=(raw, settings, sender))
    child.start()
    sender.close()
    try:
        if not receiver.poll(timeout):
            raise TimeoutError(f"the scan took more than {timeout:g} seconds")
        return receiver.recv()
    except EOFError:
        raise ChildProcessError("the scanner crashed") from None
    finally:
        child.kill()


def _scan(raw: bytes, settings: dict[str, Any], sender: Connection) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # whatever a library prints must not end up in the mail
    try:
        from lurelens.scanner import Scanner

        sender.send(Scanner(**settings).scan(raw))
    except Exception as error:
        sender.send(_unjudged(error))


def _unjudged(error: Exception) -> Report:
    return Report("", "unreadable", error=str(error) or type(error).__name__)
