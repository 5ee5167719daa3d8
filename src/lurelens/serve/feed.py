"""Filling the review queue from an IMAP folder, and knowing when that does not work."""

import hashlib
import threading
from collections.abc import Iterator
from datetime import UTC, datetime

from lurelens.errors import LurelensError
from lurelens.mail.imap import watch_batches
from lurelens.mail.sources.imap_account import parse_url
from lurelens.mail.sources.item import Item
from lurelens.progress import warn
from lurelens.serve.service import Service

BATCH = 512  # mails. Those that a crash repeats are known to the queue, and change nothing.


class Feed:
    def __init__(self, service: Service, url: str, interval: float) -> None:
        self._stop = threading.Event()
        self._service = service
        self._folder = parse_url(url).url
        self._failing_since = ""
        name = f"imap-{hashlib.sha256(self._folder.encode()).hexdigest()[:16]}.json"
        state_file = service.database.path.with_name(name)
        batches = watch_batches(url, state_file, BATCH, interval, self._stop, self._note)
        threading.Thread(target=self._run, args=(batches,), name="imap", daemon=True).start()

    def stop(self) -> None:
        self._stop.set()

    def _run(self, batches: Iterator[list[Item]]) -> None:
        try:
            # Asking for the next batch records the last as done, so it must be stored by then.
            for batch in batches:
                for _ in self._service.keep(batch):
                    self._note(None)
        except Exception as error:  # scanning goes on; the page, the log and the metrics say that the feed does not
            if self._stop.is_set():
                return
            self._note(None)
            trouble = f"No more mail is fetched from {self._folder} until a restart: {error}"
            self._service.troubles[self] = trouble
            self._service.metrics.feeds.inc()
            warn(trouble)

    def _note(self, error: LurelensError | None) -> None:
        self._service.metrics.failing_feeds.inc(bool(error) - bool(self._failing_since))
        if error:
            self._failing_since = self._failing_since or f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"
            self._service.troubles[self] = (
                f"No mail has been fetched from {self._folder} since {self._failing_since}: {error}. Still trying."
            )
        else:
            self._failing_since = ""
            self._service.troubles.pop(self, None)
