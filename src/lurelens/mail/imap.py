"""Reading an IMAP folder, once or for ever, without changing anything in it."""

import os
import ssl
import threading
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import orjson

from lurelens.errors import LurelensError, UnreadableError, needs_extra
from lurelens.mail import limits
from lurelens.mail.sources.imap_account import Account, parse_url, read_secret, tls_context
from lurelens.mail.sources.item import Item
from lurelens.progress import tell, warn

if TYPE_CHECKING:
    from imapclient import IMAPClient

TIMEOUT_SECONDS = 60
LONGEST_RETRY_SECONDS = 300
STATE_VERSION = 1

_SEARCH_UIDS = 50_000  # the answer is one line, and imaplib refuses a line over a megabyte
_FETCH_MESSAGES = 200
_FETCH_BYTES = 8_000_000
_HIGHEST_UID = 2**32 - 1


class ConnectionLost(LurelensError):
    """The server cannot be reached just now; trying again may help."""


class Position(NamedTuple):
    """The last message that was dealt with. A UID means nothing under another UIDVALIDITY."""

    uidvalidity: int = 0
    uid: int = 0


def read_folder(url: str) -> Iterator[Item]:
    """Every message, oldest first. A failure becomes an item with an error."""
    source = "imaps://"  # a URL that is refused may hold a password, so it is never repeated
    try:
        account = parse_url(url)
        source = account.url
        with _connect(account) as client:
            yield from (item for _, item in _messages_after(Position(), client, account))
    except LurelensError as error:
        yield Item(source, error=str(error))


def watch(url: str, state_file: Path, *, interval: float = 30.0, stop: threading.Event | None = None) -> Iterator[Item]:
    """Each message that `state_file` does not record as done, then new ones as they come, until `stop` is set.

    A message is recorded once the consumer asks for the next, so a crash repeats at most one and loses none.
    A wrong URL or state file raises at once, a wrong login or certificate at the first item.
    Once the folder has been opened, every failure is retried.
    """
    account = parse_url(url)
    position = _load_position(state_file, account)
    return _watch(account, state_file, position, interval, stop or threading.Event())


def _watch(
    account: Account, state_file: Path, saved: Position | None, interval: float, stop: threading.Event
) -> Iterator[Item]:
    with closing(_follow(account, saved, interval, stop)) as arrivals:
        for position, item in arrivals:
            if item:
                yield item
            _save_position(state_file, account, position)
            if stop.is_set():
                return


def _follow(
    account: Account, saved: Position | None, interval: float, stop: threading.Event
) -> Generator[tuple[Position, Item | None], None, None]:
    position = saved or Position()
    has_worked = False
    failures = 0
    while not stop.is_set():
        try:
            with _connect(account) as client:
                if not has_worked:
                    _examine(client, account)
                    has_worked = True
                    yield position, None  # a state file that cannot be written is better known now
                while not stop.is_set():
                    for position, item in _messages_after(position, client, account):  # noqa: B020
                        yield position, item
                    if failures:
                        tell(f"{account.url}: connected again")
                    failures = 0
                    stop.wait(interval)
        except LurelensError as error:
            # A server that is down as the machine starts is waited for; one that never answered is a wrong address.
            if not has_worked and not (saved and isinstance(error, ConnectionLost)):
                raise
            delay = min(min(interval, 1.0) * 2 ** min(failures, 20), LONGEST_RETRY_SECONDS)
            failures += 1
            warn(f"{account.url}: {error}; trying again in {delay:g} s")
            stop.wait(delay)


