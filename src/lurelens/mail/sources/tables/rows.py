"""A table's row to a message."""

import base64
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from lurelens.errors import UnreadableError
from lurelens.mail import limits
from lurelens.mail.sources.compose import compose
from lurelens.mail.sources.item import Item
from lurelens.mail.sources.tables.columns import MAIL_ROLES, column_name, ranked_role, role_of
from lurelens.mail.text.decoding import decode_text

NO_MAIL_COLUMN = "no column holds mail: name one 'raw' (whole messages), or 'subject', 'body' or 'text'"
LONG_TEXT = 60  # characters

_WORD = re.compile(r"(?<!\S)[^\W\d_]{2,}[.,:!?]?(?!\S)|[\u0e00-\u0e7f\u3040-\u9fff]{2}")  # some scripts have no spaces
_HEADER_START = re.compile(rb"(?:From [^\n]*\n)?[\w-]{2,80}:[^\n]*\n(?:[ \t]|[\w-]{2,80}:)")
_BASE64 = re.compile(r"[\w+/=\r\n-]{40,}+", re.ASCII)
_ADDRESS = re.compile(r"[^@\n]{1,200}@[\w.-]{1,200}>?")

Row = dict[str, Any] | UnreadableError


def named(cells: Iterable[tuple[object, Any]]) -> dict[str, Any]:
    """The cells by name. Of two with one name, neither is dropped."""
    row: dict[str, Any] = {}
    for place, (key, cell) in enumerate(cells, 1):
        name = column_name(key) or f"column_{place}"
        if name in row and role_of(name) in (*MAIL_ROLES, "label"):
            raise UnreadableError(f"there are two columns named {name!r}: remove or rename one")
        row[f"{name}_{place}" if name in row else name] = cell
    return row


