"""Going through an IMAP folder in order, across connections, and past messages that the server cannot give."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from lurelens.errors import LurelensError, UnreadableError
from lurelens.mail import limits
from lurelens.mail.sources.imap_account import Account
from lurelens.mail.sources.item import Item
from lurelens.progress import warn

if TYPE_CHECKING:
    from imapclient import IMAPClient

TRIES = 3  # for one message by itself, each on a new connection

_SEARCH_UIDS = 50_000  # the answer is one line, and imaplib refuses a line over a megabyte
_FETCH_MESSAGES = 200
_FETCH_BYTES = 8_000_000
_HIGHEST_UID = 2**32 - 1


class Position(NamedTuple):
    """The last message that was dealt with. A UID means nothing under another UIDVALIDITY."""

    uidvalidity: int = 0
    uid: int = 0


class Cursor:
    def __init__(self, account: Account, position: Position) -> None:
        self.position = position
        self._account = account
        self._asking: list[int] = []  # what the server is being asked for
        self._singly_up_to = 0
        self._failures: dict[int, list[str]] = {}  # of the message that is next
        self._last_good = 0

    def examine(self, client: "IMAPClient") -> tuple[int, int, int]:
        """Open the folder read-only: its UIDVALIDITY, its number of messages and a bound on their UIDs."""
        folder = client.select_folder(self._account.folder, readonly=True)
        return folder.get(b"UIDVALIDITY", 0), folder[b"EXISTS"], folder.get(b"UIDNEXT", _HIGHEST_UID + 1) - 1

    def advance(self, client: "IMAPClient") -> Iterator[Item]:
        """The messages after `position`, which is at each one as it is given."""
        uidvalidity, count, highest = self.examine(client)
        if self.position.uid and self.position.uidvalidity != uidvalidity:
            warn(f"{self._account.url}: the server has renumbered the folder, so all of it is read again")
            self.position, self._failures, self._last_good = Position(), {}, 0
        step = _SEARCH_UIDS if count > _SEARCH_UIDS else _HIGHEST_UID
        for first in range(self.position.uid + 1, highest + 1, step):
            uids = sorted(client.search(["UID", f"{first}:{min(first + step - 1, highest)}"]))
            start = 0
            while start < len(uids):
                end = start + (1 if uids[start] <= self._singly_up_to else _FETCH_MESSAGES)
                for uid, item in self._fetch(client, uids[start:end]):
                    self.position = Position(uidvalidity, uid)
                    yield item
                start = end

    def failed(self, error: LurelensError | None) -> None:
        """Servers drop the connection, or refuse a whole request, over one message. None: no message is to blame."""
        asking, self._asking = self._asking, []
        if error and asking:
            self._singly_up_to = max(self._singly_up_to, asking[-1])
            if len(asking) == 1:
                self._failures = {asking[0]: [*self._failures.get(asking[0], []), str(error)][-TRIES:]}

    def _fetch(self, client: "IMAPClient", uids: list[int]) -> Iterator[tuple[int, Item]]:
        """The messages that are still there, a few megabytes at a time. One past the size limit is not downloaded."""
        causes = self._failures.get(uids[0], [])
        if len(causes) == TRIES - 1 and self._last_good:
            client.fetch([self._last_good], ["BODY.PEEK[]"])  # if this fails too, the server is at fault: wait for it
        if len(causes) == TRIES and len(uids) == 1:
            yield uids[0], Item(self._source(uids[0]), error=f"the server cannot give this message: {causes[-1]}")
            return
        answers = self._ask(client, uids, "RFC822.SIZE")
        sizes = {uid: answers.get(uid, {}).get(b"RFC822.SIZE") or 0 for uid in uids}
        for group in _groups(sizes):
            fetched = self._ask(client, [uid for uid in group if sizes[uid] <= limits.MESSAGE_BYTES], "BODY.PEEK[]")
            for uid in group:
                try:
                    limits.enforce(sizes[uid], limits.MESSAGE_BYTES, "bytes in a message")
                except UnreadableError as error:
                    yield uid, Item(self._source(uid), error=str(error))
                    continue
                if (raw := fetched.pop(uid, {}).get(b"BODY[]")) is not None:
                    self._last_good = uid
                    yield uid, Item(self._source(uid), raw)
                elif client.search(["UID", str(uid)]):  # otherwise it was deleted meanwhile
                    yield uid, Item(self._source(uid), error="the server did not hand over this message")

    def _ask(self, client: "IMAPClient", uids: list[int], what: str) -> dict:
        self._asking = uids
        answers = client.fetch(uids, [what])
        self._asking = []
        return answers

    def _source(self, uid: int) -> str:
        return f"{self._account.url}#{uid}"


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
