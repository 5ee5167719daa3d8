"""Rows from JSON Lines, or from a JSON document that holds a list of mails."""

import json
import re
from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import Any

from lurelens.errors import UnreadableError
from lurelens.mail import limits
from lurelens.mail.sources.tables.columns import MAIL_ROLES, column_name, role_of, roles_of
from lurelens.mail.sources.tables.rows import Row, is_prose, named

_ASIDE = re.compile(r"\s*+(?:(?:```|//|#)[^\n]*+\s*+)?")  # nothing, a comment, or the fence of a pasted code block
_GAP = re.compile(r"(?:\s++|(?:```|//|#)[^\n]*+)*+")


class _Object(dict[str, Any]):
    """Keeps its pairs, since a dict forgets one of two with the same key."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs if len(pairs) > len(self) else None


# Not orjson, which refuses the NaN and the half surrogates that Python itself writes.
_DECODER = json.JSONDecoder(object_pairs_hook=_Object, strict=False)


def json_rows(lines: Iterator[str]) -> Iterator[Row]:
    head: list[str] = []  # up to the second line that is no aside
    start: list[str] = []
    for line in lines:
        head.append(line if start or not _ASIDE.fullmatch(line) else "\n")
        start += [] if _ASIDE.fullmatch(line) else [line]
        if len(start) == 2:
            break
    if _is_document(start):
        yield from _document_rows(chain(head, lines))
        return
    for number, line in enumerate(chain(head, lines), 1):
        if _ASIDE.fullmatch(line):
            continue
        value = _line_value(line)
        if isinstance(value, dict | list):
            yield from _rows(value)
        else:
            yield UnreadableError(f"line {number} is not a JSON object")


def _line_value(line: str) -> Any:
    try:
        return _DECODER.decode(line.lstrip("\ufeff").rstrip(", \t\r\n"))
    except (ValueError, RecursionError):
        return None


def _is_document(start: list[str]) -> bool:
    """Whether the first value goes on past its line, and is not just a damaged line of JSON Lines."""
    first = start[0].strip() if start else ""
    if not first.startswith("{"):
        return first.startswith("[")
    return first.endswith(("{", "[", ":")) or (
        _line_value(first) is None and len(start) == 2 and not start[1].startswith("{")
    )


def _document_rows(lines: Iterator[str]) -> Iterator[Row]:
    """One value, or several in a row, as jq prints them."""
    pieces, size = [], 0
    for line in lines:
        size += len(line)
        limits.enforce(size, limits.MESSAGE_BYTES, "characters in a JSON document: save it as JSON Lines")
        pieces.append(line)
    text, end = "".join(pieces), 0
    del pieces
    while (gap := _GAP.match(text, end)) and gap.end() < len(text):
        try:
            value, end = _DECODER.raw_decode(text, gap.end())
        except (ValueError, RecursionError) as error:
            raise UnreadableError(f"not valid JSON: {error}") from error
        yield from _rows(value)


def _rows(value: Any, depth: int = 0) -> Iterator[Row]:
    if isinstance(value, str):
        yield {"text": value}
    elif depth > limits.NESTING or not isinstance(value, list | dict):
        yield UnreadableError("this entry is neither a JSON object nor a text")
    elif isinstance(value, list) and (grid := _from_grid(value)):
        yield from _rows(grid, depth + 1)
    elif (inner := value if isinstance(value, list) else _mails_within(value)) is not None:
        for entry in inner:
            yield from _rows(entry, depth + 1)
    else:
        try:
            yield named(getattr(value, "pairs", None) or dict(value).items())
        except UnreadableError as error:
            yield error


def _mails_within(value: dict[str, Any]) -> list[Any] | None:
    """The mails of an object that is a whole table, and not one mail."""
    if not any(isinstance(cell, list | dict) for cell in value.values()):
        return None
    if rows := _from_columns(value):
        return rows
    own = _mail_roles({key: cell for key, cell in value.items() if not isinstance(cell, list | dict)})
    if own >= 2 or any(isinstance(cell, str) and own and is_prose(cell) for cell in value.values()):
        return None
    # Such as {"value": [...]} from Microsoft Graph, or mails by their ids.
    lists = [
        cell
        for key, cell in value.items()
        if isinstance(cell, list)
        and role_of(column_name(key)) != "other"
        and any(_mail_roles(one) > own for one in cell)
    ]
    objects = [cell for cell in value.values() if isinstance(cell, dict)]
    if own or _mail_roles(value):
        return lists or None
    is_keyed = len(objects) > 1 and all(map(_mail_roles, objects))
    return lists or (objects if is_keyed else [cell for cell in objects if _holds_list(cell)]) or None


def _from_grid(rows: list[Any]) -> list[dict[str, Any]] | None:
    """Lists of cells under a list of names."""
    if not (rows and all(isinstance(row, list) for row in rows) and all(isinstance(name, str) for name in rows[0])):
        return None
    return [_Object(list(zip_longest(rows[0][: len(row)], row, fillvalue=""))) for row in rows[1:]]


def _from_columns(value: dict[str, Any]) -> list[dict[str, Any]] | None:
    """The ways in which pandas writes a table."""
    if isinstance(value.get("data"), list) and (grid := _from_grid([value.get("columns"), *value["data"]])):
        return grid
    columns = list(value.values())
    if not _mail_roles(value) or not all(isinstance(cell, list | dict) for cell in columns):
        return None
    lists = [list(cell.values()) if isinstance(cell, dict) else cell for cell in columns]
    is_numbered = all(str(key).isdigit() for cell in columns if isinstance(cell, dict) for key in cell)
    if not is_numbered or len(set(map(len, lists))) > 1 or any(_mail_roles(cell) for cell in lists[0][:1]):
        return None
    return [dict(zip(value, row, strict=True)) for row in zip(*lists, strict=True)]


def _mail_roles(value: Any) -> int:
    return len(roles_of(list(map(column_name, value))) & MAIL_ROLES) if isinstance(value, dict) else 0


def _holds_list(value: dict[str, Any]) -> bool:
    return not _mail_roles(value) and any(
        isinstance(cell, list) and any(map(_mail_roles, cell)) for cell in value.values()
    )
