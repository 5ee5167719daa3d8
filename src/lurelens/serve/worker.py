"""The processes that scan for the service. One loads the model, and forks a worker whenever it is asked for one.

So a worker starts at once, shares the model's memory, and has the same model even if its folder has changed since.
"""

import gc
import os
import signal
import socket
import sys
import time
import traceback
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import orjson

from lurelens.errors import LurelensError
from lurelens.judge.verdict import Verdict
from lurelens.mail.sources.item import Item
from lurelens.report import Report
from lurelens.signals.profile import Profile

if TYPE_CHECKING:
    from lurelens.scanner import Scanner

# What is loaded on first need: the lists, the readers of HTML and MIME, and the second reader.
_FIRST_MAILS = (
    "From: a@a.example\nContent-Type: multipart/mixed; boundary=a\n\n--a\nContent-Type: text/html\n\n"
    '<style>p {color: red}</style><p style="color: blue">Sign in <a href="https://b.example">here</a>.\n--a--\n',
    "Pasted text is always read twice.",
)


class Options(NamedTuple):
    model: Path | None = None
    top: int = 3
    reported: bool = False
    profile: Profile = Profile()


class Answer(NamedTuple):
    """A report as it is sent on. Making a `Report` of it would cost the service's one process more than all else."""

    verdict: Verdict
    badness: tuple[int, float]
    json: bytes

    @classmethod
    def of(cls, report: Report) -> "Answer":
        return cls(report.verdict, report.badness, report.to_json())

    def report(self) -> Report:
        return Report.from_dict(orjson.loads(self.json))


Answers = list[list[Answer]]  # as `Scanner.scan_each` gives reports


def load_scanner(options: Options) -> "Scanner":
    from lurelens.scanner import Scanner

    scanner = Scanner(options.model, top=options.top, reported=options.reported, profile=options.profile)
    for mail in _FIRST_MAILS:
        scanner.scan(mail)
    return scanner


def answer(scanner: "Scanner", items: Sequence[Item]) -> Answers:
    return [list(map(Answer.of, reports)) for reports in scanner.scan_each(items)]


def run_forker() -> None:
    """Standard input is a socket: options come in, the model's name goes out, then comes a socket for each worker."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # systemd sends it to all; the service first answers what it has
    with Connection(os.dup(0)) as service:
        try:
            scanner = load_scanner(service.recv())
        except LurelensError as error:
            service.send(error)
            return
        service.send(scanner.model_name)
    gc.freeze()  # or collecting would copy the shared pages
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # ended workers need no waiting for
    with socket.socket(fileno=os.dup(0)) as control:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        with suppress(OSError):  # as when no more processes are allowed; the service then starts afresh
            while descriptors := socket.recv_fds(control, 1, 1)[1]:
                if os.fork() == 0:
                    control.close()
                    _work(scanner, Connection(descriptors[0]))
                os.close(descriptors[0])
    os.killpg(0, signal.SIGKILL)  # the service has ended, however it did


def _work(scanner: "Scanner", service: Connection) -> None:
    """Never returns."""
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        service.send(os.getpid())
        while True:
            items = service.recv()
            started = time.process_time()
            try:
                outcome: Answers | LurelensError = answer(scanner, items)
            except LurelensError as error:
                outcome = error
            service.send((outcome, time.process_time() - started))
            del items, outcome
    except (EOFError, ConnectionError):
        pass
    except BaseException:
        traceback.print_exc(file=sys.stderr)
    finally:
        os._exit(0)