@contextmanager
def _connect(account: Account) -> Iterator["IMAPClient"]:
    """A client that is logged in. Whatever goes wrong with it is raised as a `LurelensError`."""
    with needs_extra("imap"):
        from imapclient import IMAPClient, exceptions
    secret, is_token = read_secret()  # anew for each connection, since tokens expire
    context = tls_context()
    try:
        with IMAPClient(account.host, account.port, ssl_context=context, timeout=TIMEOUT_SECONDS) as client:
            if is_token:
                client.oauth2_login(account.user, secret)
            elif (login := account.user + secret).isascii() and login.isprintable() and " " not in account.user:
                client.login(account.user, secret)
            else:  # LOGIN cannot carry these
                client.plain_login(account.user, secret)
            yield client
    except ssl.SSLCertVerificationError as error:
        raise LurelensError(
            f"the certificate of {account.host} is not trusted ({error.verify_message}); "
            "for a private CA, set LURELENS_IMAP_CA_FILE"
        ) from error
    except exceptions.LoginError as error:
        reason = str(error).replace(secret, "...")
        raise LurelensError(f"{account.host} refused the login of {account.user}: {reason}") from None
    except (OSError, exceptions.IMAPClientAbortError) as error:
        raise ConnectionLost(f"no connection to {account.host}:{account.port}: {error}") from error
    except (exceptions.IMAPClientError, UnicodeError) as error:
        raise LurelensError(f"cannot read {account.folder} on {account.host}: {error}") from error


def _examine(client: "IMAPClient", account: Account) -> tuple[int, int, int]:
    """Open the folder read-only: its UIDVALIDITY, its number of messages and a bound on their UIDs."""
    folder = client.select_folder(account.folder, readonly=True)
    return folder.get(b"UIDVALIDITY", 0), folder[b"EXISTS"], folder.get(b"UIDNEXT", _HIGHEST_UID + 1) - 1


def _messages_after(position: Position, client: "IMAPClient", account: Account) -> Iterator[tuple[Position, Item]]:
    uidvalidity, count, highest = _examine(client, account)
    if position.uid and position.uidvalidity != uidvalidity:
        warn(f"{account.url}: the server has renumbered the folder, so all of it is read again")
        position = Position()
    step = _SEARCH_UIDS if count > _SEARCH_UIDS else _HIGHEST_UID
    for first in range(position.uid + 1, highest + 1, step):
        uids = sorted(client.search(["UID", f"{first}:{min(first + step - 1, highest)}"]))
        for start in range(0, len(uids), _FETCH_MESSAGES):
            for uid, item in _fetch(client, uids[start : start + _FETCH_MESSAGES], account):
                yield Position(uidvalidity, uid), item


def _fetch(client: "IMAPClient", uids: list[int], account: Account) -> Iterator[tuple[int, Item]]:
    """The messages that are still there, a few megabytes at a time. One past the size limit is not downloaded."""
    sizes = {uid: data.get(b"RFC822.SIZE") or 0 for uid, data in client.fetch(uids, ["RFC822.SIZE"]).items()}
    for group in _groups(sizes):
        fetched = client.fetch([uid for uid in group if sizes[uid] <= limits.MESSAGE_BYTES], ["BODY.PEEK[]"])
        for uid in group:
            source = f"{account.url}#{uid}"
            try:
                limits.enforce(sizes[uid], limits.MESSAGE_BYTES, "bytes in a message")
            except UnreadableError as error:
                yield uid, Item(source, error=str(error))
                continue
            if (raw := fetched.pop(uid, {}).get(b"BODY[]")) is not None:
                yield uid, Item(source, raw)
            elif client.search(["UID", str(uid)]):  # otherwise it was deleted meanwhile
                yield uid, Item(source, error="the server did not hand over this message")


def _groups(sizes: dict[int, int]) -> Iterator[list[int]]:
    group: list[int] = []
    held = 0
    for uid in sorted(sizes):
        if group and held + sizes[uid] > _FETCH_BYTES:
            yield group
            group, held = [], 0
        group.append(uid)
        held += sizes[uid]
    yield group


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
    draft = state_file.with_name(state_file.name + ".new")
    try:
        state_file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(draft, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
            stream.write(orjson.dumps({"version": STATE_VERSION, "url": account.url, **position._asdict()}))
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(state_file)
    except OSError as error:
        raise LurelensError(f"{state_file} cannot be written: {error.strerror}") from error
