"""Scanning in other processes, so that it uses several cores, and a crash costs only the mail that caused it."""

import asyncio
import os
import socket
import subprocess
import sys
import threading
import weakref
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from multiprocessing.connection import Connection
from typing import NamedTuple

from lurelens.errors import LurelensError
from lurelens.mail.sources.item import Item
from lurelens.progress import warn
from lurelens.report import Report
from lurelens.serve.metrics import Metrics
from lurelens.serve.worker import Answer, Answers, Options, answer, load_scanner

_START = "from lurelens.serve.worker import run_forker; run_forker()"
_BROKEN = (EOFError, OSError)  # what a connection raises once the other end has died
_BUFFER_BYTES = 1_000_000  # Linux grants about 400 kB


class _Died(Exception):
    """The worker died before it answered."""


class _Forker:
    """It ends, and its workers with it, once this is closed or dropped or the service dies."""

    def __init__(self, options: Options) -> None:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("LURELENS_")}  # secrets
        self._control, theirs = socket.socketpair()
        with theirs:
            # -P: a folder of hostile files may be the current one. Its own group: Ctrl-C is the service's to handle.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", _START],
                stdin=theirs.fileno(),
                process_group=0,
                env={**environment, "OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            )
        self.close = weakref.finalize(self, _end, self._control, self.process)
        try:
            with Connection(os.dup(self._control.fileno())) as forker:
                forker.send(options)
                loaded = forker.recv()
        except _BROKEN as error:
            raise LurelensError("the process that loads the model has died") from error
        if isinstance(loaded, LurelensError):
            raise loaded
        self.model_name: str = loaded

    def fork(self) -> "_Worker":
        ours, theirs = socket.socketpair()
        for end in (ours, theirs):
            end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER_BYTES)
        with theirs:
            connection = Connection(ours.detach())
            socket.send_fds(self._control, [b"+"], [theirs.fileno()])
        return _Worker(connection, connection.recv(), self)


def _end(control: socket.socket, process: "subprocess.Popen[bytes]") -> None:
    control.close()
    process.wait()


class _Worker(NamedTuple):
    connection: Connection
    pid: int
    forker: _Forker  # held, so that it lasts


async def _readable(descriptor: int) -> None:
    loop, is_readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(descriptor, is_readable.set)
    try:
        await is_readable.wait()
    finally:
        loop.remove_reader(descriptor)
        os.set_blocking(descriptor, True)  # uvloop has changed that


class Workers:
    """Each scan has a worker to itself meanwhile, so the callers decide how many there are."""

    def __init__(self, options: Options, metrics: Metrics, most_idle: int) -> None:
        self._options = options
        self._metrics = metrics
        self._most_idle = most_idle
        self._forker = _Forker(options)
        self.model_name = self._forker.model_name
        self._forking = threading.Lock()
        self._idle: list[_Worker] = []
        self._is_closed = False

    def scan(self, items: Sequence[Item]) -> Answers:
        try:
            return self._ask(self._take(), items)
        except _Died:
            return self._scan_again(items)

    async def scan_small(self, items: Sequence[Item], threads: Executor) -> Answers:
        """From the event loop, which saves two changes of thread. The mail must fit a socket's buffer."""
        loop = asyncio.get_running_loop()
        try:
            worker = self._idle.pop()
        except IndexError:
            return await loop.run_in_executor(threads, self.scan, items)
        try:
            with self._watching(worker):
                worker.connection.send(items)
                await _readable(worker.connection.fileno())
                return self._receive(worker)
        except _Died:
            return await loop.run_in_executor(threads, self._scan_again, items)

    def close(self) -> None:
        self._is_closed = True
        self._forker.close()

    def _scan_again(self, items: Sequence[Item]) -> Answers:
        """Each by itself. The worker may have been killed for another's sake, or before it was asked."""
        answers: Answers = []
        for item in items:
            try:
                answers += self._ask(self._fork(), [item])
            except _Died:
                error = "this message crashed its worker"
                answers.append([Answer.of(Report(item.source, "unreadable", model=self.model_name, error=error))])
        return answers

    def _ask(self, worker: _Worker, items: Sequence[Item]) -> Answers:
        with self._watching(worker):
            worker.connection.send(items)
            return self._receive(worker)

    @contextmanager
    def _watching(self, worker: _Worker) -> Iterator[None]:
        try:
            yield
        except _BROKEN as error:
            self._check_open()
            self._metrics.worker_deaths.inc()
            warn(f"worker {worker.pid} has died")
            raise _Died from error

    def _receive(self, worker: _Worker) -> Answers:
        outcome, seconds = worker.connection.recv()
        self._metrics.scan_seconds.inc(seconds)
        if len(self._idle) < self._most_idle:
            self._idle.append(worker)  # any other ends, as its connection is dropped
        if isinstance(outcome, LurelensError):
            raise outcome
        return outcome

    def _take(self) -> _Worker:
        try:
            return self._idle.pop()
        except IndexError:
            return self._fork()

    def _fork(self) -> _Worker:
        with self._forking:
            self._check_open()
            try:
                return self._forker.fork()
            except _BROKEN:
                forker = _Forker(self._options)
            if forker.model_name != self.model_name:
                raise LurelensError(f"the model's folder no longer holds {self.model_name}: restart the service")
            self._forker = forker
            try:
                return forker.fork()
            except _BROKEN as error:
                raise LurelensError("no worker process can be started") from error

    def _check_open(self) -> None:
        if self._is_closed:
            raise LurelensError("the service is stopping")


class InProcess:
    """In place of `Workers` where forking is not safe, which is everywhere but on Linux."""

    def __init__(self, options: Options) -> None:
        self._scanner = load_scanner(options)
        self.model_name = self._scanner.model_name

    def scan(self, items: Sequence[Item]) -> Answers:
        return answer(self._scanner, items)

    async def scan_small(self, items: Sequence[Item], threads: Executor) -> Answers:
        return await asyncio.get_running_loop().run_in_executor(threads, self.scan, items)

    def close(self) -> None:
        pass
