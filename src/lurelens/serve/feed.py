"""Filling the review queue from an IMAP folder."""

import hashlib
import threading
from collections.abc import Iterator

from lurelens.mail.imap import watch
from lurelens.mail.sources.imap_account import parse_url
from lurelens.mail.sources.item import Item
from lurelens.progress import warn
from lurelens.serve.service import Service


def start_feed(service: Service, url: str, interval: float, stop: threading.Event) -> None:
    folder = parse_url(url).url
    state_file = service.store.path.with_name(f"imap-{hashlib.sha256(folder.encode()).hexdigest()[:16]}.json")
    items = watch(url, state_file, interval=interval, stop=stop)
    threading.Thread(target=_feed, args=(service, folder, items), name="imap", daemon=True).start()


def _feed(service: Service, folder: str, items: Iterator[Item]) -> None:
    try:
        # One at a time: asking for the next message records the last as done, so it must be stored by then.
        for item in items:
            next(service.scan([item], keep=True))
    except Exception as error:  # scanning goes on; the page, the log and the metrics say that the feed does not
        service.feed_errors.append(f"No more mail is fetched from {folder} until a restart: {error}")
        service.metrics.feeds.inc()
        warn(service.feed_errors[-1])
