"""What the routes, the long tasks and the IMAP feed share."""

import asyncio
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, TypeVar

from lurelens.mail.sources.item import Item, batched
from lurelens.report import Report
from lurelens.serve.database import Database
from lurelens.serve.listing import Listing
from lurelens.serve.metrics import Metrics
from lurelens.serve.models import Models, Options
from lurelens.serve.reviews import Reviews
from lurelens.serve.store import Kept, Store
from lurelens.serve.tasks import Task, Tasks

T = TypeVar("T")
Lane = Literal["small", "large", "batch"]


class Service:
    def __init__(self, database: Database, options: Options, max_bytes: int, max_upload_bytes: int) -> None:
        self.database = database
        self.store = Store(database)
        self.listing = Listing(database)
        self.reviews = Reviews(database)
        self.models = Models(database, options)
        self.tasks = Tasks()
        self.max_bytes = max_bytes
        self.max_upload_bytes = max_upload_bytes
        self.metrics = Metrics()
        self.troubles: dict[object, str] = {}  # for the page to show, by what has them
        self._switching = threading.Lock()
        self._has_taken_up_queue = False
        # Ordinary mail never waits behind a huge one or a mailbox, and few of those are in memory at a time.
        self._lanes = {
            lane: ThreadPoolExecutor(threads, lane) for lane, threads in (("small", 4), ("large", 2), ("batch", 1))
        }

    def take_up_queue(self) -> None:
        """At its first use, not at the start: a service that only scans may share the folder, with other options."""
        if not self._has_taken_up_queue:
            with self._switching:
                if not self._has_taken_up_queue:
                    self.store.expect(self.models.in_use.digest)
                    self.start_rescan()
                    self._has_taken_up_queue = True

    def start_rescan(self) -> Task:
        """Of the mail whose report is outdated."""
        return self.tasks.start(Task("rescan", "Scanning the queue again"), self._rescan_outdated)

    def use_model(self, name: str) -> Task:
        with self._switching:
            model = self.models.load(name)
            self.store.expect(model.digest)
            self.models.use(model)
            return self.start_rescan()

    async def run(self, lane: Lane, job: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._lanes[lane], job)

    def scan(self, items: Iterable[Item], keep: bool) -> Iterator[tuple[Report, int | None]]:
        """Each report; with `keep`, the mail is put in the review queue first, and its id comes too."""
        for batch in batched(items):
            if keep:
                yield from ((report, kept.id) for report, kept in self.keep(batch))
            else:
                yield from ((report, None) for report in self._counted(self.models.in_use.scanner.scan_each(batch)))

    def keep(self, batch: Sequence[Item]) -> list[tuple[Report, Kept]]:
        """Scan the messages and put them in the queue."""
        self.take_up_queue()
        model = self.models.in_use
        reports = model.scanner.scan_each(batch)
        kept = self.store.add(zip([item.raw for item in batch], reports, strict=True), model.digest)
        if model is not self.models.in_use:  # the rescan for the new model may have passed these by
            self._rescan(batch)
        return list(zip(self._counted(reports), (mail for mails in kept for mail in mails), strict=True))

    def _rescan_outdated(self, task: Task) -> None:
        model = self.models.in_use
        ids = self.store.outdated(model.digest)
        task.total = len(ids)
        for batch in batched(Item("", self.store.raw(id) or b"") for id in ids):
            if task.is_cancelling or model is not self.models.in_use:  # the new model has a task of its own
                return
            self._rescan([item for item in batch if item.raw])
            task.mails += len(batch)
            task.progress = task.mails / len(ids)

    def _rescan(self, batch: Sequence[Item]) -> None:
        model = None
        while model is not self.models.in_use:
            model = self.models.in_use
            reports = model.scanner.scan_each(batch)
            self.store.replace_reports(zip([item.raw for item in batch], reports, strict=True), model.digest)

    def _counted(self, reports_of_each: list[list[Report]]) -> list[Report]:
        reports = [report for reports in reports_of_each for report in reports]
        for report in reports:
            self.metrics.messages.labels(report.verdict).inc()
        return reports
