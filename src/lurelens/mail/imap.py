"""Reading an IMAP folder, once or for ever, without changing anything in it."""

import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import orjson

from lurelens.errors import LurelensError
from lurelens.mail.sources.imap_account import Account, parse_url
from lurelens.mail.sources.imap_cursor import Cursor, Position
from lurelens.mail.sources.imap_session import ConnectionLost, Throttled, connect
from lurelens.mail.sources.item import Item
from lurelens.mail.sources.private_files import lock, open_private, replace_whole
from lurelens.progress import tell, warn

FIRST_RETRY_SECONDS = 1.0
LONGEST_RETRY_SECONDS = 300
SCAN_FAILURES = 8  # in a row, with no message between them; a watch never gives up
STATE_VERSION = 1
BATCH_BYTES = 30_000_000

OnLook = Callable[[LurelensError | None], None]


def _ignore(_: LurelensError | None) -> None:
    pass


def read_folder(url: str) -> Iterator[Item]:
    """Every message, oldest first. A failure becomes an item with an error."""
    source = "imaps://"  # a URL that is refused may hold a password, so it is never repeated
    try:
        account = parse_url(url)
        source = account.url
        yield from filter(None, _follow(Cursor(account, Position()), account, None, False, threading.Event()))
    except LurelensError as error:
        yield Item(source, error=str(error))


def watch(url: str, state_file: Path, *, interval: float = 30.0, stop: threading.Event | None = None) -> Iterator[Item]:
    """Each message that `state_file` does not record as done, then new ones as they come, until `stop` is set.

    A message is recorded once the consumer asks for the next, so a crash repeats at most one and loses none.
    A wrong URL or state file raises at once, a wrong login or certificate at the first item.
    Once the folder has been opened, every failure is retried.
    """
    return (item for (item,) in watch_batches(url, state_file, 1, interval, stop or threading.Event()))


def watch_batches(
    url: str, state_file: Path, size: int, interval: float, stop: threading.Event, on_look: OnLook = _ignore
) -> Iterator[list[Item]]:
    """As `watch`, with up to `size` messages that are there already given, and recorded, together.

    `on_look` is called after each look at the folder: with the error that will be retried, or with None.
    """
    account = parse_url(url)
    saved = _load_position(state_file, account)
    cursor = Cursor(account, saved or Position())
    arrivals = _follow(cursor, account, interval, saved is not None, stop, on_look)

    def batches() -> Iterator[list[Item]]:
        recorded = None
        with _sole_watcher(state_file), closing(arrivals):
            for batch in _until_pauses(arrivals, size):
                if batch:
                    yield batch
                if cursor.position != recorded:
                    _save_position(state_file, account, recorded := cursor.position)
                if stop.is_set():
                    return

    return batches()


def _until_pauses(arrivals: Iterator[Item | None], size: int) -> Iterator[list[Item]]:
    batch: list[Item] = []
    held = 0
    for item in arrivals:
        if item:
            batch.append(item)
            held += len(item.raw)
        if not item or len(batch) == size or held >= BATCH_BYTES:
            yield batch
            batch, held = [], 0


def _follow(
    cursor: Cursor,
    account: Account,
    interval: float | None,
    is_known: bool,
    stop: threading.Event,
    on_look: OnLook = _ignore,
) -> Generator[Item | None, None, None]:
    """Its messages: for ever, or once through if there is no `interval`. None once it is open, and before a wait."""
    has_worked = False
    failures = 0
    while not stop.is_set():
        try:
            with connect(account) as client:
                if not has_worked:
                    cursor.examine(client)
                    has_worked = True
                    yield None  # a state file that cannot be written is better known now
                while not stop.is_set():
                    for item in cursor.advance(client):
                        yield item
                        failures = 0
                    if interval is None:
                        return
                    if failures:
                        tell(f"{account.url}: connected again")
                    failures = 0
                    yield None
                    on_look(None)
                    stop.wait(interval)
        except LurelensError as error:
            pause = error.seconds if isinstance(error, Throttled) else None
            # A server that is down as the machine starts is waited for; one that never answered is a wrong address.
            if not (has_worked or pause is not None or (is_known and isinstance(error, ConnectionLost))):
                raise
            if interval is None and failures == SCAN_FAILURES:
                raise LurelensError(f"the mail after UID {cursor.position.uid} was not read: {error}") from error
            cursor.failed(error if pause is None else None)
            first_delay = min(interval or FIRST_RETRY_SECONDS, FIRST_RETRY_SECONDS)
            delay = max(pause or 0, min(first_delay * 2 ** min(failures, 20), LONGEST_RETRY_SECONDS))
            failures += 1
            warn(f"{account.url}: {error}; trying again in {delay:g} s")
            if has_worked:
                yield None
            on_look(error)
            stop.wait(delay)


@contextmanager
def _sole_watcher(state_file: Path) -> Iterator[None]:
    """Two on one state file would each report all the mail."""
    with _writing(state_file):
        state_file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        guard = open_private(state_file.with_name(state_file.name + ".lock"), "ab")
    with guard:
        lock(guard, state_file)
        yield


def _load_position(state_file: Path, account: Account) -> Position | None:
    try:
        state = orjson.loads(state_file.read_bytes())
        if state["version"] > STATE_VERSION:
            raise LurelensError(f"{state_file} was written by a newer Lurelens")
        if state["url"] != account.url:
            raise LurelensError(f"{state_file} belongs to {state['url']}: give each folder its own state file")
        return Position(int(state["uidvalidity"]), int(state["uid"]))
    except FileNotFoundError:
        return None
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise LurelensError(f"{state_file} cannot be read as the state of a watched folder: {error}") from error


def _save_position(state_file: Path, account: Account, position: Position) -> None:
    with _writing(state_file):
        replace_whole(state_file, orjson.dumps({"version": STATE_VERSION, "url": account.url, **position._asdict()}))


@contextmanager
def _writing(state_file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LurelensError(f"{state_file} cannot be written: {error.strerror}") from error
