"""What the routes, the long tasks and the IMAP feed share."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from lurelens.mail.sources.item import Item, batched
from lurelens.serve.database import Database
from lurelens.serve.lanes import Lanes, map_ahead
from lurelens.serve.listing import Listing
from lurelens.serve.metrics import Metrics
from lurelens.serve.models import InUse, Models
from lurelens.serve.reviews import Reviews
from lurelens.serve.store import Kept, Scanned, Store
from lurelens.serve.tasks import Task, Tasks
from lurelens.serve.worker import Answer, Answers, Options


class _Scanned(NamedTuple):
    items: Sequence[Item]
    answers: Answers
    model: InUse

    def messages(self) -> list[Scanned]:
        return [
            (item, [answer.report() for answer in answers])
            for item, answers in zip(self.items, self.answers, strict=True)
        ]


def _worst(answers: Answers) -> Answer:
    return max(answers[0], key=lambda answer: answer.badness)


class Service:
    def __init__(
        self, database: Database, options: Options, max_bytes: int, max_upload_bytes: int, jobs: int = 1
    ) -> None:
        self.database = database
        self.store = Store(database)
        self.listing = Listing(database)
        self.reviews = Reviews(database)
        self.metrics = Metrics()
        self.models = Models(database, options, self.metrics, jobs)
        self.tasks = Tasks()
        self.lanes = Lanes(jobs)
        self.max_bytes = max_bytes
        self.max_upload_bytes = max_upload_bytes
        self.troubles: dict[object, str] = {}  # for the page to show, by what has them
        self._jobs = jobs
        self._switching = threading.Lock()
        self._has_taken_up_queue = False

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

    def close(self) -> None:
        self.models.in_use.workers.close()

    def scan_one(self, item: Item) -> Answer:
        """Its worst report."""
        return _worst(self._counted(self.models.in_use.workers.scan([item])))

    async def scan_small(self, item: Item) -> Answer:
        return _worst(self._counted(await self.models.in_use.workers.scan_small([item], self.lanes.threads)))

    def keep_one(self, item: Item) -> list[tuple[Answer, Kept]]:
        """Scan the message and put it in the queue."""
        self.take_up_queue()
        return self._store(self._scan_batch([item]))

    def scan(self, items: Iterable[Item]) -> Iterator[Answer]:
        for scanned in self._scan_batches(items):
            yield from chain.from_iterable(self._counted(scanned.answers))

    def keep(self, items: Iterable[Item]) -> Iterator[list[tuple[Answer, Kept]]]:
        """Scan the messages and put them in the queue, a batch at a time."""
        self.take_up_queue()
        return map(self._store, self._scan_batches(items))

    def _scan_batches(self, items: Iterable[Item]) -> Iterator[_Scanned]:
        return map_ahead(self._scan_batch, batched(items), self._jobs)

    def _scan_batch(self, batch: Sequence[Item]) -> _Scanned:
        model = self.models.in_use
        return _Scanned(batch, model.workers.scan(batch), model)

    def _store(self, scanned: _Scanned) -> list[tuple[Answer, Kept]]:
        kept = self.store.add(scanned.messages(), scanned.model.digest)
        if scanned.model is not self.models.in_use:  # the rescan for the new model may have passed these by
            self._replace_reports(self._scan_batch(scanned.items))
        return list(zip(chain.from_iterable(self._counted(scanned.answers)), chain.from_iterable(kept), strict=True))

    def _rescan_outdated(self, task: Task) -> None:
        model = self.models.in_use
        ids = self.store.outdated(model.digest)
        task.total = len(ids)
        for scanned in self._scan_batches(filter(None, map(self.store.item, ids))):
            if task.is_cancelling or model is not self.models.in_use:  # the new model has a task of its own
                return
            self._replace_reports(scanned)
            task.mails += len(scanned.items)
            task.progress = task.mails / len(ids)

    def _replace_reports(self, scanned: _Scanned) -> None:
        self.store.replace_reports(scanned.messages(), scanned.model.digest)
        while scanned.model is not self.models.in_use:
            scanned = self._scan_batch(scanned.items)
            self.store.replace_reports(scanned.messages(), scanned.model.digest)

    def _counted(self, answers: Answers) -> Answers:
        for answer in chain.from_iterable(answers):
            self.metrics.messages[answer.verdict].inc()
        return answers