def is_prose(text: str, shortest: int = LONG_TEXT) -> bool:
    return len(text) >= shortest and (len(_WORD.findall(text, 0, 2000)) >= shortest // 10 or "</" in text)


class RowReader:
    """Judges all of a row's text that may be the mail's, and says once of each other long column that it is not."""

    def __init__(self, source: str, note: Callable[[str], None]) -> None:
        self._source = source
        self._note = note
        self._noted: set[str] = set()

    def item(self, number: int, row: Row) -> Item:
        source = f"{self._source}#{number}"
        if isinstance(row, UnreadableError):
            return Item(source, error=str(row))
        try:
            cells = _flatten(row)
            raw, used = self._mail(cells)
        except UnreadableError as error:
            return Item(source, error=str(error))
        return Item(source, raw, columns={name: cell for name, cell in row.items() if name not in used})

    def _mail(self, cells: dict[str, Any]) -> tuple[bytes, list[str]]:
        """The message, and the columns that hold its text."""
        by_role: dict[str, list[str]] = {}
        for name in sorted(cells, key=ranked_role):
            by_role.setdefault(role_of(name), []).append(name)
        if MAIL_ROLES.isdisjoint(by_role):
            raise UnreadableError(NO_MAIL_COLUMN)

        def filled(*roles: str) -> list[str]:
            return [name for role in roles for name in by_role.get(role, ()) if _is_filled(cells[name])]

        def first(role: str) -> str:
            return next((_text(cells[name]) for name in filled(role)), "")

        def prose(shortest: int, *roles: str) -> list[str]:
            return [name for name in filled(*roles) if is_prose(_text(cells[name]), shortest)]

        if raws := filled("raw"):
            self._say(raws[1:] + prose(LONG_TEXT, "", "remark", "email", "body"), "is not judged: 'raw' is the mail")
            return _raw_message(cells[raws[0]]), raws[:1]
        bodies = filled("body")
        if "body" not in by_role:
            bodies = [name for name in filled("email") if not _ADDRESS.fullmatch(_text(cells[name]).strip())]
        if not (bodies or "body" in by_role):
            others = prose(20, "") or prose(20, "remark")
        elif "label" in by_role and bodies:  # what stands beside labelled mail may give the label away
            others = []
        else:
            others = prose(LONG_TEXT, "", "email")
        others = [name for name in others if name not in bodies]
        self._say(others, "holds long text, which is judged as part of the mail")
        bodies += others
        ignored = [name for name in prose(LONG_TEXT, "", "remark", "email") if name not in bodies]
        self._say(ignored, "holds long text that is not judged: if it is the mail's, name it 'body_text'")

        texts = _distinct([_text(cells[name]) for name in bodies])
        subject, sender = " ".join(_distinct([_text(cells[name]) for name in filled("subject")])), first("sender")
        used = bodies + filled("subject") + filled("sender")[:1]
        sender = _sender(first("sender_name"), sender)
        # A lone text may be a whole mail, and so may the body beside a copy of its subject.
        if len(texts) == 1 and (not (subject or sender) or _is_whole_mail(texts[0])):
            return texts[0].encode(errors="replace"), used
        return compose(subject, sender, *texts, reply_to=first("reply_to"), to=first("to")), used

    def _say(self, names: list[str], what: str) -> None:
        for name in names:
            if name not in self._noted and len(self._noted) < 100:
                self._noted.add(name)
                self._note(f"{self._source}: the column {name!r} {what}")


def _flatten(row: dict[str, Any], prefix: str = "", depth: int = 0) -> dict[str, Any]:
    """`{"body": {"content": ...}}`, as mail services export it, has the column `body_content`."""
    limits.enforce(depth, limits.NESTING, "objects inside one another")
    cells: dict[str, Any] = {}
    for key, cell in row.items():
        name = column_name(f"{prefix}{key}")
        if isinstance(cell, dict):
            # The names inside a wrapper such as "email" or "data" speak for themselves.
            is_wrapper = role_of(name) in ("", "email", "body") and "subject" in {role_of(column_name(k)) for k in cell}
            inner = _flatten(cell, "" if is_wrapper else f"{name}_", depth + 1)
        else:
            inner = {name: cell}
        for name, value in inner.items():
            cells[f"{len(cells)}_{name}"[:200] if name in cells else name] = value
    return cells


def _is_filled(cell: Any) -> bool:
    return not (cell is None or cell != cell or cell in ("", b"", []) or (isinstance(cell, str) and cell.isspace()))


def _text(cell: Any, depth: int = 0) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, list | tuple | dict):
        limits.enforce(depth, limits.NESTING, "objects inside one another")
        parts = cell.values() if isinstance(cell, dict) else cell
        return "\n".join(_text(part, depth + 1) for part in parts if part is not None)
    return decode_text(cell) if isinstance(cell, bytes) else str(cell)


def _distinct(texts: list[str]) -> list[str]:
    """A column may repeat another, or be a preview of it."""
    limits.enforce(len(texts), 100, "columns of text in a row")
    texts = list(dict.fromkeys(texts))
    return [text for text in texts if not any(other is not text and text in other for other in texts)]


def _sender(name: str, address: str) -> str:
    if address[:3].lower() == "/o=":  # Exchange's own name for a colleague, which would look like a forged address
        address = ""
    if not name or name == address or "<" in address:
        return address or name
    quoted = name.replace("\\", "").replace('"', "'")
    return f'"{quoted}" <{address}>' if address else name


def _is_whole_mail(text: str) -> bool:
    head = text[:20_000].replace("\r", "").partition("\n\n")[0].lower()
    return bool(_HEADER_START.match(head.encode(errors="replace"))) and all(
        f"\n{name}:" in f"\n{head}" for name in ("from", "subject", "mime-version", "content-type")
    )


def _raw_message(cell: Any) -> bytes:
    if isinstance(cell, bytes):
        return cell
    text = _text(cell)
    if _BASE64.fullmatch(text):  # as Gmail's interface gives it, and as JSON has to hold bytes
        with suppress(ValueError):
            return base64.urlsafe_b64decode(text + "==")
    return text.encode(errors="replace")
