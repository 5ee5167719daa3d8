"""Whose turn it is to be scanned."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

SLOW_SECONDS = 0.05  # a mail that has taken this long gives up its turn, and goes on beside the others
MOST_SLOW = 4  # at once, before other mail waits for them
BATCHES = 2  # requests at once; each has all its mail in memory


class Lanes:
    def __init__(self, jobs: int) -> None:
        self._turns = asyncio.Semaphore(jobs)
        self._places = asyncio.Semaphore(jobs + MOST_SLOW)
        self._heavy_places = asyncio.Semaphore(jobs + MOST_SLOW // 2)  # so that they never have all
        self.threads = ThreadPoolExecutor(jobs + MOST_SLOW, "mail")
        self._batches = ThreadPoolExecutor(BATCHES, "batch")

    async def mail(self, scan: Callable[[], Awaitable[T]]) -> T:
        """In order of arrival, `jobs` at a time."""
        has_turn = True

        def give_up_turn() -> None:
            nonlocal has_turn
            if has_turn:
                has_turn = False
                self._turns.release()

        async with self._places:
            await self._turns.acquire()
            timer = asyncio.get_running_loop().call_later(SLOW_SECONDS, give_up_turn)
            try:
                return await scan()
            finally:
                timer.cancel()
                give_up_turn()

    async def heavy_mail(self, job: Callable[[], T]) -> T:
        """One that is large, or waits for the database."""
        async with self._heavy_places:
            return await self.mail(lambda: asyncio.get_running_loop().run_in_executor(self.threads, job))

    async def batch(self, job: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._batches, job)


def map_ahead(function: Callable[[T], R], values: Iterable[T], threads: int) -> Iterator[R]:
    """`map`, with the threads kept busy while the caller deals with a result. Few values are held at a time."""
    pending: deque[Future[R]] = deque()
    executor = ThreadPoolExecutor(threads, "ahead")
    try:
        for value in values:
            pending.append(executor.submit(function, value))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
