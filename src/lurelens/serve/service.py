"""What the routes and the IMAP feed share."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, TypeVar

from lurelens.mail.sources.item import Item, batched
from lurelens.report import Report
from lurelens.scanner import Scanner
from lurelens.serve.metrics import Metrics
from lurelens.serve.store import Store

T = TypeVar("T")
Lane = Literal["small", "large", "batch"]


class Service:
    def __init__(self, scanner: Scanner, store: Store, max_bytes: int) -> None:
        self.scanner = scanner
        self.store = store
        self.max_bytes = max_bytes
        self.metrics = Metrics()
        self.feed_errors: list[str] = []
        # Ordinary mail never waits behind a huge one or a mailbox, and few of those are in memory at a time.
        self._lanes = {
            lane: ThreadPoolExecutor(threads, lane) for lane, threads in (("small", 4), ("large", 2), ("batch", 1))
        }

    async def run(self, lane: Lane, job: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._lanes[lane], job)

    def scan(self, items: Iterable[Item], keep: bool) -> Iterator[tuple[Report, int | None]]:
        """Each report; with `keep`, the mail is put in the review queue first, and its id comes too."""
        for batch in batched(items):
            reports = self.scanner.scan_batch(batch)
            for report in reports:
                self.metrics.messages.labels(report.verdict).inc()
            if keep:
                ids = self.store.add(zip([item.raw for item in batch], reports, strict=True))
                yield from zip(reports, ids, strict=True)
            else:
                yield from ((report, None) for report in reports)
