"""Filling the review queue from an IMAP folder, and knowing when that does not work."""

import hashlib
import sys
import threading
from collections.abc import Iterator
from datetime import UTC, datetime

from lurelens.mail.imap import watch
from lurelens.mail.sources.imap_account import parse_url
from lurelens.mail.sources.item import Item
from lurelens.progress import warn
from lurelens.serve.service import Service


class Feed(threading.Event):
    """Set it to stop it."""

    def __init__(self, service: Service, url: str, interval: float) -> None:
        super().__init__()
        self._service = service
        self._folder = parse_url(url).url
        self._failing_since = ""
        name = f"imap-{hashlib.sha256(self._folder.encode()).hexdigest()[:16]}.json"
        items = watch(url, service.database.path.with_name(name), interval=interval, stop=self)
        threading.Thread(target=self._run, args=(items,), name="imap", daemon=True).start()

    def wait(self, timeout: float | None = None) -> bool:
        """`watch` waits here after each look at the folder: after one that failed, while it handles the error."""
        self._note(sys.exception())
        return super().wait(timeout)

    def _run(self, items: Iterator[Item]) -> None:
        try:
            # One at a time: asking for the next message records the last as done, so it must be stored by then.
            for item in items:
                self._service.keep([item])
                self._note(None)
        except Exception as error:  # scanning goes on; the page, the log and the metrics say that the feed does not
            self._note(None)
            trouble = f"No more mail is fetched from {self._folder} until a restart: {error}"
            self._service.troubles[self] = trouble
            self._service.metrics.feeds.inc()
            warn(trouble)

    def _note(self, error: BaseException | None) -> None:
        self._service.metrics.failing_feeds.inc(bool(error) - bool(self._failing_since))
        if error:
            self._failing_since = self._failing_since or f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"
            self._service.troubles[self] = (
                f"No mail has been fetched from {self._folder} since {self._failing_since}: {error}. Still trying."
            )
        else:
            self._failing_since = ""
            self._service.troubles.pop(self, None)
