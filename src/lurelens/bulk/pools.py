"""Running units on other processes, in order, so that a crash costs only the mail that caused it."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Protocol

from lurelens.bulk.children import CHILDREN
from lurelens.bulk.job import Job, Result, run
from lurelens.bulk.units import Carried, Unit
from lurelens.mail.sources.item import Item

UNITS_AHEAD = 4  # per worker: enough to keep each busy, and what bounds memory


class Pool(Protocol):
    job: Job
    workers: int
    crash: type[Exception]  # what a future raises when its worker died

    def submit(self, unit: Unit) -> "Future[Result]": ...
    def recover(self) -> None: ...
    def close(self) -> None: ...


def run_in_order(pool: Pool, units: Iterable[Unit]) -> Iterator[tuple[Unit, Result]]:
    pending: deque[tuple[Unit, Future[Result]]] = deque()
    units = iter(units)
    try:
        while True:
            while len(pending) < UNITS_AHEAD * pool.workers and (unit := next(units, None)):
                pending.append((unit, pool.submit(unit)))
            if not pending:
                return
            try:
                result = pending[0][1].result()
            except pool.crash:
                # Any of the running units may be the cause, so each runs again by itself.
                pool.recover()
                while pending:
                    unit = pending.popleft()[0]
                    yield unit, _run_alone(pool, unit)
            else:
                yield pending.popleft()[0], result
    finally:
        pool.close()


def _run_alone(pool: Pool, unit: Unit) -> Result:
    try:
        return pool.submit(unit).result()
    except pool.crash:
        pool.recover()
    items = list(unit.items())
    if len(items) > 1:
        middle = len(items) // 2
        return _run_alone(pool, Carried(items[:middle])) + _run_alone(pool, Carried(items[middle:]))
    return run(pool.job, Carried([Item(item.source, error="this message crashed its worker") for item in items]))


class LocalPool:
    crash: type[Exception] = BrokenProcessPool

    def __init__(self, job: Job, workers: int) -> None:
        self.job = job
        self.workers = workers
        self._executor = self._start()

    def _start(self) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(self.workers, CHILDREN, _start_worker, (self.job,))

    def submit(self, unit: Unit) -> "Future[Result]":
        try:
            return self._executor.submit(_run_in_worker, unit)
        except BrokenProcessPool as error:
            failed: Future[Result] = Future()
            failed.set_exception(error)
            return failed

    def recover(self) -> None:
        self.close()
        self._executor = self._start()

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)


_workers_job: Job


def _start_worker(job: Job) -> None:
    """The job is handed over once, since a large profile takes longer to send than a unit to scan."""
    global _workers_job
    _workers_job = job
    _follow_parent()


def _run_in_worker(unit: Unit) -> Result:
    return run(_workers_job, unit)


def _follow_parent() -> None:
    """Ctrl-C is the parent's to handle, and a killed parent leaves no worker behind."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()

    def end_with_parent() -> None:
        if parent:
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
